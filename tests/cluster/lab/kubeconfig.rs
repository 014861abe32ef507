//! What the program is told about a cluster. Tests change a field to tell it something wrong.

use std::path::PathBuf;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Kubeconfig {
    pub user: String,
    pub token: String,
    pub port: u16,
    pub authority: PathBuf,
    /// The context's namespace.
    pub namespace: Option<String>,
}

impl Kubeconfig {
    /// The name of its one context.
    pub const CONTEXT: &str = "test-context";

    pub fn in_namespace(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }

    pub fn render(&self) -> String {
        Self::render_all(&[(Self::CONTEXT, self)])
    }

    /// With `user` in place of the token.
    pub fn render_with(&self, user: Value) -> String {
        let mut document = Self::document(&[(Self::CONTEXT, self)]);
        document["users"][0]["user"] = user;
        document.to_string()
    }

    /// One file of several contexts, of which the first is current.
    pub fn render_all(contexts: &[(&str, &Self)]) -> String {
        Self::document(contexts).to_string()
    }

    fn document(contexts: &[(&str, &Self)]) -> Value {
        let list = |key: &str, body: fn(&str, &Self) -> Value| -> Value {
            contexts.iter().map(|(name, own)| json!({"name": name, key: body(name, own)})).collect()
        };
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": contexts[0].0,
            "contexts": list("context", |name, own| json!({"cluster": name, "user": name, "namespace": own.namespace})),
            "users": list("user", |_, own| json!({"token": own.token})),
            "clusters": list("cluster", |_, own| json!({
                "server": format!("https://127.0.0.1:{}", own.port),
                "certificate-authority": own.authority,
            })),
        })
    }
}
