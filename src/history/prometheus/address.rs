//! Where a Prometheus is.

use anyhow::{Context, anyhow, ensure};

use crate::{model::Scope, net::Url};

const SERVICE_FORM: &str = "a Prometheus service is given as service/NAMESPACE/NAME:PORT";

#[derive(Clone)]
pub enum Address {
    Url {
        base: String,
        token: Option<String>,
    },
    /// A path on the API server.
    Proxy(String),
}

impl Address {
    pub fn parse(address: &str, token: Option<String>) -> anyhow::Result<Self> {
        let address = address.trim().trim_end_matches('/');
        match address.strip_prefix("service/").or_else(|| address.strip_prefix("svc/")) {
            Some(service) => Self::of_service(service),
            None => Self::of_url(address, token),
        }
    }

    fn of_service(service: &str) -> anyhow::Result<Self> {
        let (namespace, rest) = service.split_once('/').context(SERVICE_FORM)?;
        let (name, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        // Anything else could lead to another path of the API server.
        let is_plain = rest.chars().all(|c| c.is_ascii_alphanumeric() || "-_:/".contains(c));
        ensure!(!name.is_empty() && is_plain, SERVICE_FORM);
        let namespace = Scope::parse_namespace(namespace).map_err(anyhow::Error::msg)?;
        Ok(Self::Proxy(format!("/api/v1/namespaces/{namespace}/services/{name}/proxy{path}")))
    }

    fn of_url(url: &str, token: Option<String>) -> anyhow::Result<Self> {
        ensure!(
            url.contains("://"),
            "Prometheus is given as an http:// or https:// URL, or as service/NAMESPACE/NAME:PORT"
        );
        Url::parse_web(url).map_err(|error| anyhow!("the Prometheus URL {error}"))?;
        ensure!(!url.contains(['?', '#']), "the Prometheus URL cannot have a ? or a #");
        Ok(Self::Url { base: url.to_owned(), token })
    }
}
