//! The service account that Kubernetes mounts into a pod.

use std::{env, fs, path::PathBuf};

use anyhow::Context as _;
use serde_json::json;

use super::kubeconfig::{Context, Kubeconfig, User};

const NAME: &str = "in-cluster";
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub fn is_in_pod() -> bool {
    env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty())
}

/// The service account as a kubeconfig with one context. It needs no DNS.
pub fn kubeconfig() -> anyhow::Result<Kubeconfig> {
    let mut host = variable("KUBERNETES_SERVICE_HOST")?;
    let port = variable("KUBERNETES_SERVICE_PORT")?;
    let is_ipv6 = host.contains(':');
    if is_ipv6 {
        host = format!("[{}]", host.trim_matches(['[', ']']));
    }
    let file = |name| format!("{SERVICE_ACCOUNT}/{name}");
    fs::metadata(file("token")).context(
        "there is no kubeconfig, and this pod has no service account token. Try a simulated cluster with --demo",
    )?;

    let namespace = fs::read_to_string(file("namespace")).ok().map(|text| text.trim().to_owned());
    let context = Context { cluster: Some(NAME.into()), user: Some(NAME.into()), namespace };
    let cluster = json!({"server": format!("https://{host}:{port}"), "certificate-authority": file("ca.crt")});
    let user = User { settings: json!({"tokenFile": file("token")}), file: PathBuf::new() };
    Ok(Kubeconfig {
        current_context: Some(NAME.into()),
        contexts: [(NAME.into(), context)].into(),
        clusters: [(NAME.into(), cluster)].into(),
        users: [(NAME.into(), user)].into(),
        ..Kubeconfig::default()
    })
}

fn variable(name: &str) -> anyhow::Result<String> {
    let value = env::var(name).ok().filter(|value| !value.is_empty());
    value.with_context(|| format!("there is no kubeconfig, and {name} is not set"))
}
