//! A server that is not the cluster. It gets none of the cluster's credentials, and nothing but GET.

use anyhow::{Context, bail};
use http::{Request, Uri, header};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    api::{Api, Patience},
    connect::{self, origin},
};
use crate::model::Fault;

const REDIRECTS: usize = 5;

/// Fetches JSON. A token goes only to the server that it was given for, never on through a redirect.
pub async fn fetch<T: DeserializeOwned>(url: &str, token: Option<&str>) -> anyhow::Result<T> {
    let mut url: Uri = url.parse().ok().filter(is_web).context("the URL must start with http:// or https://")?;
    let first = origin(&url);
    for _ in 0..=REDIRECTS {
        let mut request = Request::get(url.path_and_query().map_or("/", |path| path.as_str()));
        if let Some(token) = token.filter(|_| origin(&url) == first) {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let api = client(&url).await?;
        let answer = api.exchange(request, Vec::new(), Patience::Long).await.map_err(cause)?;
        let location = answer.headers.get(header::LOCATION).filter(|_| answer.status.is_redirection());
        let Some(location) = location.and_then(|location| location.to_str().ok()) else {
            return answer.accepted().await.map_err(cause)?.json().await.map_err(cause);
        };
        let next = if location.starts_with('/') { origin(&url) + location } else { location.to_owned() };
        let is_safe =
            |next: &Uri| is_web(next) && (next.scheme_str() == Some("https") || url.scheme_str() == Some("http"));
        url = next
            .parse()
            .ok()
            .filter(is_safe)
            .with_context(|| format!("{} redirects to an address that is not safe to follow", origin(&url)))?;
    }
    bail!("{first} redirects more than {REDIRECTS} times")
}

/// A fault's advice is about kubeconfigs, which does not apply here.
fn cause(fault: Fault) -> anyhow::Error {
    anyhow::anyhow!("{}", fault.message)
}

fn is_web(url: &Uri) -> bool {
    matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some()
}

/// Going by way of a kubeconfig gives the same proxy settings as for a cluster.
async fn client(url: &Uri) -> anyhow::Result<Api> {
    let kubeconfig: Kubeconfig = serde_json::from_value(json!({
        "current-context": "web",
        "contexts": [{"name": "web", "context": {"cluster": "web"}}],
        "clusters": [{"name": "web", "cluster": {"server": origin(url)}}],
    }))?;
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    config.proxy_url.take_if(|_| connect::is_loopback(url));
    connect::tune(&mut config, None);
    Api::new(config, origin(url).into(), None, true).map_err(cause)
}
