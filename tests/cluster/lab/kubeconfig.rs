//! What the program is told about a cluster. Tests change a field to tell it something wrong.

use std::path::PathBuf;

use serde_json::json;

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

    pub(super) fn render(&self) -> String {
        let mut context = json!({"cluster": "lab", "user": self.user});
        if let Some(namespace) = &self.namespace {
            context["namespace"] = json!(namespace);
        }
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": Self::CONTEXT,
            "contexts": [{"name": Self::CONTEXT, "context": context}],
            "users": [{"name": self.user, "user": {"token": self.token}}],
            "clusters": [{"name": "lab", "cluster": {
                "server": format!("https://127.0.0.1:{}", self.port),
                "certificate-authority": self.authority,
            }}],
        })
        .to_string()
    }
}
