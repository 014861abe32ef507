//! The kubeconfig's own `oidc` provider.
//!
//! An issuer may accept each refresh token only once. So a token is spent only if its successor can
//! be saved for kubectl, and the file is changed in those two values and nowhere else.

mod issuer;
mod rewrite;
mod save;
mod settings;

use std::{pin::pin, time::Duration};

use anyhow::{Context, bail, ensure};
use serde_json::Value;
use tokio::{
    sync::{Notify, RwLock},
    time::timeout,
};

use super::{context_config::ContextConfig, kubeconfig::Kubeconfig};
use crate::model::Time;
use save::{Lock, ReplacementFile};
use settings::{ID_TOKEN, REFRESH_TOKEN, setting, settings_of, unexpired_id_token, usable_until};

const WAIT_AT_EXIT: Duration = Duration::from_secs(2);

/// Held for reading by each refresh that is under way.
static REFRESHING: RwLock<()> = RwLock::const_new(());
static GIVE_UP: Notify = Notify::const_new();

/// Call before the process ends. A refresh that was cut off would lose its new token, and leave a
/// lock that stops kubectl from writing the kubeconfig.
pub async fn finish_logins() {
    let mut finished = pin!(REFRESHING.write());
    let guard = match timeout(WAIT_AT_EXIT, &mut finished).await {
        Ok(guard) => guard,
        Err(_) => {
            GIVE_UP.notify_waiters();
            finished.await
        }
    };
    // The lock is never released, so that no other refresh can start.
    std::mem::forget(guard);
}

/// Puts an ID token into `user`, and returns when it expires.
pub async fn log_in(user: &mut Value, config: &ContextConfig, after_rejection: bool) -> anyhow::Result<Option<Time>> {
    let provider = &user["auth-provider"]["name"];
    ensure!(
        provider == "oidc",
        "the auth provider {provider} is no longer supported, by kubectl either; use its login plugin"
    );
    let settings = settings_of(user);
    let token = match unexpired_id_token(settings) {
        Some(token) => token,
        // It cannot be refreshed, so send it anyway and let the server decide whether it has expired.
        None if settings[REFRESH_TOKEN].is_null() && !after_rejection => {
            settings[ID_TOKEN].as_str().context("the kubeconfig has no OIDC token")?.to_owned()
        }
        None => refresh_unless_exiting(config).await.context("cannot refresh the OIDC token")?,
    };
    let expires = usable_until(&token);
    user["token"] = token.into();
    Ok(expires)
}

async fn refresh_unless_exiting(config: &ContextConfig) -> anyhow::Result<String> {
    let give_up = GIVE_UP.notified();
    let _under_way = REFRESHING.read().await;
    tokio::select! {
        refreshed = refresh(config) => refreshed,
        () = give_up => bail!("it was interrupted"),
    }
}

async fn refresh(config: &ContextConfig) -> anyhow::Result<String> {
    let source = config.user_source.as_ref().context("there is no kubeconfig")?;
    let read_user = || {
        let mut kubeconfig = Kubeconfig::read(source.kubeconfig_paths.clone())?;
        kubeconfig.users.remove(&source.name).context("its user has left the kubeconfig")
    };
    let path = read_user()?.file;
    let unwritable = || format!("the new one could not be saved to {}, which would log kubectl out", path.display());
    let _lock = Lock::take(&path).await.with_context(unwritable)?;

    // kubectl, or another scaletop, may have refreshed the token while we waited for the lock.
    let user = read_user()?;
    let settings = settings_of(&user.settings);
    if let Some(token) = unexpired_id_token(settings) {
        return Ok(token);
    }
    let refresh_token = setting(settings, REFRESH_TOKEN).context("it has expired, and there is no refresh token")?;
    let replacement = ReplacementFile::prepare(&path, &source.name).with_context(unwritable)?;
    let tokens = issuer::exchange(settings, refresh_token).await?;
    replacement.save(settings, &tokens).with_context(|| format!("cannot save it to {}", path.display()))?;
    Ok(tokens.id_token)
}
