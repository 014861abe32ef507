//! After an edit the real Helm still deploys, and does to the edit what the review said that it would.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::add_ons::{self, SCALED_OBJECT};
use super::deployers::{Deployer, omitting};
use crate::lab::objects::{HPA, hpa};
use crate::lab::{shared, tools};
use crate::needs_cluster;

const UNDONE: &str = "will undo an edit at its next upgrade or rollback";

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(helm_3_leaves_a_scaled_objects_edit_and_helm_4_undoes_it),
        needs_cluster(helm_4_upgrades_and_rolls_back_after_edits_and_undos),
        needs_cluster(a_bound_that_the_chart_omits_stays),
        needs_cluster(a_helm_3_release_can_move_to_helm_4_after_an_edit),
    ]
}

fn helm_4_upgrades_and_rolls_back_after_edits_and_undos() {
    // The controller writes the status all the while.
    let namespace = shared::live_cluster().namespace("helm");
    let (scaletop, helm) = (namespace.scaletop().remembering(), Deployer::new(tools::helm4(), &namespace));
    helm.run("create web");
    helm.run("install web ./web --set autoscaling.enabled=true,autoscaling.maxReplicas=10");

    let review = scaletop.succeeds("set web --max 25 --yes", &[UNDONE, "Applied", "No kubectl command"]);
    assert!(!review.contains("$ kubectl"), "{review}");
    assert_eq!(namespace.owners_of(HPA, "web", "maxReplicas"), ["helm"]);
    helm.run("upgrade web ./web --reuse-values");
    assert_eq!(namespace.bounds("web"), [1, 10]);
    scaletop.succeeds("edits", &["reverted", "by helm"]);

    scaletop.succeeds("set web --min 3 --max 25 --yes", &[UNDONE]);
    scaletop.succeeds("set web --min 4 --max 30 --yes", &[UNDONE]);
    helm.run("rollback web 1");
    assert_eq!(namespace.bounds("web"), [1, 10]);

    scaletop.succeeds("set web --min 3 --max 25 --yes", &[]);
    scaletop.succeeds("undo --yes", &["Applied"]);
    helm.run("upgrade web ./web --reuse-values --set autoscaling.minReplicas=2,autoscaling.maxReplicas=12");
    assert_eq!(namespace.bounds("web"), [2, 12]);
}

fn a_bound_that_the_chart_omits_stays() {
    // Helm 3 owns the default that the server filled in, so the object cannot tell.
    for (helm, fate) in [(tools::helm4(), "does not set min, so an edit to min stays"), (tools::helm3(), "If not")] {
        let namespace = shared::cluster().namespace("helm");
        let scaletop = namespace.scaletop();
        let helm = Deployer::helm_release(helm, &namespace, &omitting("minReplicas", hpa("web", 1, 10)));

        scaletop.succeeds("set web --min 15 --max 20 --dry-run", &["puts back max 10 and leaves min 15 will fail"]);
        scaletop.succeeds("set web --min 3 --max 20 --yes", &["will undo an edit to max at its next upgrade", fate]);
        let second = scaletop.succeeds("set web --min 4 --yes", &["stays"]);
        assert!(!second.contains("will undo"), "{second}");
        helm.upgrade();
        assert_eq!(namespace.bounds("web"), [4, 10]);

        helm.set_chart(&hpa("web", 2, 10));
        helm.upgrade();
        assert_eq!(namespace.bounds("web"), [2, 10]);
    }
}

fn a_helm_3_release_can_move_to_helm_4_after_an_edit() {
    let namespace = shared::cluster().namespace("helm");
    let scaletop = namespace.scaletop();
    let helm = Deployer::helm_release(tools::helm3(), &namespace, &hpa("web", 2, 10));
    scaletop.succeeds("set web --min 3 --max 20 --yes", &[UNDONE, "$ kubectl"]);
    scaletop.succeeds("set web --min 4 --max 30 --yes", &[UNDONE]);
    helm.upgrade();
    assert_eq!(namespace.bounds("web"), [2, 10]);

    scaletop.succeeds("set web --min 3 --max 20 --yes", &[]);
    helm.replaced_by(tools::helm4()).run("upgrade shop ./chart --server-side=true");
    assert_eq!(namespace.bounds("web"), [2, 10]);
}

fn scaled_object(max: u32) -> Value {
    json!({
        "apiVersion": SCALED_OBJECT.api_version, "kind": SCALED_OBJECT.name, "metadata": {"name": "mailer"},
        "spec": {
            "scaleTargetRef": {"name": "mailer"}, "maxReplicaCount": max,
            "triggers": [{"type": "rabbitmq", "metadata": {"value": "10"}}],
        },
    })
}

fn helm_3_leaves_a_scaled_objects_edit_and_helm_4_undoes_it() {
    let cluster = add_ons::cluster();
    for (helm, fate, max_after_upgrade) in [
        (tools::helm3(), "leaves an edit to this kind alone until a deploy changes", 30),
        (tools::helm4(), "will undo an edit to max at its next upgrade", 10),
    ] {
        let namespace = cluster.namespace("helm");
        let scaletop = namespace.scaletop().remembering();
        let helm = Deployer::helm_release(helm, &namespace, &scaled_object(10));
        let bounds = || {
            let spec = namespace.get(SCALED_OBJECT, "mailer")["spec"].take();
            [spec["minReplicaCount"].as_u64(), spec["maxReplicaCount"].as_u64()]
        };

        scaletop.succeeds("set mailer --min 1 --max 20 --yes", &[fate]);
        scaletop.succeeds("set mailer --min 2 --max 30 --yes", &[fate]);
        helm.upgrade();
        assert_eq!(bounds(), [Some(2), Some(max_after_upgrade)]);
        helm.set_chart(&scaled_object(12));
        helm.upgrade();
        assert_eq!(bounds(), [Some(2), Some(12)]);
    }
}
