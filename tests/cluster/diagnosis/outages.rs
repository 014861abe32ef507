//! Faults of the control plane itself, each on a cluster of its own.

use libtest_mimic::Trial;
use serde_json::json;

use super::scene::{assert_says, ids, queue_metric, text};
use crate::lab::objects::{DEPLOYMENT, hpa, workload};
use crate::lab::{LiveCluster, MetricsApi, Release, eventually};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![needs_cluster(on_1_34), needs_cluster(on_1_23)]
}

fn on_1_34() {
    let mut cluster = LiveCluster::start(Release::V1_34);
    a_metrics_api_that_is_down_is_said_once(&cluster);
    a_stopped_controller_is_noticed(&mut cluster);
}

fn on_1_23() {
    let mut cluster = LiveCluster::start(Release::V1_23);
    a_metrics_api_that_is_down_is_said_once(&cluster);
    a_stopped_controller_is_noticed(&mut cluster);
}

fn a_metrics_api_that_is_down_is_said_once(cluster: &LiveCluster) {
    let namespace = cluster.namespace("outage");
    for name in ["web", "cart"] {
        cluster.metrics.set_load(&namespace, name, Some(100));
        namespace.add_app(name, 2, 9);
    }
    let sessions = json!({"type": "Pods", "pods": {
        "metric": {"name": "sessions"}, "target": {"type": "AverageValue", "averageValue": "10"},
    }});
    for (name, label, metric) in [("mailer", "queue", queue_metric("mailer")), ("chat", "sessions", sessions)] {
        cluster.metrics.set(&namespace, name, label, Some(20_000));
        let mut hpa = hpa(name, 2, 9);
        hpa["spec"]["metrics"] = json!([metric]);
        namespace.create(workload(DEPLOYMENT, name, 2));
        namespace.create(hpa);
    }
    let terminal = namespace.scaletop().open(&[]);
    let all_steady = || ["web", "cart", "mailer", "chat"].map(|name| terminal.wait_for_row(name, &["steady"]));
    all_steady();

    // An adapter that lacks one metric is not down.
    cluster.metrics.set(&namespace, "mailer", "queue", None);
    let screen = terminal.wait_for_row("mailer", &["no-metrics"]);
    assert!(!screen.contains("is down"), "{screen}");
    cluster.metrics.set(&namespace, "mailer", "queue", Some(20_000));

    let outages = [
        (MetricsApi::RESOURCE, "The metrics.k8s.io API is down, which affects 2 autoscalers.", "web"),
        (MetricsApi::EXTERNAL, "The external.metrics.k8s.io API is down, which affects 1 autoscaler.", "mailer"),
        (MetricsApi::CUSTOM, "The custom.metrics.k8s.io API is down, which affects 1 autoscaler.", "chat"),
    ];
    for (api, line, name) in outages {
        cluster.metrics.take_down(api);
        let screen = terminal.wait_for(line);
        assert_eq!(screen.lines.iter().filter(|own| own.contains(line)).count(), 1, "{screen}");
        let findings = namespace.findings_later(name, 2);
        assert_eq!((ids(&findings), text(&findings[0]["severity"])), (vec!["metric-unavailable"], "critical"));
        cluster.metrics.bring_up(api);
    }
    all_steady();
    terminal.wait_until_gone("is down");
}

fn a_stopped_controller_is_noticed(cluster: &mut LiveCluster) {
    let namespace = cluster.namespace("stall");
    for name in ["moved", "still", "fresh"] {
        cluster.metrics.set_load(&namespace, name, Some(100));
    }
    for name in ["moved", "still"] {
        namespace.add_app(name, 2, 9);
        namespace.scaletop().wait_for_item(name, json!({"state": "steady", "replicas": {"ready": 2}}));
    }
    cluster.stop_controllers();
    namespace.add_app("fresh", 2, 9);
    namespace.patch(DEPLOYMENT, "moved/scale", json!({"spec": {"replicas": 3}}));

    for (name, phrase) in [("fresh", "no status"), ("moved", "at 3 for over 3 minutes")] {
        assert_eq!(namespace.findings_later(name, 1), json!([]));
        let findings = namespace.findings_later(name, 4);
        assert_eq!((ids(&findings)[0], text(&findings[0]["severity"])), ("controller-stalled", "critical"));
        assert_says(text(&findings[0]["message"]), &[phrase]);
    }
    // A status that has no reason to change proves nothing.
    assert_eq!(namespace.findings_later("still", 4), json!([]));

    cluster.start_controllers();
    for name in ["fresh", "moved"] {
        eventually("the finding to clear", || {
            let findings = namespace.findings_later(name, 4);
            ids(&findings).is_empty().then_some(()).ok_or(findings.to_string())
        });
    }
}
