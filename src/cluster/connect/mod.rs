//! From flags and a kubeconfig to a way of reaching each context, wherever kubectl could.

mod credentials;
mod exec;
mod kubeconfig;
mod oidc;
mod stack;
mod transport;

use std::{env, fs, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail};
use itertools::Itertools;
use serde_json::{Value, json};

use credentials::login_fault;
pub use credentials::{Credentials, Session};
use kubeconfig::Kubeconfig;
pub use oidc::finish_logins;

use crate::{console::Console, model::Text, net::Url, source::Identity};

const IN_CLUSTER: &str = "in-cluster";
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub kubeconfig: Option<PathBuf>,
    pub impersonate: Option<String>,
    pub impersonate_groups: Vec<String>,
    /// Replaces the default waits for an answer.
    pub request_timeout: Option<Duration>,
    pub read_only: bool,
    pub console: Console,
}

/// The contexts that there are.
pub struct Contexts {
    kubeconfig: Kubeconfig,
    pub options: Options,
}

/// One context's settings, as the kubeconfig has them.
pub struct Route {
    context: Text,
    cluster: Value,
    user: Value,
    /// The user's name, and the files to read it from again.
    source: Option<(String, Vec<PathBuf>)>,
    options: Options,
}

impl Contexts {
    pub fn load(options: Options) -> anyhow::Result<Self> {
        let named = options.kubeconfig.clone().map(|path| vec![path]).or_else(kubeconfig::listed);
        let in_pod = named.is_none() && env::var_os("KUBERNETES_SERVICE_HOST").is_some_and(|host| !host.is_empty());
        let mut kubeconfig =
            Kubeconfig::read(named.unwrap_or_else(|| kubeconfig::default_path().into_iter().collect()))?;
        let paths = kubeconfig.paths.iter().map(|path| path.display()).join(", ");
        match (kubeconfig.found, kubeconfig.contexts.is_empty()) {
            (_, false) => {}
            // Only the absence of any kubeconfig means this pod's own cluster. A broken one never does.
            (false, _) if in_pod => kubeconfig = in_cluster()?,
            (false, _) => bail!(
                "no kubeconfig found (looked at {paths}). Set KUBECONFIG or pass --kubeconfig, or try a simulated cluster with --demo"
            ),
            (true, _) => bail!(
                "the kubeconfig has no contexts ({paths}). Log in to a cluster, or try a simulated one with --demo"
            ),
        }
        Ok(Self { kubeconfig, options })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.kubeconfig.contexts.keys()
    }

    pub fn current(&self) -> anyhow::Result<String> {
        let current = self.kubeconfig.current_context.clone();
        current.ok_or_else(|| {
            anyhow!("the kubeconfig has no current context. Choose one with --context: {}", self.names().join(", "))
        })
    }

    /// Fails only if there is no such context. Anything else wrong with it shows at its first request.
    pub fn route(&self, name: &str) -> anyhow::Result<(Identity, Arc<Credentials>)> {
        let (kubeconfig, options) = (&self.kubeconfig, &self.options);
        let context = kubeconfig.context(name)?;
        let mut cluster =
            context.cluster.as_ref().and_then(|name| kubeconfig.clusters.get(name)).cloned().unwrap_or(json!({}));
        let user_name = context.user.clone().unwrap_or_default();
        let user = kubeconfig.users.get(&user_name).map_or(json!({}), |(user, _)| user.clone());
        transport::add_scheme(&mut cluster, &user);

        let in_pod = kubeconfig.paths.is_empty();
        let namespace = context.namespace.as_deref().filter(|namespace| !namespace.is_empty()).map(Text::from);
        let server = match cluster["server"].as_str().map(Url::parse_api_server) {
            Some(Ok(url)) if !url.may_hide_password() => url.origin() + url.uri().path().trim_end_matches('/'),
            _ => format!("context {name}"),
        };
        let identity = Identity {
            context: name.into(),
            address: address(&server, name, &cluster),
            server: server.into(),
            home: namespace.clone().unwrap_or(Text::literal("default")),
            // A pod's own namespace is where it looks last, not where it looks first.
            namespace: namespace.filter(|_| !in_pod),
            kubectl_flags: options.kubectl_flags((!in_pod).then_some(name)),
            is_demo: false,
            read_only: options.read_only,
        };
        let source = (!in_pod).then(|| (user_name, kubeconfig.paths.clone()));
        let route = Route { context: name.into(), cluster, user, source, options: options.clone() };
        Ok((identity, Credentials::new(route)))
    }
}

#[cfg(test)]
impl Route {
    pub fn anonymous(cluster: Value) -> Arc<Credentials> {
        let (context, options) = Default::default();
        Credentials::new(Self { context, cluster, user: json!({}), source: None, options })
    }
}

impl Options {
    fn kubectl_flags(&self, context: Option<&str>) -> Vec<Text> {
        let kubeconfig = self.kubeconfig.iter().map(|path| format!("--kubeconfig={}", path.display()));
        let context = context.map(|context| format!("--context={context}"));
        let user = self.impersonate.iter().map(|user| format!("--as={user}"));
        let groups = self.impersonate_groups.iter().map(|group| format!("--as-group={group}"));
        kubeconfig.chain(context).chain(user).chain(groups).map(Text::from).collect()
    }
}

/// The service account that Kubernetes mounts into a pod, as a kubeconfig. It needs no DNS.
fn in_cluster() -> anyhow::Result<Kubeconfig> {
    let [host, port] = ["HOST", "PORT"]
        .map(|part| env::var(format!("KUBERNETES_SERVICE_{part}")).ok().filter(|value| !value.is_empty()));
    let (host, port) = host.zip(port).context("there is no kubeconfig, and KUBERNETES_SERVICE_PORT is not set")?;
    let host = if host.contains(':') { format!("[{}]", host.trim_matches(['[', ']'])) } else { host };
    let file = |name| format!("{SERVICE_ACCOUNT}/{name}");
    fs::metadata(file("token")).context(
        "there is no kubeconfig, and this pod has no service account token. Try a simulated cluster with --demo",
    )?;
    let (name, namespace) =
        (IN_CLUSTER.to_owned(), fs::read_to_string(file("namespace")).ok().map(|text| text.trim().to_owned()));
    Ok(Kubeconfig {
        current_context: Some(name.clone()),
        contexts: [(
            name.clone(),
            kubeconfig::Context { cluster: Some(name.clone()), user: Some(name.clone()), namespace },
        )]
        .into(),
        clusters: [(
            name.clone(),
            json!({"server": format!("https://{host}:{port}"), "certificate-authority": file("ca.crt")}),
        )]
        .into(),
        users: [(name, (json!({"tokenFile": file("token")}), PathBuf::new()))].into(),
        ..Kubeconfig::default()
    })
}

/// See [`ClusterId::address`](crate::source::ClusterId::address).
fn address(server: &str, context: &str, cluster: &Value) -> String {
    let mut digest = ring::digest::Context::new(&ring::digest::SHA256);
    digest.update(format!("{server}\n{context}\n").as_bytes());
    digest.update(transport::authority(cluster).unwrap_or_default().trim_ascii());
    digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
