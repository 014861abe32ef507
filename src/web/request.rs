//! The two kinds of request, and the rules for where their secrets may go.

use anyhow::{Context, anyhow, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;

use super::client::Client;
use crate::net::Url;

const MAX_REDIRECTS: usize = 5;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A GET of JSON.
pub struct Request {
    url: String,
    token: Option<String>,
}

/// An OAuth client's id and secret, for the `Authorization` header.
pub struct BasicAuth<'a> {
    pub id: &'a str,
    pub secret: &'a str,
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
        Self { url, token: None }
    }

    pub fn with_token(self, token: Option<String>) -> Self {
        Self { token, ..self }
    }

    pub async fn send<T: DeserializeOwned>(self) -> anyhow::Result<T> {
        self.send_with(&Client::shared()?).await
    }

    pub async fn send_with<T: DeserializeOwned>(self, client: &Client) -> anyhow::Result<T> {
        let mut url = parse(&self.url)?;
        if self.token.is_some() {
            require_privacy(&url)?;
        }
        let first_origin = url.origin();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = client.0.get(url.uri().to_string());
            if let Some(token) = &self.token
                && url.origin() == first_origin
            {
                request = request.bearer_auth(token);
            }
            let response = client.execute(&url, request).await?;
            match response.redirect_location() {
                Some(location) => url = redirect_target(&url, location)?,
                None => return response.success(self.token.as_deref()).await,
            }
        }
        bail!("{first_origin} redirects more than {MAX_REDIRECTS} times")
    }
}

/// Posts a form of secrets to an OAuth token endpoint.
///
/// It follows no redirect, and shows nothing of a refusal, since what an issuer says about a token may quote it.
pub async fn post_token_form<T: DeserializeOwned>(
    client: &Client,
    url: &str,
    form: &[(&str, &str)],
    auth: Option<BasicAuth<'_>>,
) -> anyhow::Result<T> {
    let url = parse(url)?;
    require_privacy(&url)?;
    let mut request = client.0.post(url.uri().to_string()).form(form);
    if let Some(BasicAuth { id, secret }) = auth {
        // OAuth, unlike plain HTTP, escapes both parts.
        request = request.basic_auth(utf8_percent_encode(id, RESERVED), Some(utf8_percent_encode(secret, RESERVED)));
    }
    let response = client.execute(&url, request).await?;
    let status = response.status();
    response.json().await.ok().with_context(|| format!("{} answered {status} and gave no new token", url.origin()))
}

/// A URL is read here before reqwest sees it, which would take a password in it for a login.
fn parse(url: &str) -> anyhow::Result<Url> {
    Url::parse_web(url).map_err(|error| anyhow!("the URL {error}"))
}

/// Where a `Location` header leads, unless that is away from TLS.
pub(super) fn redirect_target(from: &Url, location: &str) -> anyhow::Result<Url> {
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
