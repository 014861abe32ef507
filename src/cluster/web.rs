//! A server that is not the cluster. It gets none of the cluster's credentials.
//!
//! A secret that is meant for it travels only over TLS or within this machine, and only to the server
//! that it was given for, never on through a redirect.

use anyhow::{Context, anyhow, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use futures::future::BoxFuture;
use http::{Method, header};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use super::connect::Url;
use super::{
    api::{Answer, Api, Timeout},
    connect::Route,
    resource::escape,
};
use crate::{model::Fault, redact};

const REDIRECTS: usize = 5;

pub struct Request {
    url: String,
    form: Option<String>,
    authorization: Option<Authorization>,
    /// A kubeconfig cluster's fields for the CA.
    trust: Value,
}

struct Authorization {
    scheme: &'static str,
    secret: String,
}

/// Fails if a secret that is sent there could be read on the way.
pub fn require_privacy(url: &Url) -> anyhow::Result<()> {
    ensure!(
        url.uses_tls() || url.is_loopback(),
        "a token is not sent to {} over plain HTTP. Use https://, or a port-forward to localhost",
        url.origin()
    );
    Ok(())
}

impl Request {
    pub fn get(url: String) -> Self {
        Self { url, form: None, authorization: None, trust: json!({}) }
    }

    pub(super) fn post<'a>(url: String, form: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        Self { form: Some(form.map(|(name, value)| format!("{name}={}", escape(value))).join("&")), ..Self::get(url) }
    }

    pub fn with_token(self, token: Option<String>) -> Self {
        Self { authorization: token.map(|secret| Authorization { scheme: "Bearer", secret }), ..self }
    }

    pub(super) fn with_client(self, id: &str, secret: &str) -> Self {
        let secret = STANDARD.encode(format!("{}:{}", escape(id), escape(secret)));
        Self { authorization: Some(Authorization { scheme: "Basic", secret }), ..self }
    }

    pub(super) fn trusting(self, trust: &Value) -> Self {
        Self { trust: trust.clone(), ..self }
    }

    /// Boxed, because logging in to a cluster can itself come through here.
    pub fn send<T: DeserializeOwned>(self) -> BoxFuture<'static, anyhow::Result<T>> {
        Box::pin(async move {
            let url = Url::parse_web(&self.url).map_err(|error| anyhow!("the URL {error}"))?;
            if self.authorization.is_some() || self.form.is_some() {
                require_privacy(&url)?;
            }
            if self.form.is_some() {
                return self.submit(&url).await;
            }
            let answer = self.follow_redirects(url).await?;
            let answer = answer.accepted().await.map_err(|fault| self.describe(fault))?;
            answer.json().await.map_err(|fault| self.describe(fault))
        })
    }

    /// Follows no redirect, and shows nothing of a refusal, since what an issuer says about a token may quote it.
    async fn submit<T: DeserializeOwned>(&self, url: &Url) -> anyhow::Result<T> {
        let answer = self.ask(url, self.authorization.as_ref()).await?;
        let status = answer.status;
        answer.json().await.ok().with_context(|| format!("{} answered {status} and gave no new token", url.origin()))
    }

    async fn follow_redirects(&self, mut url: Url) -> anyhow::Result<Answer> {
        let first = url.origin();
        for _ in 0..=REDIRECTS {
            let authorization = if url.origin() == first { self.authorization.as_ref() } else { None };
            let answer = self.ask(&url, authorization).await?;
            match answer.headers.get(header::LOCATION).and_then(|location| location.to_str().ok()) {
                Some(location) if answer.status.is_redirection() => url = redirect(&url, location)?,
                _ => return Ok(answer),
            }
        }
        bail!("{first} redirects more than {REDIRECTS} times")
    }

    async fn ask(&self, url: &Url, authorization: Option<&Authorization>) -> anyhow::Result<Answer> {
        let mut request = http::Request::get(url.uri().path_and_query().map_or("/", |path| path.as_str()));
        if let Some(Authorization { scheme, secret }) = authorization {
            request = request.header(header::AUTHORIZATION, format!("{scheme} {secret}"));
        }
        if self.form.is_some() {
            request = request.method(Method::POST).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        }
        let mut server = self.trust.clone();
        server["server"] = url.origin().into();
        let api = Api::new(Route::anonymous(server), url.origin().into(), None, false);
        let body = self.form.clone().unwrap_or_default().into_bytes();
        api.exchange(request, body, Timeout::Long).await.map_err(|fault| self.describe(fault))
    }

    /// Leaves out the fault's advice, which is about kubeconfigs.
    fn describe(&self, fault: Fault) -> anyhow::Error {
        let secret = self.authorization.as_ref().map_or("", |authorization| &authorization.secret);
        anyhow!("{}", redact::secret(&fault.message, secret))
    }
}

/// Where a `Location` header leads, unless that is away from TLS.
fn redirect(from: &Url, location: &str) -> anyhow::Result<Url> {
    let absolute = if location.starts_with("//") {
        format!("{}:{location}", from.scheme())
    } else if location.starts_with('/') {
        format!("{}{location}", from.origin())
    } else {
        location.to_owned()
    };
    match Url::parse_web(&absolute) {
        Ok(to) if to.uses_tls() || !from.uses_tls() => Ok(to),
        _ => bail!("{} redirects to an address that is not safe to follow", from.origin()),
    }
}
