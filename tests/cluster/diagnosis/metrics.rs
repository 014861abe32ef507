//! `missing-request` and `metric-unavailable`, on a controller that names the container and one that does not.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::scene::{Scene, assert_says, ids, queue_metric, text, with_metric};
use crate::lab::objects::{DEPLOYMENT, HPA, hpa, workload};
use crate::lab::{Injector, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(an_injected_sidecar_is_named_on_1_34),
        needs_cluster(an_injected_sidecar_is_named_on_1_23),
        needs_cluster(a_dead_metric_is_named_on_1_34),
        needs_cluster(a_dead_metric_is_named_on_1_23),
        needs_cluster(a_sidecar_among_the_init_containers_counts),
        needs_cluster(new_pods_get_a_minute_to_have_metrics),
        needs_cluster(a_woken_target_gets_a_minute_too),
    ]
}

fn an_injected_sidecar_is_named_on_1_34() {
    an_injected_sidecar_is_named(&Scene::new("mesh"));
}

fn an_injected_sidecar_is_named_on_1_23() {
    an_injected_sidecar_is_named(&Scene::on(shared::old_cluster(), "mesh"));
}

fn an_injected_sidecar_is_named(scene: &Scene) {
    let mut sidecar = json!({"name": "mesh-proxy", "image": "proxy", "resources": {}});
    let injector = Injector::start(&scene.cluster, scene, &sidecar);
    scene.load("plain", 100);
    scene.add_app("plain", 2, 9);
    // The queue is content at 2, so the controller goes on and its conditions look healthy.
    scene.load("masked", 100);
    scene.metric("masked", "queue", Some(20));
    scene.create(workload(DEPLOYMENT, "masked", 2));
    scene.create(with_metric(hpa("masked", 2, 9), queue_metric("masked")));

    for name in ["plain", "masked"] {
        let item = scene.wait_for_finding(name, "missing-request", "critical", &["Container mesh-proxy has no cpu"]);
        assert_says(text(&item["summary"]), &["mesh-proxy"]);
        assert_says(&scene.scaletop().stdout(&["explain", name]), &["mesh-proxy", "Give it a request"]);
    }
    assert_says(&scene.get(HPA, "masked")["status"]["conditions"].to_string(), &["ValidMetricFound"]);
    let mut terminal = scene.scaletop().open(&[]);
    terminal.wait_for_row("masked", &["2/2"]);
    terminal.send("/masked\r");
    terminal.wait_until("the Why panel of masked", |screen| !screen.contains("plain") && screen.contains("mesh-proxy"));

    drop(injector);
    sidecar["resources"] = json!({"requests": {"cpu": "10m"}});
    let _injector = Injector::start(&scene.cluster, scene, &sidecar);
    for name in ["plain", "masked"] {
        scene.patch(DEPLOYMENT, name, json!({"spec": {"template": {"metadata": {"annotations": {"restart": "1"}}}}}));
    }
    scene.wait_for_health("plain", "steady");
    scene.wait_for_health("masked", "steady");
    terminal.wait_until_gone("mesh-proxy");
}

fn a_sidecar_among_the_init_containers_counts() {
    let scene = Scene::new("init");
    let mut deployment = workload(DEPLOYMENT, "web", 2);
    deployment["spec"]["template"]["spec"]["initContainers"] = json!([
        {"name": "migrate", "image": "migrate"},
        {"name": "logs", "image": "logs", "restartPolicy": "Always"},
    ]);
    scene.load("web", 100);
    scene.metric("web", "queue", Some(20));
    scene.create(deployment);
    scene.create(with_metric(hpa("web", 2, 9), queue_metric("web")));
    scene.wait_for_finding("web", "missing-request", "critical", &["Container logs has no cpu"]);
}

fn a_dead_metric_is_named_on_1_34() {
    let scene = Scene::new("dead");
    a_dead_metric_is_named(&scene);

    // The live metric asks for fewer, so now the controller stops.
    scene.load("web", 20);
    scene.scaletop().wait_for_item("web", json!({"state": "holding", "metrics": [{"current": 5}, {"current": null}]}));
    scene.wait_for_finding("web", "metric-unavailable", "warning", &["queue", "blocks scaling down"]);
    assert_eq!(scene.get(DEPLOYMENT, "web")["spec"]["replicas"], 4);
    all_die_and_come_back(&scene);
}

fn a_dead_metric_is_named_on_1_23() {
    let scene = Scene::on(shared::old_cluster(), "dead");
    a_dead_metric_is_named(&scene);
    // The status now keeps the last value of cpu, beside the gap that the queue left.
    all_die_and_come_back(&scene);
}

fn a_dead_metric_is_named(scene: &Scene) {
    scene.load("web", 200);
    scene.metric("web", "queue", Some(10));
    scene.create(workload(DEPLOYMENT, "web", 4));
    scene.create(with_metric(hpa("web", 2, 9), queue_metric("web")));
    scene.wait_for_health("web", "steady");

    scene.metric("web", "queue", None);
    let item = scene.wait_for_finding("web", "metric-unavailable", "warning", &["queue", "blocks scaling down"]);
    assert_says(&scene.get(HPA, "web")["status"]["conditions"].to_string(), &["ValidMetricFound"]);
    assert_says(text(&item["summary"]), &["queue"]);
    // 1.23 stores an HPA as v1, which does not keep the metrics' order.
    let values =
        item["metrics"].as_array().into_iter().flatten().map(|own| (text(&own["name"]), own["current"].clone()));
    assert_eq!(values.collect::<Value>(), json!({"cpu": 50, "queue": null}));
}

fn all_die_and_come_back(scene: &Scene) {
    scene.cluster.metrics.set_load(scene, "web", None);
    scene.wait_for_finding("web", "metric-unavailable", "critical", &["cpu", "queue"]);
    scene.load("web", 200);
    scene.metric("web", "queue", Some(10));
    scene.wait_for_health("web", "steady");
}

fn new_pods_get_a_minute_to_have_metrics() {
    let scene = Scene::new("warm-up");
    scene.add_app("web", 2, 9);
    scene.wait_for_finding("web", "metric-unavailable", "info", &["cpu"]);
    let later = scene.findings_later("web", 2);
    assert_eq!((ids(&later), &later[0]["severity"]), (vec!["metric-unavailable"], &json!("critical")));

    // The same silence from pods that have run for a while is a fault at once.
    scene.load("web", 100);
    scene.wait_for_health("web", "steady");
    scene.backdate("web", "Available", "True");
    scene.backdate("web", "Progressing", "True");
    scene.cluster.metrics.set_load(&scene, "web", None);
    assert_eq!(first_severity(&scene), "critical");
}

fn a_woken_target_gets_a_minute_too() {
    let scene = Scene::new("woken");
    scene.create(workload(DEPLOYMENT, "web", 0));
    scene.create(hpa("web", 2, 9));
    scene.scaletop().wait_for_item("web", json!({"state": "disabled", "replicas": {"desired": 0}}));
    scene.backdate("web", "Progressing", "True");
    scene.patch(DEPLOYMENT, "web/scale", json!({"spec": {"replicas": 2}}));
    assert_eq!(first_severity(&scene), "info");
    assert_eq!(scene.findings_later("web", 2)[0]["severity"], "critical");
}

/// Time alone changes this finding's severity, so it is the first one seen that counts.
fn first_severity(scene: &Scene) -> Value {
    let item = scene.scaletop().wait_for_item("web", json!({"findings": [{"id": "metric-unavailable"}]}));
    item["findings"][0]["severity"].clone()
}
