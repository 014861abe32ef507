//! Cluster-wide roles, and real service-account tokens.

use serde_json::{Value, json};

use crate::lab::{Api, Cluster, eventually};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

pub fn add_role(cluster: &Cluster, role: &Value) {
    cluster.api.send("POST", &format!("{RBAC}/clusterroles"), Some(role));
}

/// Binds a ClusterRole, and waits until `user` may do what `proof` describes.
pub fn bind(cluster: &Cluster, user: &str, role: &str, proof: Value) {
    let binding = json!({
        "metadata": {"generateName": "binding-"},
        "roleRef": {"kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "User", "name": user}],
    });
    cluster.api.send("POST", &format!("{RBAC}/clusterrolebindings"), Some(&binding));
    let question = json!({"spec": {"user": user, "resourceAttributes": proof}});
    eventually("the role to take effect", || {
        let answer =
            cluster.api.try_send("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", Some(&question))?;
        (answer["status"]["allowed"] == true).then_some(()).ok_or_else(|| answer.to_string())
    });
}

pub fn on_hpas(verb: &str) -> Value {
    json!({"verb": verb, "group": "autoscaling", "resource": "horizontalpodautoscalers"})
}

/// A service account with every right.
pub struct Account {
    path: String,
    api: Api,
}

impl Account {
    pub fn new(cluster: &Cluster, namespace: &str, name: &str) -> Self {
        let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
        cluster.api.send("POST", &accounts, Some(&json!({"metadata": {"name": name}})));
        bind(cluster, &format!("system:serviceaccount:{namespace}:{name}"), "cluster-admin", on_hpas("list"));
        Self { path: format!("{accounts}/{name}"), api: cluster.api.clone() }
    }

    /// A new JWT, signed by the server and good for an hour.
    pub fn token(&self) -> String {
        let answer = self.api.send("POST", &format!("{}/token", self.path), Some(&json!({"spec": {}})));
        answer["status"]["token"].as_str().expect("a token").to_owned()
    }
}
