//! Trades a refresh token for new tokens.

use std::{fs, path::Path};

use anyhow::{Context, anyhow, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Deserialize;
use serde_json::Value;

use super::settings::setting;
use crate::{net::Url, redact, web};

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
    let issuer = setting(settings, "idp-issuer-url").context("the kubeconfig names no issuer")?.trim_end_matches('/');
    // Discovery carries no secret, but whoever can change its answer chooses where the secrets go.
    require_tls("the issuer", issuer)?;
    let client = client_for(settings)?;
    let discovery = web::Request::get(format!("{issuer}/.well-known/openid-configuration"));
    let Discovery { token_endpoint } = discovery.send_with(&client).await?;
    require_tls("the issuer's token endpoint", &token_endpoint)?;

    let tokens = request_tokens(&client, &token_endpoint, settings, refresh_token).await?;
    ensure!(
        is_token(&tokens.id_token) && tokens.refresh_token.as_deref().is_none_or(is_token),
        "the issuer's tokens have characters that tokens do not have"
    );
    Ok(tokens)
}

fn client_for(settings: &Value) -> anyhow::Result<web::Client> {
    let pem = if let Some(data) = setting(settings, "idp-certificate-authority-data") {
        let data: String = data.split_whitespace().collect();
        STANDARD.decode(data).ok().context("its idp-certificate-authority-data is not base64")?
    } else if let Some(path) = setting(settings, "idp-certificate-authority") {
        let shown = || redact::secret_file(Path::new(path));
        fs::read(path).with_context(|| format!("cannot read its idp-certificate-authority file {}", shown()))?
    } else {
        return web::Client::shared();
    };
    web::Client::trusting(&pem)
}

/// Issuers differ in where they take the client's secret. Like kubectl, this tries the header and then the form.
async fn request_tokens(
    client: &web::Client,
    endpoint: &str,
    settings: &Value,
    refresh_token: &str,
) -> anyhow::Result<Tokens> {
    let client_id = setting(settings, "client-id");
    let client_secret = setting(settings, "client-secret");
    let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
    if let Some(id) = client_id {
        form.push(("client_id", id));
    }
    if let (Some(id), Some(secret)) = (client_id, client_secret)
        && let Ok(tokens) = web::post_token_form(client, endpoint, &form, Some(web::BasicAuth { id, secret })).await
    {
        return Ok(tokens);
    }
    if let Some(secret) = client_secret {
        form.push(("client_secret", secret));
    }
    web::post_token_form(client, endpoint, &form, None).await
}

fn require_tls(what: &str, url: &str) -> anyhow::Result<()> {
    let url = Url::parse_web(url).map_err(|error| anyhow!("the URL of {what} {error}"))?;
    ensure!(url.uses_tls(), "{what}, {}, does not use TLS, so the refresh token was not sent", url.origin());
    Ok(())
}

fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"'\\".contains(&byte))
}
