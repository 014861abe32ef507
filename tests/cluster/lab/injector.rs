//! A service mesh's admission webhook: pods get a sidecar that their workload's template lacks.

use serde_json::{Value, json};

use super::api::Api;
use super::listener::Listener;
use super::objects::pod;
use super::web::{json_reply, serve_tls};
use super::{Cluster, Namespace, eventually};

const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

/// Adds `sidecar` to each new pod of one namespace, until dropped.
pub struct Injector {
    api: Api,
    path: String,
    _listener: Listener,
}

impl Injector {
    pub fn start(cluster: &Cluster, namespace: &Namespace, sidecar: &Value) -> Self {
        let patch = json!([{"op": "add", "path": "/spec/containers/-", "value": sidecar}]).to_string();
        let listener = serve_tls(cluster.certificates.server_config(), move |request| {
            let review: Value = serde_json::from_slice(&request.body).unwrap_or_default();
            // Go reads bytes from a list of numbers as well as from base64.
            json_reply(&json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": {
                "uid": review["request"]["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch.as_bytes(),
            }}))
        });
        let name = format!("{}-{}", namespace.name, listener.port);
        let webhook = json!({"metadata": {"name": name}, "webhooks": [{
            "name": "sidecars.lab.test",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}},
            "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}],
            "clientConfig": {
                "url": format!("https://127.0.0.1:{}", listener.port),
                "caBundle": cluster.certificates.authority.pem().as_bytes(),
            },
        }]});
        cluster.api.send("POST", WEBHOOKS, Some(&webhook));
        eventually("this webhook alone to inject", || {
            let containers = namespace.try_admit(&pod("probe", "probe"))?["spec"]["containers"].take();
            let injected = containers[2].is_null() && containers[1]["resources"] == sidecar["resources"];
            injected.then_some(()).ok_or(containers.to_string())
        });
        Self { api: cluster.api.clone(), path: format!("{WEBHOOKS}/{name}"), _listener: listener }
    }
}

impl Drop for Injector {
    fn drop(&mut self) {
        let _ = self.api.try_send("DELETE", &self.path, None);
    }
}
