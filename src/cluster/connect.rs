//! From flags and a kubeconfig to a client's configuration.

use std::{env, io, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow, bail};
use itertools::Itertools;
use kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::{model::Text, source::Identity};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub impersonate: Option<String>,
    pub impersonate_groups: Vec<String>,
    /// Replaces the default waits for an answer.
    pub request_timeout: Option<Duration>,
    pub read_only: bool,
}

impl Options {
    fn kubectl_flags(&self, context: Option<&String>) -> Vec<Text> {
        let kubeconfig = self.kubeconfig.iter().map(|path| format!("--kubeconfig={}", path.display()));
        let context = context.map(|context| format!("--context={context}"));
        let user = self.impersonate.iter().map(|user| format!("--as={user}"));
        let groups = self.impersonate_groups.iter().map(|group| format!("--as-group={group}"));
        kubeconfig.chain(context).chain(user).chain(groups).map(Text::from).collect()
    }
}

/// See [`ClusterId::address`](crate::source::ClusterId::address).
pub fn address(config: &Config, identity: &Identity) -> String {
    let mut digest = ring::digest::Context::new(&ring::digest::SHA256);
    digest.update(format!("{}\n{}\n", identity.server, identity.context).as_bytes());
    config.root_cert.iter().flatten().for_each(|certificate| digest.update(certificate));
    digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub async fn configure(options: &Options) -> anyhow::Result<(Config, Identity)> {
    let paths = options.kubeconfig.clone().map_or_else(default_paths, |path| vec![path]);
    let kubeconfig = read_all(&paths)?;
    let named_context = kubeconfig.is_some();
    let (mut config, context, namespace) = match kubeconfig {
        Some(kubeconfig) => from_kubeconfig(kubeconfig, options).await?,
        None if options.kubeconfig.is_none()
            && options.context.is_none()
            && env::var_os("KUBERNETES_SERVICE_HOST").is_some() =>
        {
            let config = Config::incluster().context("cannot use this pod's service account")?;
            (config, "in-cluster".to_owned(), None)
        }
        None => bail!(
            "no kubeconfig found (looked at {}). Set KUBECONFIG or pass --kubeconfig, or try a simulated cluster with --demo",
            paths.iter().map(|path| path.display()).join(", ")
        ),
    };

    if options.impersonate.is_some() {
        config.auth_info.impersonate.clone_from(&options.impersonate);
    }
    if !options.impersonate_groups.is_empty() {
        config.auth_info.impersonate_groups = Some(options.impersonate_groups.clone());
    }
    tune(&mut config, options.request_timeout);
    let server = origin(&config.cluster_url) + config.cluster_url.path().trim_end_matches('/');
    let kubectl_flags = options.kubectl_flags(named_context.then_some(&context));
    let identity = Identity {
        context: context.into(),
        server: server.into(),
        namespace,
        kubectl_flags,
        is_demo: false,
        read_only: options.read_only,
    };
    Ok((config, identity))
}

pub fn tune(config: &mut Config, request_timeout: Option<Duration>) {
    config.connect_timeout =
        Some(request_timeout.map_or(CONNECT_TIMEOUT, |timeout| timeout.min(Duration::from_secs(30))));
    // kube would retry in silence for minutes, writes included.
    config.default_retry = false;
    config.headers.push((
        http::header::USER_AGENT,
        http::HeaderValue::from_static(concat!("scaletop/", env!("CARGO_PKG_VERSION"))),
    ));
    // Compressing a large list costs the server more time than sending it over loopback does.
    config.disable_compression |= is_loopback(&config.cluster_url);
}

pub fn is_loopback(url: &http::Uri) -> bool {
    let host = url.host().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

/// Scheme, host and port, without any user name or password.
pub fn origin(url: &http::Uri) -> String {
    let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
    format!("{}://{host}", url.scheme_str().unwrap_or("https"))
}

fn default_paths() -> Vec<PathBuf> {
    match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect(),
        None => env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
    }
}

/// Merges the files as kubectl does. `None` means that they define no context.
fn read_all(paths: &[PathBuf]) -> anyhow::Result<Option<Kubeconfig>> {
    let mut merged = Kubeconfig::default();
    for path in paths {
        let file = match Kubeconfig::read_from(path) {
            Ok(file) => file,
            Err(KubeconfigError::ReadConfig(error, _)) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(KubeconfigError::ReadConfig(error, _)) => bail!("cannot read kubeconfig {}: {error}", path.display()),
            // The parser's own message quotes the file, which holds credentials.
            Err(KubeconfigError::Parse(error)) => {
                let place = error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()));
                bail!("kubeconfig {} is not valid{}", path.display(), place.unwrap_or_default())
            }
            Err(error) => bail!("kubeconfig {}: {error}", path.display()),
        };
        let current_context = file.current_context.filter(|name| !name.is_empty());
        merged = merged.merge(Kubeconfig { current_context, kind: None, api_version: None, ..file })?;
    }
    Ok((!merged.contexts.is_empty()).then_some(merged))
}

async fn from_kubeconfig(kubeconfig: Kubeconfig, options: &Options) -> anyhow::Result<(Config, String, Option<Text>)> {
    let known = || kubeconfig.contexts.iter().map(|context| &context.name).join(", ");
    let name = options.context.clone().or_else(|| kubeconfig.current_context.clone());
    let name =
        name.ok_or_else(|| anyhow!("the kubeconfig has no current context. Choose one with --context: {}", known()))?;
    let context = kubeconfig.contexts.iter().find(|context| context.name == name);
    let context = context.ok_or_else(|| anyhow!("the kubeconfig has no context \"{name}\". It has: {}", known()))?;
    let namespace = context.context.as_ref().and_then(|context| context.namespace.as_deref());
    let namespace = namespace.filter(|namespace| !namespace.is_empty()).map(Text::from);

    let choice = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
    let config = Config::from_custom_kubeconfig(kubeconfig, &choice).await;
    Ok((config.map_err(|error| anyhow!("cannot use context \"{name}\": {error}"))?, name, namespace))
}
