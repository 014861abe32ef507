//! A server that is not the cluster. It gets none of the cluster's credentials.

use anyhow::{Context, bail};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{Method, Uri, header};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    api::{Api, Patience},
    connect::{Route, origin},
    resource::escape,
};
use crate::model::Fault;

const REDIRECTS: usize = 5;

pub struct Request {
    url: String,
    form: Option<String>,
    authorization: Option<String>,
    /// A kubeconfig cluster's fields for the CA.
    trust: Value,
}

impl Request {
    pub fn get(url: String) -> Self {
        Self { url, form: None, authorization: None, trust: json!({}) }
    }

    pub(super) fn post<'a>(url: String, form: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        Self { form: Some(form.map(|(name, value)| format!("{name}={}", escape(value))).join("&")), ..Self::get(url) }
    }

    /// It goes only to the server that it was given for, never on through a redirect.
    pub fn with_token(self, token: Option<String>) -> Self {
        Self { authorization: token.map(|token| format!("Bearer {token}")), ..self }
    }

    pub(super) fn with_client(self, id: &str, secret: &str) -> Self {
        let pair = STANDARD.encode(format!("{}:{}", escape(id), escape(secret)));
        Self { authorization: Some(format!("Basic {pair}")), ..self }
    }

    pub(super) fn trusting(self, trust: &Value) -> Self {
        Self { trust: trust.clone(), ..self }
    }

    /// Boxed, because logging in to a cluster can itself come through here.
    pub fn send<T: DeserializeOwned>(self) -> futures::future::BoxFuture<'static, anyhow::Result<T>> {
        Box::pin(async move {
            let mut url: Uri =
                self.url.parse().ok().filter(is_web).context("the URL must start with http:// or https://")?;
            let first = origin(&url);
            for _ in 0..=REDIRECTS {
                let answer = self.ask(&url, origin(&url) == first).await.map_err(cause)?;
                let location = answer
                    .headers
                    .get(header::LOCATION)
                    .filter(|_| answer.status.is_redirection() && self.form.is_none());
                let Some(location) = location.and_then(|location| location.to_str().ok()) else {
                    return match (&self.form, answer.status) {
                        // What an issuer says about a token may quote it.
                        (Some(_), status) => answer
                            .json()
                            .await
                            .ok()
                            .with_context(|| format!("{first} answered {status} and gave no new token")),
                        (None, _) => answer.accepted().await.map_err(cause)?.json().await.map_err(cause),
                    };
                };
                let next = if location.starts_with('/') { origin(&url) + location } else { location.to_owned() };
                let is_safe = |next: &Uri| {
                    is_web(next) && (next.scheme_str() == Some("https") || url.scheme_str() == Some("http"))
                };
                url =
                    next.parse().ok().filter(is_safe).with_context(|| {
                        format!("{} redirects to an address that is not safe to follow", origin(&url))
                    })?;
            }
            bail!("{first} redirects more than {REDIRECTS} times")
        })
    }

    async fn ask(&self, url: &Uri, with_token: bool) -> Result<super::api::Answer, Fault> {
        let mut request = http::Request::get(url.path_and_query().map_or("/", |path| path.as_str()));
        if let Some(authorization) = self.authorization.as_ref().filter(|_| with_token) {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        if self.form.is_some() {
            request = request.method(Method::POST).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        }
        let mut server = self.trust.clone();
        server["server"] = origin(url).into();
        let api = Api::new(Route::anonymous(server), origin(url).into(), None, false);
        api.exchange(request, self.form.clone().unwrap_or_default().into_bytes(), Patience::Long).await
    }
}

/// A fault's advice is about kubeconfigs, which does not apply here.
fn cause(fault: Fault) -> anyhow::Error {
    anyhow::anyhow!("{}", fault.message)
}

fn is_web(url: &Uri) -> bool {
    matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some()
}
