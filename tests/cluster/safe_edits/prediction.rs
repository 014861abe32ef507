//! What the review says will happen, against what the real controller then does.

use libtest_mimic::Trial;
use serde_json::json;

use crate::lab::objects::{DEPLOYMENT, HPA, hpa, workload};
use crate::lab::{Namespace, eventually, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![needs_cluster(the_controller_does_what_the_review_says)]
}

/// A desired count that the controller would never write here.
const UNSEEN: u32 = 999;

struct Case {
    name: &'static str,
    bounds: [u32; 2],
    /// In millicores. Each replica is meant to carry 50.
    load: usize,
    /// Scale-down is switched off, so only a bound can remove a replica.
    held: bool,
    before: u32,
    edit: &'static str,
    says: &'static str,
    after: u32,
}

#[rustfmt::skip]
const CASES: [Case; 8] = [
    Case { name: "lower-max", bounds: [1, 9], load: 200, held: true, before: 4, edit: "--max 1", after: 1,
           says: "✕ 4 replicas run now; max 1 removes 3 at the next sync, with no stabilisation window." },
    Case { name: "raise-max", bounds: [1, 2], load: 200, held: false, before: 2, edit: "--max 9", after: 4,
           says: "2 replicas run now and load asks for ~4; max 9 lets it grow to ~4 at the next sync." },
    Case { name: "raise-max-a-little", bounds: [1, 2], load: 400, held: false, before: 2, edit: "--max 3", after: 3,
           says: "load asks for ~8; max 3 lets it grow to ~3 at the next sync." },
    Case { name: "raise-min", bounds: [1, 9], load: 10, held: false, before: 1, edit: "--min 3", after: 3,
           says: "1 replica runs now; min 3 adds 2 at the next sync." },
    Case { name: "lower-min", bounds: [4, 9], load: 100, held: false, before: 4, edit: "--min 1", after: 2,
           says: "4 replicas run now and load asks for ~2; min 1 lets it fall to ~2" },
    Case { name: "lower-min-held", bounds: [2, 9], load: 10, held: true, before: 2, edit: "--min 1", after: 2,
           says: "Nothing happens at once" },
    Case { name: "within", bounds: [2, 9], load: 100, held: false, before: 2, edit: "--min 1 --max 2", after: 2,
           says: "Nothing happens at once: 2 replicas run now" },
    Case { name: "at-zero", bounds: [1, 9], load: 100, held: false, before: 0, edit: "--min 3", after: 0,
           says: "Nothing happens: Deployment/at-zero is at zero" },
];

fn the_controller_does_what_the_review_says() {
    let cluster = shared::live_cluster();
    let namespace = cluster.namespace("prediction");
    let scaletop = namespace.scaletop();
    for case in &CASES {
        cluster.metrics.set_load(&namespace, case.name, Some(case.load));
        namespace.create(workload(DEPLOYMENT, case.name, case.before));
        let mut autoscaler = hpa(case.name, case.bounds[0], case.bounds[1]);
        if case.held {
            autoscaler["spec"]["behavior"] = json!({"scaleDown": {"selectPolicy": "Disabled"}});
        }
        // With only some of its pods made, the load would look higher than it is.
        wait_for_ready(&namespace, case.name, case.before);
        namespace.create(autoscaler);
    }
    for case in &CASES {
        let reading = (case.before > 0).then(|| case.load / case.before as usize);
        let replicas = json!({"requested": case.before, "ready": case.before});
        scaletop.wait_for_item(case.name, json!({"replicas": replicas, "metrics": [{"current": reading}]}));
        if !case.held {
            wait_for_first_window(&namespace, case.name);
        }
        scaletop.succeeds(&format!("set {} {} --yes", case.name, case.edit), &[case.says]);
        // The controller corrects this at its next sync, after it has scaled the target.
        namespace.set_status(HPA, case.name, json!({"desiredReplicas": UNSEEN}));
    }
    for case in &CASES {
        eventually(&format!("{} to be synced at {}", case.name, case.after), || {
            let desired = namespace.get(HPA, case.name)["status"]["desiredReplicas"].clone();
            let requested = namespace.get(DEPLOYMENT, case.name)["spec"]["replicas"].clone();
            (desired != UNSEEN && requested == case.after).then_some(()).ok_or(format!("{desired}, {requested}"))
        });
    }
}

/// The controller starts a new HPA's scale-down window with the count that it finds, and the review says so.
fn wait_for_first_window(namespace: &Namespace, name: &str) {
    eventually(&format!("{name}'s first window to pass"), || {
        let conditions = namespace.get(HPA, name)["status"]["conditions"].to_string();
        if conditions.contains("ScaleDownStabilized") { Err(conditions) } else { Ok(()) }
    });
}

fn wait_for_ready(namespace: &Namespace, name: &str, count: u32) {
    eventually(&format!("{name} to have {count} ready"), || {
        let status = namespace.get(DEPLOYMENT, name)["status"].clone();
        (status["readyReplicas"].as_u64().unwrap_or(0) == u64::from(count)).then_some(()).ok_or(status.to_string())
    });
}
