//! The table follows the cluster, through watches.

use itertools::Itertools;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::lab::objects::{
    DEPLOYMENT, HPA, REPLICA_SET, REPLICATION_CONTROLLER, STATEFUL_SET, hpa, steady_status, workload,
};
use crate::lab::{eventually, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(changes_arrive_with_no_second_list),
        needs_cluster(counts_come_live_from_each_kind_of_target),
        needs_cluster(rows_come_and_go),
        needs_cluster(a_deleted_target_has_unknown_counts),
        needs_cluster(the_selection_follows_its_object),
    ]
}

fn counts_come_live_from_each_kind_of_target() {
    let namespace = shared::cluster().namespace("targets");
    let kinds = [DEPLOYMENT, STATEFUL_SET, REPLICA_SET, REPLICATION_CONTROLLER];
    let scaletop = namespace.scaletop();
    let terminal = scaletop.open(&[]);

    // The targets share a name, so only their kind tells them apart.
    for (count, kind) in (4..).zip(kinds) {
        let name = kind.name.to_lowercase();
        namespace.create(workload(kind, "app", count));
        let mut autoscaler = hpa(&name, 1, 50);
        autoscaler["spec"]["scaleTargetRef"] =
            json!({"apiVersion": kind.api_version, "kind": kind.name, "name": "app"});
        namespace.create(autoscaler);
        terminal.wait_for_row(&name, &[&format!("0/{count}")]);
    }
    for (count, kind) in (20..).zip(kinds) {
        let name = kind.name.to_lowercase();
        namespace.patch(kind, "app", json!({"spec": {"replicas": count}}));
        namespace.set_status(kind, "app", json!({"replicas": count - 1, "readyReplicas": count - 2}));
        terminal.wait_for_row(&name, &[&format!("{}/{count}", count - 2)]);
        let counts = json!({"requested": count, "existing": count - 1, "ready": count - 2});
        scaletop.wait_for_item(&name, json!({"replicas": counts}));
    }
}

fn rows_come_and_go() {
    let namespace = shared::cluster().namespace("rows");
    namespace.add_steady_app("first", 2, 10);
    let terminal = namespace.scaletop().open(&[]);
    terminal.wait_for_row("first", &["steady", "2", "10", "2/2", "cpu", "48%/50%"]);

    namespace.add_app("second", 3, 7);
    terminal.wait_for_row("second", &["new", "3", "7", "0/3", "cpu", "?/50%"]);

    namespace.delete(HPA, "first");
    terminal
        .wait_until("only the second row", |screen| screen.row("first").is_none() && screen.row("second").is_some());

    namespace.delete(HPA, "second");
    terminal.wait_for("No autoscalers");
}

fn a_deleted_target_has_unknown_counts() {
    let namespace = shared::cluster().namespace("orphan");
    namespace.add_steady_app("web", 2, 10);
    let terminal = namespace.scaletop().open(&[]);
    terminal.wait_for_row("web", &["2/2"]);

    namespace.delete(DEPLOYMENT, "web");
    terminal.wait_for_row("web", &["10", "?/?", "cpu"]);
    let counts = json!({"requested": null, "existing": null, "ready": null});
    namespace.scaletop().wait_for_item("web", json!({"replicas": counts}));
}

fn the_selection_follows_its_object() {
    let namespace = shared::cluster().namespace("selection");
    namespace.add_steady_app("middle", 2, 10);
    let mut terminal = namespace.scaletop().open(&[]);
    terminal.wait_for_row("middle", &["steady"]);
    terminal.send("j");

    namespace.add_steady_app("above", 2, 10);
    terminal.wait_until("a row above the selected one", |screen| {
        screen.rows().next().is_some_and(|first| first.contains(&"above"))
    });
    terminal.edit_bounds(3, 11);
    namespace.wait_for_bounds("middle", [3, 11]);
    assert_eq!(namespace.bounds("above"), [2, 10]);
}

fn changes_arrive_with_no_second_list() {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("audit");
    namespace.add_steady_app("web", 2, 10);
    let terminal = namespace.scaletop().open(&[]);
    terminal.wait_for_row("web", &["2/2"]);

    // The program's checks on the connection are the clock: a poll would fall between them.
    let probes = || {
        let requests = cluster.requests_by(&namespace.admin);
        let is_probe = |request: &&Value| request["objectRef"].is_null();
        requests.iter().filter(is_probe).count()
    };
    for count in 3..6 {
        let seen = probes();
        namespace.patch(DEPLOYMENT, "web", json!({"spec": {"replicas": count}}));
        namespace.set_status(DEPLOYMENT, "web", json!({"replicas": count, "readyReplicas": count}));
        // Within tolerance. If the count did not follow from the load, the row's pods would be read.
        namespace.set_status(HPA, "web", steady_status(count, 44 + count));
        terminal.wait_for_row("web", &[&format!("{count}/{count}"), &format!("{}%/50%", 44 + count)]);
        eventually("another check on the connection", || {
            (probes() > seen).then_some(()).ok_or(format!("{seen} so far"))
        });
    }

    let requests = cluster.requests_by(&namespace.admin);
    let calls = requests
        .iter()
        .filter_map(|request| Some((request["verb"].as_str()?, request["objectRef"]["resource"].as_str()?)))
        .counts();
    for resource in ["horizontalpodautoscalers", "deployments"] {
        assert_eq!(calls.get(&("watch", resource)), Some(&1), "{calls:?}");
    }
    assert!(calls.values().all(|&count| count == 1), "{calls:?}");
}
