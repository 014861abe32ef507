//! The kubeconfig's own `oidc` provider.
//!
//! An issuer may accept each refresh token only once. So a token is spent only if its successor can
//! be saved for kubectl, and the file is changed in those two values and nowhere else.

mod issuer;
mod rewrite;
mod save;

use std::{pin::pin, time::Duration};

use anyhow::Context;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use chrono::{TimeDelta, Utc};
use serde_json::Value;
use tokio::{
    sync::{Notify, RwLock},
    time::timeout,
};

use super::{Kubeconfig, Route, login_fault};
use crate::model::{Fault, Time};
use save::{Draft, Lock};

const ID_TOKEN: &str = "id-token";
const REFRESH_TOKEN: &str = "refresh-token";
const EARLY: TimeDelta = TimeDelta::seconds(10);
const WAIT_AT_EXIT: Duration = Duration::from_secs(2);

/// Held for reading by each refresh that is under way.
static REFRESHING: RwLock<()> = RwLock::const_new(());
static GIVE_UP: Notify = Notify::const_new();

/// Call before the process ends. A refresh that was cut off would lose its new token, and leave a
/// lock that stops kubectl from writing the kubeconfig.
pub async fn finish_logins() {
    let mut finished = pin!(REFRESHING.write());
    let no_more = match timeout(WAIT_AT_EXIT, &mut finished).await {
        Ok(guard) => guard,
        Err(_) => {
            GIVE_UP.notify_waiters();
            finished.await
        }
    };
    std::mem::forget(no_more);
}

/// Puts an ID token into `user`, and returns when it expires.
pub async fn log_in(user: &mut Value, route: &Route, rejected: bool) -> Result<Option<Time>, Fault> {
    let provider = &user["auth-provider"];
    if provider["name"] != "oidc" {
        return Err(login_fault(format!(
            "the auth provider {} is no longer supported, by kubectl either; use its login plugin",
            provider["name"]
        )));
    }
    let settings = &provider["config"];
    let token = match usable(settings) {
        Some(token) => token,
        // With nothing to refresh it with, the server has the last word on it.
        None if settings[REFRESH_TOKEN].is_null() && !rejected => {
            settings[ID_TOKEN].as_str().ok_or_else(|| login_fault("the kubeconfig has no OIDC token"))?.to_owned()
        }
        None => {
            let (give_up, _under_way) = (GIVE_UP.notified(), REFRESHING.read().await);
            let refreshed = tokio::select! {
                refreshed = refresh(route) => refreshed,
                () = give_up => Err(anyhow::anyhow!("it was interrupted")),
            };
            refreshed.map_err(|error| login_fault(format!("cannot refresh the OIDC token: {error:#}")))?
        }
    };
    let expires = expiry(&token).map(|time| time - EARLY);
    user["token"] = token.into();
    Ok(expires)
}

fn setting<'a>(settings: &'a Value, name: &str) -> Option<&'a str> {
    settings[name].as_str().filter(|value| !value.is_empty())
}

fn usable(settings: &Value) -> Option<String> {
    setting(settings, ID_TOKEN)
        .filter(|token| expiry(token).is_some_and(|time| time - EARLY > Utc::now()))
        .map(str::to_owned)
}

fn expiry(token: &str) -> Option<Time> {
    let claims: Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?.trim_end_matches('=')).ok()?).ok()?;
    Time::from_timestamp(claims["exp"].as_f64()? as i64, 0).filter(|time| time.timestamp() > 0)
}

async fn refresh(route: &Route) -> anyhow::Result<String> {
    let (name, paths) = route.source.as_ref().context("there is no kubeconfig")?;
    let current = || Kubeconfig::read(paths.clone())?.users.remove(name).context("its user has left the kubeconfig");
    let (_, path) = current()?;
    let unwritable = || format!("the new one could not be saved to {}, which would log kubectl out", path.display());
    let _lock = Lock::take(&path).await.with_context(unwritable)?;
    // kubectl, or another scaletop, may have just done it.
    let settings = current()?.0["auth-provider"]["config"].take();
    if let Some(token) = usable(&settings) {
        return Ok(token);
    }
    let refresh_token = setting(&settings, REFRESH_TOKEN).context("it has expired, and there is no refresh token")?;
    let draft = Draft::prepare(&path, name).with_context(unwritable)?;
    let tokens = issuer::exchange(&settings, refresh_token).await?;
    draft.save(&settings, &tokens).with_context(|| format!("cannot save it to {}", path.display()))?;
    Ok(tokens.id_token)
}
