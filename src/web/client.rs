//! reqwest, set up with the same TLS and proxy rules as the cluster's client.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use anyhow::{Context, anyhow};
use http::{HeaderMap, HeaderValue, header};
use reqwest::{ClientBuilder, Proxy, redirect::Policy};
use rustls::{
    ClientConfig,
    pki_types::{CertificateDer, pem::PemObject},
};

use super::response::{Response, request_fault};
use crate::{
    log,
    net::{
        CaVerifier, USER_AGENT, Url, install_crypto_provider,
        limits::{CONNECT_TIMEOUT, LONG_TIMEOUT},
        proxy,
    },
};

#[derive(Clone)]
pub struct Client(pub(super) reqwest::Client);

impl Client {
    /// Trusts the system's certificate authorities. Reading those takes milliseconds, so it is done once.
    pub fn shared() -> anyhow::Result<Self> {
        static SHARED: OnceLock<Client> = OnceLock::new();
        if let Some(client) = SHARED.get() {
            return Ok(client.clone());
        }
        install_crypto_provider();
        let client = builder().build().context("cannot read the system's certificate authorities")?;
        Ok(SHARED.get_or_init(|| Self(client)).clone())
    }

    /// Trusts only the certificate authorities in `pem`.
    pub fn trusting(pem: &[u8]) -> anyhow::Result<Self> {
        let certificates = CertificateDer::pem_slice_iter(pem).map(|certificate| certificate.map(|der| der.to_vec()));
        // The parser's error lists the bytes of the faulty line, and a key is sometimes pasted here by mistake.
        let certificates: Vec<_> =
            certificates.collect::<Result<_, _>>().ok().context("its certificate-authority is not valid PEM")?;
        let tls = ClientConfig::builder_with_provider(install_crypto_provider())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(CaVerifier::new(&certificates)?))
            .with_no_client_auth();
        Ok(Self(builder().tls_backend_preconfigured(tls).build()?))
    }

    /// Sends one request to `url`, and logs it.
    pub(super) async fn execute(&self, url: &Url, request: reqwest::RequestBuilder) -> anyhow::Result<Response> {
        // reqwest cannot be told that the proxy's setting is wrong, and would go round the proxy. So fail here.
        let server = match proxy::from_environment(url).with_context(|| format!("cannot ask {}", url.origin()))? {
            Some(proxy) => {
                proxy_for_reqwest(&proxy).context("its proxy is not a URL")?;
                format!("{} through {}", url.origin(), proxy.origin())
            }
            None => url.origin(),
        };
        let request = request.build().map_err(|error| anyhow::Error::from(error.without_url()))?;
        let method = request.method().clone();
        let began = Instant::now();
        let sent = self.0.execute(request).await.map_err(|error| request_fault(&server, error));
        // A query may hold a key or a signature, so only the path is logged.
        let outcome = sent.as_ref().map(reqwest::Response::status);
        log::request(&method, url.uri().path(), &server, outcome, began.elapsed());
        match sent {
            Ok(response) => Ok(Response::new(response, server)),
            // The fault's advice is left out, since it is about kubeconfigs.
            Err(fault) => Err(anyhow!("{}", fault.message)),
        }
    }
}

fn builder() -> ClientBuilder {
    reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .default_headers(HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static("application/json"))]))
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(LONG_TIMEOUT)
        // Requests are rare, and a connection that died while it was idle would cost a whole timeout.
        .pool_max_idle_per_host(0)
        // `Request` follows redirects itself, so that each step is checked and logged like a first request.
        .redirect(Policy::none())
        .proxy(Proxy::custom(|url| {
            let url = Url::parse_web(&url.origin().ascii_serialization()).ok()?;
            proxy_for_reqwest(&proxy::from_environment(&url).ok()??)
        }))
}

fn proxy_for_reqwest(proxy: &Url) -> Option<reqwest::Url> {
    let mut url = reqwest::Url::parse(&proxy.origin_with_login()).ok()?;
    // Go lets a SOCKS proxy look up the server's name under either scheme, and reqwest only under `socks5h`.
    if url.scheme() == "socks5" {
        url.set_scheme("socks5h").ok()?;
    }
    Some(url)
}
