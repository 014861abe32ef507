//! Which history belongs to which cluster, and to which autoscaler.

use libtest_mimic::Trial;
use serde_json::json;

use super::report::{history, record_until, scale, wait_for_history, wait_for_steps, web};
use crate::lab::objects::{DEPLOYMENT, HPA, hpa};
use crate::lab::{Cluster, Kubeconfig, Namespace, Relay, Scaletop, shared};
use crate::needs_cluster;

const READ: &[&str] = &["get", "list", "watch"];

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(two_clusters_called_admin_never_mix),
        needs_cluster(a_cluster_keeps_its_history_at_another_address_and_while_down),
        needs_cluster(an_autoscaler_that_is_made_again_keeps_its_line),
    ]
}

/// The namespace `twin`, with a `web` that no controller will move from `replicas`.
fn twin(cluster: &Cluster, replicas: u32) -> Namespace {
    cluster.api.send("POST", "/api/v1/namespaces", Some(&json!({"metadata": {"name": "double"}})));
    let mut namespace = cluster.default_namespace();
    namespace.name = "double".to_owned();
    namespace.add_app("web", replicas, 10);
    namespace
}

/// The same person, with a kubeconfig in which everything is called `admin`.
fn as_admin(person: &Scaletop, login: &Kubeconfig, folder: &tempfile::TempDir) -> Scaletop {
    let server = format!("https://127.0.0.1:{}", login.port);
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "admin",
        "contexts": [{"name": "admin", "context": {"cluster": "admin", "user": "admin", "namespace": "double"}}],
        "users": [{"name": "admin", "user": {"token": login.token}}],
        "clusters": [{"name": "admin", "cluster": {"server": server, "certificate-authority": login.authority}}],
    });
    let path = folder.path().join(login.port.to_string());
    std::fs::write(&path, config.to_string()).expect("a kubeconfig");
    person.clone().with_variable("KUBECONFIG", &path.to_string_lossy())
}

fn two_clusters_called_admin_never_mix() {
    let (still, live) = (shared::cluster(), shared::live_cluster());
    let clusters: [&Cluster; 2] = [&still, &live];
    let namespaces = [twin(&still, 2), twin(&live, 3)];
    // These may not read kube-system, so their clusters go by address.
    let tenants = [0, 1].map(|index| {
        let user = clusters[index].user();
        namespaces[index].grant(&user, &[READ, &["patch"]].concat(), HPA);
        namespaces[index].grant(&user, READ, DEPLOYMENT);
        user
    });

    for (logins, max) in [(clusters.map(Cluster::admin), 11), (tenants, 12)] {
        let (person, folder) = (Scaletop::without_kubeconfig().remembering(), tempfile::tempdir().expect("a folder"));
        let [one, other] = logins.map(|login| as_admin(&person, &login, &folder));
        record_until(&one, &[2]);
        assert_eq!(history(&other, &[]).steps(), [0; 0]);
        record_until(&other, &[3]);
        assert_eq!(history(&one, &[]).steps(), [2]);

        one.succeeds(&format!("set web --max {max} --yes"), &[]);
        assert_eq!((one.edits().len(), other.edits().len()), (1, 0));
    }
}

fn a_cluster_keeps_its_history_at_another_address_and_while_down() {
    let (namespace, scaletop) = web("moved");
    record_until(&scaletop, &[2]);
    let relay = Relay::to(&namespace.admin);
    let moved = scaletop.switched_to(&relay.kubeconfig);
    scale(&namespace, 3);
    record_until(&moved, &[2, 3]);

    relay.cut();
    assert_eq!(history(&moved, &[]).steps(), [2, 3]);
    assert!(moved.run(&["history", "web"]).stderr.contains("showing what was recorded"));
}

fn an_autoscaler_that_is_made_again_keeps_its_line() {
    let (namespace, scaletop) = web("again");
    let _recorder = scaletop.record(&[]);
    wait_for_steps(&scaletop, &[2]);
    namespace.delete(HPA, "web");
    assert_eq!(history(&scaletop, &[]).steps(), [2]);
    scaletop.run(&["history", "never"]).assert_failure(1, &["never"]);

    namespace.create(hpa("web", 1, 20));
    wait_for_history(&scaletop, "the new bounds", |report| report.samples.iter().any(|sample| sample.max == Some(20)));
    scale(&namespace, 5);
    let report = wait_for_steps(&scaletop, &[2, 5]);
    let mut lines: Vec<_> = report.samples.iter().map(|sample| (sample.replicas, sample.min, sample.max)).collect();
    lines.dedup();
    assert_eq!(lines, [(2, Some(2), Some(10)), (2, Some(1), Some(20)), (5, Some(1), Some(20))]);
}
