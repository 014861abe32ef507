//! A kubeconfig's cluster and a finished credential, made into a client.

use std::{env, fs, time::Duration};

use anyhow::{Context, anyhow};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderValue, Uri, header};
use hyper_util::client::proxy::matcher::Matcher;
use itertools::Itertools;
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use super::stack;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const USER_AGENT: &str = concat!("scaletop/", env!("CARGO_PKG_VERSION"));

/// `user` has no plugin, provider or token file left in it: `credentials` has dealt with those.
pub async fn client(cluster: &Value, user: &Value, request_timeout: Option<Duration>) -> anyhow::Result<kube::Client> {
    let url: Uri = cluster["server"]
        .as_str()
        .context("it names no cluster with a server")?
        .parse()
        .context("its server is not a URL")?;
    let kubeconfig = json!({
        "current-context": "one",
        "contexts": [{"name": "one", "context": {"cluster": "one", "user": "one"}}],
        "clusters": [{"name": "one", "cluster": cluster}],
        "users": [{"name": "one", "user": user}],
    });
    // The decoder's message could quote a credential.
    let kubeconfig: Kubeconfig =
        serde_json::from_value(kubeconfig).map_err(|_| anyhow!("a field of its cluster or user has the wrong type"))?;
    let mut config =
        Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.map_err(stack::own_words)?;
    config.connect_timeout =
        Some(request_timeout.map_or(CONNECT_TIMEOUT, |timeout| timeout.min(Duration::from_secs(30))));
    config.headers.push((header::USER_AGENT, HeaderValue::from_static(USER_AGENT)));
    if config.accept_invalid_certs {
        // Or kube would spend milliseconds reading the system's authorities, to no end.
        config.root_cert = Some(Vec::new());
    }
    // Compressing a large list costs the server more time than sending it over loopback does.
    config.disable_compression |= is_loopback(&url);
    let through = |proxy| Matcher::builder().all(proxy).build_lossy().intercept(&url).context(stack::UNKNOWN_PROXY);
    stack::client(&config, proxy(cluster, &url).map(through).transpose()?)
}

/// The proxy that requests go through, without its password.
pub fn proxy_origin(cluster: &Value) -> Option<String> {
    Some(origin(&proxy(cluster, &cluster["server"].as_str()?.parse().ok()?)?.parse().ok()?))
}

/// Go's rules: `proxy-url` always applies; the environment goes by scheme, and never to loopback.
fn proxy(cluster: &Value, url: &Uri) -> Option<String> {
    let variable = |name: &str| {
        [name.to_owned(), name.to_lowercase()]
            .iter()
            .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
    };
    let from_environment = || {
        // Go also takes `host:port`, for that port alone.
        let port = format!(":{}", url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 }));
        let hosts = variable("NO_PROXY").unwrap_or_default();
        let hosts = hosts.split(',').map(str::trim).map(|host| host.strip_suffix(&port).unwrap_or(host)).join(",");
        let exempt = Matcher::builder().all("http://proxy").no(hosts).build_lossy().intercept(url).is_none();
        variable(if url.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" })
            .filter(|_| !exempt && !is_loopback(url))
    };
    let proxy = cluster["proxy-url"].as_str().map(str::to_owned).or_else(from_environment)?;
    Some(if proxy.contains("://") { proxy } else { format!("http://{proxy}") })
}

/// Takes a bare host to mean TLS if anything about TLS is set.
pub fn add_scheme(cluster: &mut Value, user: &Value) {
    let has = |entry: &Value, prefix: &str| {
        entry.as_object().is_some_and(|fields| fields.keys().any(|name| name.starts_with(prefix)))
    };
    let tls = has(cluster, "certificate-authority")
        || has(user, "client-certificate")
        || cluster["insecure-skip-tls-verify"] == true;
    if let Some(Value::String(server)) =
        cluster.get_mut("server").filter(|server| server.as_str().is_some_and(|url| !url.contains("://")))
    {
        server.insert_str(0, if tls { "https://" } else { "http://" });
    }
}

/// The cluster's CA, as PEM.
pub fn authority(cluster: &Value) -> Option<Vec<u8>> {
    let inline = cluster["certificate-authority-data"]
        .as_str()
        .and_then(|data| STANDARD.decode(data.split_whitespace().collect::<String>()).ok());
    inline.or_else(|| fs::read(cluster["certificate-authority"].as_str()?).ok())
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

/// Scheme, host and port, without any user name or password.
pub fn origin(url: &Uri) -> String {
    let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
    format!("{}://{host}", url.scheme_str().unwrap_or("https"))
}
