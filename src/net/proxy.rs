//! Which proxy a request goes through, by Go's rules, so that it is the one that kubectl would use.

use std::env;

use anyhow::{anyhow, ensure};
use hyper_util::client::proxy::matcher::Matcher;
use itertools::Itertools;

use super::url::Url;

pub const UNKNOWN_SCHEME: &str = "its proxy is not an http, https or socks5 URL";

/// A proxy without a scheme is an HTTP one.
pub fn parse(text: &str) -> anyhow::Result<Url> {
    let text = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let proxy = Url::parse(&text).map_err(|error| anyhow!("its proxy {error}"))?;
    ensure!(matches!(proxy.scheme(), "http" | "https" | "socks5" | "socks5h"), UNKNOWN_SCHEME);
    Ok(proxy)
}

/// `HTTPS_PROXY` or `HTTP_PROXY`, by the server's scheme, unless the server is on loopback or in `NO_PROXY`.
pub fn from_environment(server: &Url) -> anyhow::Result<Option<Url>> {
    match variable(if server.uses_tls() { "HTTPS_PROXY" } else { "HTTP_PROXY" }) {
        Some(proxy) if !server.is_loopback() && !is_in_no_proxy(server) => parse(&proxy).map(Some),
        _ => Ok(None),
    }
}

fn is_in_no_proxy(server: &Url) -> bool {
    // Go also takes `host:port`, for that port alone. The matcher knows only hosts.
    let default_port = if server.uses_tls() { 443 } else { 80 };
    let port = format!(":{}", server.uri().port_u16().unwrap_or(default_port));
    let entries = variable("NO_PROXY").unwrap_or_default();
    let hosts = entries.split(',').map(str::trim).map(|entry| entry.strip_suffix(&port).unwrap_or(entry)).join(",");
    let matcher = Matcher::builder().all("http://proxy").no(hosts).build_lossy();
    matcher.intercept(server.uri()).is_none()
}

fn variable(name: &str) -> Option<String> {
    let read = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    read(name).or_else(|| read(&name.to_lowercase()))
}
