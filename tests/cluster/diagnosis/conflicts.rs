//! Targets that are missing or shared, and other things that set the same replicas or resources.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::kinds::{VPA, install, object};
use super::scene::{Scene, assert_says, ids};
use crate::lab::objects::{DEPLOYMENT, HPA, hpa, workload};
use crate::lab::{eventually, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(a_count_that_reverses_four_times_is_flapping),
        needs_cluster(a_writer_that_keeps_resetting_the_count),
        needs_cluster(replicas_in_an_applied_manifest),
        needs_cluster(a_missing_target),
        needs_cluster(a_shared_target_on_1_34),
        needs_cluster(a_shared_target_on_1_23),
        needs_cluster(shared_pods),
        needs_cluster(a_vpa_on_the_same_resource),
    ]
}

fn a_missing_target() {
    let scene = Scene::new("orphan");
    scene.load("web", 100);
    scene.create(hpa("web", 2, 9));
    let (mut unscalable, mut daemons) = (hpa("agent", 2, 9), workload(DEPLOYMENT, "agent", 1));
    unscalable["spec"]["scaleTargetRef"]["kind"] = json!("DaemonSet");
    daemons["kind"] = json!("DaemonSet");
    scene.create(daemons);
    scene.create(unscalable);

    scene.wait_for_finding("web", "target-missing", "critical", &["Deployment/web does not exist"]);
    scene.wait_for_finding("agent", "target-missing", "critical", &["Cannot scale DaemonSet/agent"]);
    scene.create(workload(DEPLOYMENT, "web", 2));
    scene.wait_for_health("web", "steady");
}

fn a_shared_target_on_1_34() {
    a_shared_target(&Scene::new("twins"));
}

/// This controller does not notice, and lets the two fight.
fn a_shared_target_on_1_23() {
    a_shared_target(&Scene::on(shared::old_cluster(), "twins"));
}

fn a_shared_target(scene: &Scene) {
    scene.settled_app("web", 2, 9);
    let mut rival = hpa("web", 2, 9);
    rival["metadata"]["name"] = json!("rival");
    scene.create(rival);
    scene.wait_for_finding("web", "duplicate-target", "critical", &["Deployment/web", "hpa/rival"]);
    scene.wait_for_finding("rival", "duplicate-target", "critical", &["Deployment/web", "hpa/web"]);
    assert_says(&scene.scaletop().stdout(&["explain", "web"]), &["hpa/rival"]);

    scene.delete(HPA, "rival");
    scene.wait_for_health("web", "steady");
}

fn shared_pods() {
    let scene = Scene::new("overlap");
    scene.settled_app("web", 2, 9);
    let mut canary = workload(DEPLOYMENT, "web", 1);
    canary["metadata"]["name"] = json!("canary");
    canary["spec"]["template"]["metadata"]["annotations"] = json!({"track": "canary"});
    scene.create(canary);
    scene.create(hpa("canary", 1, 9));
    scene.wait_for_finding("web", "duplicate-target", "critical", &["Shares its pods", "canary"]);
    scene.wait_for_finding("canary", "duplicate-target", "critical", &["Shares its pods", "web"]);

    scene.delete(HPA, "canary");
    scene.wait_for_health("web", "steady");
}

/// The dashboard counts the turns that it sees, and a command counts those in the events.
fn a_count_that_reverses_four_times_is_flapping() {
    let scene = Scene::new("flap");
    scene.settled_app("web", 2, 9);
    let terminal = scene.scaletop().open(&[]);
    terminal.wait_for_row("web", &["steady"]);
    let move_to = |count: u32| {
        scene.load("web", 50 * count as usize);
        scene.wait_for_count("web", count);
        terminal.wait_for_row("web", &["steady", &format!("{count}/{count}")])
    };
    // The first move is no reversal, so these are three.
    let [.., screen] = [4, 2, 4, 2].map(move_to);
    assert!(!screen.contains("flapping"), "{screen}");
    assert_eq!(scene.findings_later("web", 0), json!([]));

    move_to(4);
    terminal.wait_for("reversed 4 times");
    scene.wait_for_finding("web", "flapping", "warning", &["reversed ~"]);
    assert_eq!(ids(&scene.findings_later("web", 25)), ["flapping"]);
    assert_eq!(scene.findings_later("web", 31), json!([]));
}

fn replicas_in_an_applied_manifest() {
    let scene = Scene::new("applied");
    for name in ["server-side", "client-side"] {
        scene.load(name, 100);
        scene.create(hpa(name, 2, 9));
    }
    let mut manifests = ["server-side", "client-side"].map(|name| workload(DEPLOYMENT, name, 2));
    let last_applied = |manifest: &Value| json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": manifest.to_string()}}});
    scene.apply_as("kustomize-controller", &manifests[0]);
    scene.create(manifests[1].clone());
    scene.patch(DEPLOYMENT, "client-side", last_applied(&manifests[1]));
    scene.wait_for_finding("server-side", "replica-conflict", "warning", &["kustomize-controller", "replicas: 2"]);
    scene.wait_for_finding("client-side", "replica-conflict", "warning", &["kubectl", "replicas: 2"]);

    for manifest in &mut manifests {
        manifest["spec"].as_object_mut().expect("a spec").remove("replicas");
    }
    scene.apply_as("kustomize-controller", &manifests[0]);
    scene.patch(DEPLOYMENT, "client-side", last_applied(&manifests[1]));
    scene.wait_for_health("server-side", "steady");
    scene.wait_for_health("client-side", "steady");
}

/// No object records this writer's habit, so only a dashboard that watches it can tell.
fn a_writer_that_keeps_resetting_the_count() {
    let scene = Scene::new("reset");
    scene.load("web", 200);
    scene.add_app("web", 2, 9);
    scene.wait_for_count("web", 4);
    let terminal = scene.scaletop().open(&[]);
    for _ in 0..3 {
        let screen = terminal.wait_for_row("web", &["steady", "4/4"]);
        assert!(!screen.contains("replica-conflict"), "{screen}");
        let before = scene.get(HPA, "web")["status"]["lastScaleTime"].take();
        scene.patch(DEPLOYMENT, "web/scale", json!({"spec": {"replicas": 2}}));
        eventually("the controller to scale again", || {
            (scene.get(HPA, "web")["status"]["lastScaleTime"] != before).then_some(()).ok_or(before.to_string())
        });
        scene.wait_for_count("web", 4);
    }
    terminal.wait_for("replica-conflict");
}

fn a_vpa_on_the_same_resource() {
    let scene = Scene::new("vertical");
    install(&scene.cluster, VPA);
    scene.settled_app("web", 2, 9);
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    scene.create(object(VPA, "sizer", json!({"spec": {"targetRef": target}})));

    let policy = |policy| json!({"resourcePolicy": {"containerPolicies": [policy]}});
    let harmless = [
        json!({"updatePolicy": {"updateMode": "Off"}}),
        policy(json!({"containerName": "*", "controlledResources": ["memory"]})),
        policy(json!({"containerName": "app", "mode": "Off"})),
    ];
    for spec in harmless {
        scene.wait_for_finding("web", "vpa-conflict", "warning", &["VPA sizer", "cpu"]);
        scene.patch(VPA, "sizer", json!({"spec": spec}));
        scene.wait_for_health("web", "steady");
        scene.patch(VPA, "sizer", json!({"spec": {"updatePolicy": null, "resourcePolicy": null}}));
    }
}
