//! The layers of a client, from the socket up.
//!
//! kube's ready-made stack leaves Nagle's algorithm on, which delays the first request on every
//! connection by 40 ms. It also sends a SOCKS proxy no password.

use std::fmt::Display;

use anyhow::{anyhow, bail};
use http::Uri;
use hyper_timeout::TimeoutConnector;
use hyper_util::{
    client::{
        legacy::{
            Client,
            connect::{
                Connection, HttpConnector,
                proxy::{SocksV5, Tunnel},
            },
        },
        proxy::matcher::Intercept,
    },
    rt::{TokioExecutor, TokioTimer},
};
use kube::{Config, client::ConfigExt};
use tower::{BoxError, Service, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use super::tls;

pub const UNKNOWN_PROXY: &str = "its proxy is not an http, https or socks5 URL";

pub fn client(config: &Config, proxy: Option<Intercept>) -> anyhow::Result<kube::Client> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    match proxy.as_ref().map(|proxy| (proxy, proxy.uri().scheme_str())) {
        None => over(tcp, config),
        Some((proxy, Some("socks5" | "socks5h"))) => {
            let socks = SocksV5::new(proxy.uri().clone(), tcp);
            match proxy.raw_auth() {
                Some((user, password)) => over(socks.with_auth(user.into(), password.into()), config),
                None => over(socks, config),
            }
        }
        Some((proxy, Some("http" | "https"))) => {
            let tunnel = Tunnel::new(proxy.uri().clone(), tls::over(tcp, config)?);
            over(proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth), config)
        }
        Some(_) => bail!(UNKNOWN_PROXY),
    }
}

/// Each of kube's errors already quotes its cause.
pub fn own_words(error: impl Display) -> anyhow::Error {
    anyhow!("{error}")
}

fn over<C>(connector: C, config: &Config) -> anyhow::Result<kube::Client>
where
    C: Service<Uri> + Clone + Send + Sync + 'static,
    C::Response: hyper::rt::Read + hyper::rt::Write + Connection + Send + Unpin + 'static,
    C::Future: Send + 'static,
    C::Error: std::error::Error + Send + Sync + 'static,
{
    let mut connector = TimeoutConnector::new(tls::over(connector, config)?);
    connector.set_connect_timeout(config.connect_timeout);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer().map_err(own_words)?)
        .layer(config.extra_headers_layer().map_err(own_words)?)
        .map_err(BoxError::from)
        .service(Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector));
    Ok(kube::Client::new(service, ""))
}
