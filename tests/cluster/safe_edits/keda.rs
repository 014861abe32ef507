//! KEDA's ScaledObject, and the HPA that it owns.

use libtest_mimic::Trial;
use serde_json::json;

use super::add_ons::{self, SCALED_OBJECT, keda_hpa};
use super::checks::READ;
use crate::lab::objects::{DEPLOYMENT, HPA};
use crate::lab::{Scaletop, Terminal};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(one_row_takes_in_the_hpa),
        needs_cluster(idle_and_paused_are_healthy),
        needs_cluster(undo_restores_absent_bounds_as_absent),
        needs_cluster(a_bound_that_appears_meanwhile_is_a_conflict),
        needs_cluster(an_edit_of_the_hpa_goes_to_its_owner),
    ]
}

fn one_row_takes_in_the_hpa() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("keda");
    namespace.add_scaled_app("mailer", json!({}), 3);
    let scaletop = namespace.scaletop();
    scaletop.wait_for_item(
        "mailer",
        json!({
            "kind": "ScaledObject", "min": 0, "max": 100, "state": "steady", "owner": null,
            "target": {"kind": "Deployment", "name": "mailer"},
            "replicas": {"desired": 3, "requested": 3, "ready": 3},
            "metrics": [{"name": "backlog", "current": 10, "target": 10}],
        }),
    );
    assert_eq!(scaletop.items(&[]).len(), 1);

    let terminal = scaletop.open(&[]);
    let screen = terminal.wait_for_row("so/mailer", &["steady", "0", "100", "3/3", "backlog", "10/10"]);
    assert_eq!(screen.rows().count(), 1, "{screen}");
    terminal.wait_to_say(&["mailer → Deployment/mailer", "╌ max"]);
    namespace.report_backlog("mailer", 3, 9);
    namespace.patch(SCALED_OBJECT, "mailer", json!({"spec": {"maxReplicaCount": 40}}));
    terminal.wait_for_row("so/mailer", &["0", "40", "backlog", "9/10"]);

    // No garbage collector runs here, so the HPA outlives its owner.
    namespace.delete(SCALED_OBJECT, "mailer");
    let screen = terminal.wait_for_row(&keda_hpa("mailer"), &["1", "100"]);
    assert_eq!(screen.rows().count(), 1, "{screen}");
}

fn idle_and_paused_are_healthy() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("keda");
    namespace.add_scaled_app("asleep", json!({}), 0);
    namespace.add_scaled_app("parked", json!({"idleReplicaCount": 0, "minReplicaCount": 2}), 0);
    for (name, mark, value) in [("frozen", "paused", "true"), ("fixed", "paused-replicas", "4")] {
        namespace.add_scaled_app(name, json!({}), 4);
        let annotations = json!({format!("autoscaling.keda.sh/{mark}"): value});
        namespace.patch(SCALED_OBJECT, name, json!({"metadata": {"annotations": annotations}}));
        namespace.delete(HPA, &keda_hpa(name));
    }
    let scaletop = namespace.scaletop();
    for (name, state, count) in
        [("asleep", "idle", 0), ("parked", "idle", 0), ("frozen", "paused", 4), ("fixed", "paused", 4)]
    {
        let metrics = [json!({"name": "backlog", "current": null})];
        let expected = json!({"state": state, "replicas": {"requested": count}, "metrics": metrics, "findings": []});
        scaletop.wait_for_item(name, expected);
    }

    scaletop.succeeds("set frozen --max 2 --dry-run", &["Nothing happens at once: it is paused"]);
    scaletop.succeeds("set asleep --min 2 --dry-run", &["min 2 starts 2"]);
    scaletop.succeeds("set parked --min 3 --dry-run", &["Nothing happens at once"]);
    scaletop.fails("set parked --min 0 --yes", 1, "idleReplicaCount");
    scaletop.fails("set asleep --min 101 --yes", 1, "min 101 is above max 100");
}

fn undo_restores_absent_bounds_as_absent() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("keda");
    namespace.add_scaled_app("mailer", json!({}), 3);
    let spec = || namespace.get(SCALED_OBJECT, "mailer")["spec"].clone();
    let (original, scaletop) = (spec(), namespace.scaletop().remembering());

    scaletop.succeeds("set so/mailer --max 2 --yes", &["max 100 → 2", "3 replicas run now; max 2 removes 1"]);
    let capped = spec();
    assert_eq!((capped.get("minReplicaCount"), &capped["maxReplicaCount"]), (None, &json!(2)));
    let edit = &scaletop.edits()[0];
    assert_eq!([&edit["old"], &edit["new"]], [&json!({"min": null, "max": null}), &json!({"min": null, "max": 2})]);

    let mut terminal = scaletop.open(&[]);
    terminal.wait_for_row("so/mailer", &["0", "2"]);
    terminal.edit_bounds(1, 2);
    terminal.wait_for("Applied");
    assert_eq!(spec()["minReplicaCount"], 1);
    terminal.send("u");
    terminal.approve(&["min 1 → 0", r#"{"minReplicaCount":null}"#]);
    terminal.wait_for("Applied");
    assert_eq!(spec(), capped);

    scaletop.succeeds("undo --yes", &["max 2 → 100"]);
    assert_eq!(spec(), original);
}

fn a_bound_that_appears_meanwhile_is_a_conflict() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("keda");
    namespace.add_scaled_app("mailer", json!({}), 3);
    let mut terminal = namespace.scaletop().open(&[]);
    terminal.wait_for_row("so/mailer", &["3/3"]);
    terminal.submit_bounds("0", "20");
    terminal.wait_for(Terminal::REVIEW);
    namespace.patch(SCALED_OBJECT, "mailer", json!({"spec": {"maxReplicaCount": 55}}));
    terminal.send("y");
    terminal.wait_to_say(&["changed meanwhile", "Nothing was written"]);
    assert_eq!(namespace.get(SCALED_OBJECT, "mailer")["spec"]["maxReplicaCount"], 55);
}

fn an_edit_of_the_hpa_goes_to_its_owner() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("keda");
    namespace.add_scaled_app("mailer", json!({"maxReplicaCount": 20}), 3);
    let maxima = || {
        (
            namespace.get(SCALED_OBJECT, "mailer")["spec"]["maxReplicaCount"].as_u64(),
            namespace.bounds("keda-hpa-mailer")[1],
        )
    };

    for (name, max) in [("hpa/keda-hpa-mailer", 21), ("keda-hpa-mailer", 22)] {
        namespace.scaletop().succeeds(&format!("set {name} --max +1 --yes"), &["goes to the ScaledObject"]);
        assert_eq!(maxima(), (Some(max), 20));
    }

    // KEDA would put back whatever this user wrote to the HPA.
    let user = cluster.user().in_namespace(&namespace.name);
    namespace.grant(&user, &["patch", "get", "list", "watch"], HPA);
    namespace.grant(&user, READ, DEPLOYMENT);
    Scaletop::with(&user).fails("set hpa/keda-hpa-mailer --max 30 --yes", 1, "ScaledObject mailer");
    assert_eq!(maxima(), (Some(22), 20));

    // The right that counts is the one on the ScaledObject.
    namespace.grant(&user, READ, SCALED_OBJECT);
    let mut terminal = Scaletop::with(&user).open(&[]);
    terminal.wait_for_row("so/mailer", &["22"]);
    terminal.send("e");
    terminal.wait_for("may not patch scaledobjects");
}
