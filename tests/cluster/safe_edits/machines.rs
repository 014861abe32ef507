//! OpenShift's MachineAutoscaler.

use libtest_mimic::Trial;
use serde_json::json;

use super::add_ons::{self, MACHINE_AUTOSCALER, MACHINE_SET, reference};
use crate::lab::objects::HPA;
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(a_node_group_follows_its_machine_set),
        needs_cluster(a_node_group_is_edited_and_undone),
        needs_cluster(a_name_that_two_kinds_share_is_not_guessed),
    ]
}

fn a_node_group_follows_its_machine_set() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("machines");
    namespace.add_node_group("workers", [0, 6], 3);
    let scaletop = namespace.scaletop();
    let item = scaletop.wait_for_item(
        "workers",
        json!({
            "kind": "MachineAutoscaler", "apiVersion": MACHINE_AUTOSCALER.api_version, "min": 0, "max": 6,
            "target": {"kind": "MachineSet", "name": "workers-set"}, "state": "steady", "metrics": [],
            "replicas": {"requested": 3, "existing": 3, "ready": 3},
        }),
    );
    assert_eq!(item.get("lastTarget"), None);

    let terminal = scaletop.open(&[]);
    terminal.wait_for_row("ma/workers", &["steady", "0", "6", "3/3"]);
    terminal.wait_to_say(&["workers → MachineSet/workers-set", "╌ max"]);
    let resize = |requested: u32, ready: Option<u32>| {
        namespace.patch(MACHINE_SET, "workers-set", json!({"spec": {"replicas": requested}}));
        namespace.set_status(MACHINE_SET, "workers-set", json!({"replicas": requested, "readyReplicas": ready}));
    };
    resize(5, Some(3));
    terminal.wait_for_row("ma/workers", &["scaling-up", "3/5"]);
    resize(6, Some(6));
    terminal.wait_for_row("ma/workers", &["at-max", "6/6"]);
    // The operator leaves out a count of zero.
    resize(0, None);
    terminal.wait_for_row("ma/workers", &["idle", "0/0"]);

    namespace.set_status(MACHINE_AUTOSCALER, "workers", json!({"lastTargetRef": reference(MACHINE_SET, "retired")}));
    terminal.wait_for("MachineSet/retired");
    let last = scaletop.items(&[])[0]["lastTarget"].to_string();
    assert!(last.contains("retired"), "{last}");

    namespace.delete(MACHINE_SET, "workers-set");
    terminal.wait_for_row("ma/workers", &["failing"]);
}

fn a_node_group_is_edited_and_undone() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("machines");
    namespace.add_node_group("workers", [2, 6], 4);
    let spec = || namespace.get(MACHINE_AUTOSCALER, "workers")["spec"].clone();
    let (original, scaletop) = (spec(), namespace.scaletop().remembering());

    // This server would store either.
    scaletop.fails("set ma/workers --min 7 --yes", 1, "min 7 is above max 6");
    scaletop.fails("set ma/workers --min 0 --max 0 --yes", 1, "at least 1");
    assert_eq!(spec(), original);

    let mut terminal = scaletop.open(&[]);
    terminal.wait_for_row("ma/workers", &["4/4"]);
    terminal.submit_bounds("0", "3");
    terminal.approve(&["min 2 → 0, max 6 → 3", "Nothing happens at once", "node group", "machineautoscaler"]);
    terminal.wait_for("Applied");
    assert_eq!([&spec()["minReplicas"], &spec()["maxReplicas"]], [0, 3]);

    scaletop.succeeds("undo --yes", &["min 0 → 2, max 3 → 6", "Applied"]);
    assert_eq!(spec(), original);
    terminal.wait_for_row("ma/workers", &["2", "6", "4/4"]);
}

fn a_name_that_two_kinds_share_is_not_guessed() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("namesakes");
    namespace.add_node_group("gpu", [1, 6], 4);
    namespace.add_steady_app("gpu", 2, 10);
    let scaletop = namespace.scaletop();
    let maxima = || [MACHINE_AUTOSCALER, HPA].map(|kind| namespace.get(kind, "gpu")["spec"]["maxReplicas"].clone());

    scaletop.fails("set gpu --max 20 --yes", 2, "hpa/gpu or ma/gpu");
    assert_eq!(maxima(), [6, 10]);
    scaletop.succeeds("set ma/gpu --max 7 --yes", &[]);
    scaletop.succeeds("set hpa/gpu --max 11 --yes", &[]);
    assert_eq!(maxima(), [7, 11]);
}
