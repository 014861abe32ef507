//! Every step is kept, once and in order, whatever happens to those who write it.

use libtest_mimic::Trial;
use rustix::process::Signal;
use serde_json::json;

use super::report::{history, scale, stored, wait_for_history, wait_for_steps, web};
use crate::lab::objects::{DEPLOYMENT, HPA, hpa, workload};
use crate::lab::{Namespace, Relay, eventually, shared};
use crate::needs_cluster;

const REQUESTED: &str = "SELECT a FROM changes WHERE track = 0 ORDER BY time";

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(the_controllers_steps_survive_restarts_kills_and_two_writers),
        needs_cluster(a_burst_is_kept_once_though_one_writer_lags),
        needs_cluster(the_last_change_before_a_kill_is_shown),
        needs_cluster(the_last_change_before_a_silence_is_kept),
    ]
}

#[track_caller]
fn wait_for_count(namespace: &Namespace, holds: impl Fn(u64) -> bool) {
    eventually("the controller to scale", || {
        let count = namespace.get(DEPLOYMENT, "web")["spec"]["replicas"].as_u64().expect("a count");
        holds(count).then_some(()).ok_or(format!("{count} replicas"))
    });
}

fn the_controllers_steps_survive_restarts_kills_and_two_writers() {
    let cluster = shared::live_cluster();
    let namespace = cluster.namespace("steps");
    cluster.metrics.set_load(&namespace, "web", Some(100));
    namespace.create(workload(DEPLOYMENT, "web", 2));
    // One pod at a time, so that the steps are known beforehand.
    let slowly =
        json!({"stabilizationWindowSeconds": 0, "policies": [{"type": "Pods", "value": 1, "periodSeconds": 1}]});
    let mut autoscaler = hpa("web", 2, 6);
    autoscaler["spec"]["behavior"] = json!({"scaleUp": slowly, "scaleDown": slowly});
    namespace.create(autoscaler);

    // Both begin with no store.
    let scaletop = namespace.scaletop().remembering();
    let dashboard = scaletop.open(&[]);
    let recorder = scaletop.record(&[]);
    dashboard.wait_for_row("web", &["2/2"]);
    wait_for_steps(&scaletop, &[2]);

    cluster.metrics.set_load(&namespace, "web", Some(2000));
    wait_for_count(&namespace, |count| count >= 4);
    assert_eq!(recorder.end(Signal::KILL), None);
    wait_for_steps(&scaletop, &[2, 3, 4, 5, 6]);
    dashboard.signal(Signal::KILL);

    // Somebody who was not there has the controller's own events.
    let newcomer = namespace.scaletop();
    let told = wait_for_history(&newcomer, "the events", |report| report.counts("event").ends_with(&[6]));
    assert_eq!(told.steps(), [0; 0]);

    let (recorder, dashboard) = (scaletop.record(&[]), scaletop.open(&[]));
    dashboard.wait_for_row("web", &["6/6"]);
    cluster.metrics.set_load(&namespace, "web", Some(10));
    wait_for_count(&namespace, |count| count <= 4);
    dashboard.quit();
    let expected = [2, 3, 4, 5, 6, 5, 4, 3, 2];
    wait_for_steps(&scaletop, &expected);
    assert_eq!(recorder.end(Signal::TERM), Some(0));

    // The report would hide a step that was stored twice.
    assert_eq!(stored(&scaletop, REQUESTED), expected.map(i64::from));
    assert_eq!(stored(&scaletop, "SELECT b FROM changes WHERE track = 2"), [6]);
    assert_eq!(history(&scaletop, &[]).statistics["peak"], 6);
}

fn a_burst_is_kept_once_though_one_writer_lags() {
    let (namespace, scaletop) = web("burst");
    let (prompt, late) = (scaletop.record(&[]), scaletop.record(&[]));
    wait_for_steps(&scaletop, &[2]);

    // With the store's lock in hand, it cannot be stopped while it holds that lock itself.
    let store = rusqlite::Connection::open(scaletop.store()).expect("the store");
    store.execute_batch("BEGIN IMMEDIATE").expect("the store's lock");
    late.process.signal(Signal::STOP);
    // Counts come back, so that only their order can tell a repeat from a step.
    let expected = [2, 3, 2, 3, 9, 2, 9, 3, 4];
    expected[1..].iter().for_each(|count| scale(&namespace, *count));
    drop(store);
    wait_for_steps(&scaletop, &expected);
    assert_eq!(prompt.end(Signal::TERM), Some(0));

    // Only the late one can record these, and it has to get through the burst first.
    late.process.signal(Signal::CONT);
    scale(&namespace, 7);
    namespace.patch(HPA, "web", json!({"spec": {"minReplicas": 3, "maxReplicas": 12}}));
    wait_for_history(&scaletop, "the last changes", |report| {
        report.samples.last().is_some_and(|last| (last.replicas, last.min, last.max) == (7, Some(3), Some(12)))
    });
    assert_eq!(stored(&scaletop, REQUESTED), [2, 3, 2, 3, 9, 2, 9, 3, 4, 7]);
}

fn the_last_change_before_a_kill_is_shown() {
    let (namespace, scaletop) = web("killed");
    let recorder = scaletop.record(&[]);
    wait_for_steps(&scaletop, &[2]);
    scale(&namespace, 7);
    eventually("the change to be on disk", || {
        let counts = stored(&scaletop, REQUESTED);
        (counts == [2, 7]).then_some(()).ok_or(format!("{counts:?}"))
    });
    assert_eq!(recorder.end(Signal::KILL), None);
    assert_eq!(history(&scaletop, &[]).steps(), [2, 7]);
}

fn the_last_change_before_a_silence_is_kept() {
    let (namespace, scaletop) = web("silenced");
    let relay = Relay::to(&namespace.admin);
    let recorder = scaletop.switched_to(&relay.kubeconfig).record(&[]);
    wait_for_steps(&scaletop, &[2]);
    scale(&namespace, 7);
    wait_for_steps(&scaletop, &[2, 7]);
    relay.silence();
    recorder.wait_to_say("not recording");
    assert_eq!(recorder.end(Signal::TERM), Some(0));
    assert_eq!(history(&scaletop, &[]).steps(), [2, 7]);
}
