//! Time that nobody watched is a gap, and only the cluster's events are drawn into it.

use std::time::Duration;

use chrono::{SubsecRound, TimeDelta, Utc};
use libtest_mimic::Trial;
use rustix::process::Signal;
use serde_json::json;

use super::report::{history, scale, wait_for_history, wait_for_steps, web};
use crate::lab::objects::{HPA, event};
use crate::lab::{Relay, key, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![needs_cluster(every_way_of_not_watching_leaves_a_gap), needs_cluster(a_first_run_is_filled_from_events)]
}

/// The ways share one test because they can share its one long wait.
fn every_way_of_not_watching_leaves_a_gap() {
    let (namespace, witness) = web("gaps");
    let elsewhere = shared::cluster().namespace("elsewhere");
    elsewhere.add_steady_app("other", 2, 10);
    let label = |tier: &str| namespace.patch(HPA, "web", json!({"metadata": {"labels": {"tier": tier}}}));
    label("front");
    let [relay, vpn] = [(); 2].map(|()| Relay::to(&namespace.admin));
    let [ended, cut_off, unanswered, asleep, away, selective] = [(); 6].map(|()| namespace.scaletop().remembering());
    let ways = [
        ("not running", &ended),
        ("disconnected", &cut_off),
        ("on a silent network", &unanswered),
        ("asleep", &asleep),
        ("in another namespace", &away),
        ("outside the selector", &selective),
    ];

    let _witness = witness.record(&[]);
    let ending = ended.record(&[]);
    let cutting = cut_off.switched_to(&relay.kubeconfig).record(&[]);
    let waiting = unanswered.switched_to(&vpn.kubeconfig).record(&[]);
    let sleeper = asleep.record(&[]);
    let mut dashboard = away.open(&[]);
    let _selective = selective.record(&["-l", "tier=front"]);
    for (_, scaletop) in ways {
        wait_for_steps(scaletop, &[2]);
    }
    let mut go_to = |name: &str, row: &str| {
        dashboard.send(&format!("n{name}"));
        dashboard.wait_for(&format!("▌{name}"));
        dashboard.send(key::ENTER);
        dashboard.wait_for_row(row, &["10"]);
    };

    label("back");
    relay.cut();
    vpn.silence();
    sleeper.process.signal(Signal::STOP);
    assert_eq!(ending.end(Signal::TERM), Some(0));
    go_to(&elsewhere.name, "other");
    cutting.wait_to_say("not recording");
    std::thread::sleep(Duration::from_secs(6));
    let unseen = Utc::now();
    scale(&namespace, 8);
    scale(&namespace, 5);
    std::thread::sleep(Duration::from_secs(6));
    waiting.wait_to_say("not recording");

    let back = Utc::now().trunc_subsecs(3);
    label("front");
    relay.heal();
    vpn.heal();
    sleeper.process.signal(Signal::CONT);
    let _restarted = ended.record(&[]);
    go_to(&namespace.name, "web");

    for (way, scaletop) in ways {
        let report = wait_for_history(scaletop, way, |report| report.steps().ends_with(&[5]));
        assert!(report.holes().iter().any(|gap| gap.from < unseen && gap.to >= back), "{way}: {report:#?}");
    }
    let seen = wait_for_steps(&witness, &[2, 8, 5]);
    assert!(seen.holes().is_empty() && seen.statistics["rescales"] == 2, "{seen:#?}");

    let csv = ended.stdout(&["history", "web", "-o", "csv"]);
    let lines: Vec<_> = csv.lines().filter_map(|line| Some(line.split_once(',')?.1)).collect();
    assert_eq!(lines, ["replicas,min,max,source", "2,2,10,watch", ",,,gap", "5,2,10,watch"]);

    // What changed in a gap was not seen to change, and the old count was not seen after it.
    for (way, scaletop) in ways {
        let report = history(scaletop, &[]);
        assert!(report.counts("watch") == [2, 5] && report.statistics["rescales"] == 0, "{way}: {report:#?}");
    }
}

fn a_first_run_is_filled_from_events() {
    let (namespace, scaletop) = web("first-run");
    let (autoscaler, now) = (namespace.get(HPA, "web"), Utc::now().trunc_subsecs(0));
    let rescales =
        [(40, 7, "cpu resource utilization (percentage of request) above target"), (20, 2, "All metrics below target")]
            .map(|(minutes, size, reason)| (now - TimeDelta::minutes(minutes), size, reason));
    for (time, size, reason) in rescales {
        let mut event = event(&autoscaler, "SuccessfulRescale", &format!("New size: {size}; reason: {reason}"));
        (event["type"], event["firstTimestamp"], event["lastTimestamp"]) = (json!("Normal"), json!(time), json!(time));
        namespace.create(event);
    }

    let report = history(&scaletop, &[]);
    let samples: Vec<_> = report.samples.iter().map(|sample| (sample.time, sample.replicas, &*sample.source)).collect();
    assert_eq!(samples, rescales.map(|(time, size, _)| (time, size, "event")));
    // An event knows nothing of the bounds, and is no observation.
    assert!(report.samples.iter().all(|sample| sample.min.or(sample.max).is_none()), "{report:#?}");
    assert!(report.gaps.len() == 1 && report.statistics["observed"] == 0.0, "{report:#?}");
    scaletop.succeeds("history web", &["from events", "nothing observed"]);

    let mut terminal = scaletop.open(&[]);
    terminal.wait_for("from events");
    terminal.send("t");
    let screen = terminal.wait_for("All metrics below target");
    assert!(screen.lines.iter().any(|line| line.contains("All metrics") && line.contains('~')), "{screen}");
}
