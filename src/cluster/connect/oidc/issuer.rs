//! Trades a refresh token for new tokens.

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::setting;
use crate::cluster::web::{Request, Url};

#[derive(Deserialize)]
struct Discovery {
    token_endpoint: String,
}

#[derive(Deserialize)]
pub struct Tokens {
    pub id_token: String,
    /// `None` where the old one goes on working.
    pub refresh_token: Option<String>,
}

pub async fn exchange(settings: &Value, refresh_token: &str) -> anyhow::Result<Tokens> {
    let trust = json!({
        "certificate-authority": setting(settings, "idp-certificate-authority"),
        "certificate-authority-data": setting(settings, "idp-certificate-authority-data"),
    });
    let issuer = setting(settings, "idp-issuer-url").context("the kubeconfig names no issuer")?.trim_end_matches('/');
    // Discovery carries no secret, but whoever can change its answer chooses where the secrets go.
    require_tls("the issuer", issuer)?;
    let discovery = Request::get(format!("{issuer}/.well-known/openid-configuration")).trusting(&trust);
    let Discovery { token_endpoint } = discovery.send().await?;
    require_tls("the issuer's token endpoint", &token_endpoint)?;

    let client_id = setting(settings, "client-id");
    let client_secret = setting(settings, "client-secret");
    let request = |secret_in_form: Option<&str>| {
        let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
        form.extend(client_id.map(|id| ("client_id", id)));
        form.extend(secret_in_form.map(|secret| ("client_secret", secret)));
        Request::post(token_endpoint.clone(), form.into_iter()).trusting(&trust)
    };
    // Issuers differ in where they take the secret. Like kubectl, try the header and then the form.
    let by_header = match client_id.zip(client_secret) {
        Some((id, secret)) => request(None).with_client(id, secret).send().await.ok(),
        None => None,
    };
    let tokens: Tokens = match by_header {
        Some(tokens) => tokens,
        None => request(client_secret).send().await?,
    };
    ensure!(
        is_token(&tokens.id_token) && tokens.refresh_token.as_deref().is_none_or(is_token),
        "the issuer's tokens have characters that tokens do not have"
    );
    Ok(tokens)
}

fn require_tls(what: &str, url: &str) -> anyhow::Result<()> {
    let url = Url::parse_web(url).map_err(|error| anyhow!("the URL of {what} {error}"))?;
    ensure!(url.uses_tls(), "{what}, {}, does not use TLS, so the refresh token was not sent", url.origin());
    Ok(())
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"'\\".contains(&byte))
}
