//! An HPA whose target is a custom resource with a scale subresource.

use libtest_mimic::Trial;
use serde_json::json;

use super::add_ons::{self, FLOCK};
use super::checks::READ;
use crate::lab::objects::HPA;
use crate::lab::{Cluster, Kubeconfig, Namespace, Scaletop, eventually};
use crate::needs_cluster;

const FLOCKS: [&str; 3] = ["geese", "goats", "sheep"];

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(counts_come_from_the_paths_in_the_crd),
        needs_cluster(without_the_crd_scale_is_asked_once_for_each_change),
        needs_cluster(a_target_that_may_not_be_read_is_unknown),
        needs_cluster(the_review_counts_a_custom_target),
    ]
}

fn farm(cluster: &Cluster) -> Namespace {
    let namespace = cluster.namespace("farm");
    FLOCKS.iter().for_each(|name| namespace.add_flock(name, 4, 3));
    namespace
}

/// Follows one change to `sheep`, idles for a while, and returns what was asked about flocks.
fn follow(cluster: &Cluster, namespace: &Namespace, user: &Kubeconfig) -> Vec<String> {
    let asked = |about: fn(&str) -> bool| -> Vec<_> {
        cluster.asked_by(user).into_iter().filter(|request| about(request)).collect()
    };
    let terminal = Scaletop::with(user).open(&[]);
    for name in FLOCKS {
        terminal.wait_for_row(name, &["?/4"]);
    }
    namespace.patch(FLOCK, "sheep", json!({"spec": {"size": {"wanted": 6}}}));
    terminal.wait_for_row("sheep", &["?/6"]);

    // The program's own probe is its slowest clock: by the next one, any poll would have run.
    let probes = || asked(|request| request.split('?').next() == Some("get /apis")).len();
    let before = probes();
    eventually("another probe", || (probes() > before).then_some(()).ok_or(format!("{before} probes")));
    terminal.quit();
    let requests = asked(|request| request.contains("/flocks") && !request.contains("customresourcedefinitions"));

    let counts = json!({"requested": 6, "existing": 3, "ready": null});
    Scaletop::with(user).wait_for_item("sheep", json!({"target": {"kind": "Flock"}, "replicas": counts}));
    requests
}

fn counts_come_from_the_paths_in_the_crd() {
    let cluster = add_ons::cluster();
    let namespace = farm(&cluster);
    let requests = follow(&cluster, &namespace, &namespace.admin);
    let verbs: Vec<_> = requests.iter().filter_map(|request| request.split(' ').next()).collect();
    assert_eq!(verbs, ["list", "watch"], "{requests:#?}");
}

fn without_the_crd_scale_is_asked_once_for_each_change() {
    let cluster = add_ons::cluster();
    let namespace = farm(&cluster);
    let user = cluster.user().in_namespace(&namespace.name);
    let rbac = "rbac.authorization.k8s.io/v1";
    namespace.create(json!({
        "apiVersion": rbac, "kind": "Role", "metadata": {"name": "scale"},
        "rules": [{"apiGroups": ["farm.example.com"], "resources": ["flocks/scale"], "verbs": ["get"]}],
    }));
    namespace.create(json!({
        "apiVersion": rbac, "kind": "RoleBinding", "metadata": {"name": "scale"},
        "roleRef": {"kind": "Role", "name": "scale"}, "subjects": [{"kind": "User", "name": user.user}],
    }));
    // These wait for the server, which learns of roles in order.
    namespace.grant(&user, READ, HPA);
    namespace.grant(&user, READ, FLOCK);

    let requests = follow(&cluster, &namespace, &user);
    let scales =
        FLOCKS.map(|name| requests.iter().filter(|request| request.contains(&format!("{name}/scale"))).count());
    assert_eq!(scales, [1, 1, 2], "{requests:#?}");
}

fn a_target_that_may_not_be_read_is_unknown() {
    let cluster = add_ons::cluster();
    let namespace = farm(&cluster);
    let user = cluster.user().in_namespace(&namespace.name);
    namespace.grant(&user, READ, HPA);
    let scaletop = Scaletop::with(&user);
    let unknown =
        json!({"state": "steady", "replicas": {"desired": 4, "requested": null, "existing": null, "ready": null}});
    scaletop.wait_for_item("sheep", unknown.clone());
    scaletop.open(&[]).wait_for_row("sheep", &["steady", "?/~4"]);

    // The object is no help without its CRD or its scale: the decoys must not be taken for counts.
    namespace.grant(&user, READ, FLOCK);
    scaletop.wait_for_item("sheep", unknown);
}

fn the_review_counts_a_custom_target() {
    let cluster = add_ons::cluster();
    let namespace = cluster.namespace("farm");
    namespace.add_flock("sheep", 8, 8);
    let scaletop = namespace.scaletop().remembering();
    scaletop.succeeds("set sheep --max 3 --yes", &["✕ 8 replicas run now; max 3 removes 5"]);
    assert_eq!(namespace.bounds("sheep"), [2, 3]);
    scaletop.succeeds("undo --yes", &["max 3 → 10", "8 replicas run now"]);
    assert_eq!(namespace.bounds("sheep"), [2, 10]);
}
