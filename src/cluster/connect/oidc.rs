//! The kubeconfig's own `oidc` provider.
//!
//! An issuer may accept each refresh token only once. So a token is spent only if its successor can
//! be saved for kubectl, and the file is changed in those two values and nowhere else.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    pin::pin,
};

use anyhow::{Context, ensure};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use chrono::{TimeDelta, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use tokio::{
    sync::{Notify, RwLock},
    time::timeout,
};

use super::{Kubeconfig, Route, login_fault};
use crate::{
    cluster::web,
    model::{Fault, Time},
};

const EARLY: TimeDelta = TimeDelta::seconds(10);
/// kubectl's lock is held for an instant, but ours for a round trip to the issuer.
const LOCK_WAIT: std::time::Duration = std::time::Duration::from_millis(100);
const LOCK_ATTEMPTS: usize = 30;
const WAIT_AT_EXIT: std::time::Duration = std::time::Duration::from_secs(2);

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

#[derive(Deserialize)]
struct Discovery {
    token_endpoint: String,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    refresh_token: Option<String>,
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
        None if settings["refresh-token"].is_null() && !rejected => {
            settings["id-token"].as_str().ok_or_else(|| login_fault("the kubeconfig has no OIDC token"))?.to_owned()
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

fn usable(settings: &Value) -> Option<String> {
    settings["id-token"]
        .as_str()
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
    let setting = |name: &str| settings[name].as_str().filter(|value| !value.is_empty());
    let spent = setting("refresh-token").context("it has expired, and there is no refresh token")?;
    let file = Replacement::prepare(&path, spent).with_context(unwritable)?;

    let trust = json!({"certificate-authority": setting("idp-certificate-authority"), "certificate-authority-data": setting("idp-certificate-authority-data")});
    let issuer = setting("idp-issuer-url").context("the kubeconfig names no issuer")?.trim_end_matches('/');
    let discovery: Discovery =
        web::Request::get(format!("{issuer}/.well-known/openid-configuration")).trusting(&trust).send().await?;
    ensure!(
        discovery.token_endpoint.starts_with("https://") || issuer.starts_with("http://"),
        "the issuer's token endpoint does not use TLS"
    );
    let ask = |secret| {
        let grant = [("grant_type", Some("refresh_token")), ("refresh_token", Some(spent))];
        let form = grant.into_iter().chain([("client_id", setting("client-id")), ("client_secret", secret)]);
        let form = form.filter_map(|(name, value)| Some((name, value?)));
        web::Request::post(discovery.token_endpoint.clone(), form).trusting(&trust)
    };
    // Issuers differ in where they take the secret. Like kubectl, try the header and then the form.
    let by_header = match setting("client-id").zip(setting("client-secret")) {
        Some((id, secret)) => ask(None).with_client(id, secret).send().await.ok(),
        None => None,
    };
    let tokens: Tokens = match by_header {
        Some(tokens) => tokens,
        None => ask(setting("client-secret")).send().await?,
    };

    let is_plain = |token: &str| {
        !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"'\\".contains(&byte))
    };
    ensure!(
        is_plain(&tokens.id_token) && tokens.refresh_token.as_deref().is_none_or(is_plain),
        "the issuer's tokens have characters that tokens do not have"
    );
    let changes = [(Some(spent), tokens.refresh_token.as_deref()), (setting("id-token"), Some(&tokens.id_token))];
    file.finish(changes.into_iter().filter_map(|(old, new)| old.zip(new)))
        .with_context(|| format!("cannot save it to {}", path.display()))?;
    Ok(tokens.id_token)
}

/// The lock file that kubectl takes before it writes a kubeconfig.
struct Lock(PathBuf);

impl Lock {
    async fn take(kubeconfig: &Path) -> io::Result<Self> {
        let path = kubeconfig.with_added_extension("lock");
        let mut attempts = 0..LOCK_ATTEMPTS;
        loop {
            match fs::File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && attempts.next().is_some() => {
                    tokio::time::sleep(LOCK_WAIT).await
                }
                Err(error) => return Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
                Ok(_) => return Ok(Self(path)),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// A kubeconfig's next version, which takes its place whole or not at all.
struct Replacement {
    path: PathBuf,
    text: String,
    file: tempfile::NamedTempFile,
}

impl Replacement {
    /// Does all that can fail, down to taking the disk space, before the token is spent.
    fn prepare(path: &Path, token: &str) -> anyhow::Result<Self> {
        let path = fs::canonicalize(path)?;
        let (text, metadata) =
            (fs::read_to_string(&path)?, fs::OpenOptions::new().append(true).open(&path)?.metadata()?);
        ensure!(values(&text, token).next().is_some(), "the refresh token is not written plainly in it");
        let mut file = tempfile::NamedTempFile::new_in(path.parent().context("it has no folder")?)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            std::os::unix::fs::fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
        }
        file.as_file().set_permissions(metadata.permissions())?;
        // Blanks, so that a crash leaves no copy of the secrets.
        file.write_all(&vec![b' '; text.len()])?;
        Ok(Self { path, text, file })
    }

    fn finish<'a>(mut self, changes: impl Iterator<Item = (&'a str, &'a str)>) -> anyhow::Result<()> {
        for (old, new) in changes {
            for start in values(&self.text, old).collect::<Vec<_>>().into_iter().rev() {
                self.text.replace_range(start..start + old.len(), new);
            }
        }
        io::Seek::rewind(&mut self.file)?;
        self.file.write_all(self.text.as_bytes())?;
        self.file.as_file().set_len(self.text.len() as u64)?;
        self.file.as_file().sync_all()?;
        Ok(self.file.persist(&self.path).map(drop)?)
    }
}

/// Where `token` stands as the whole value of an `id-token` or `refresh-token` key.
fn values<'a>(text: &'a str, token: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(token).map(|(start, _)| start).filter(move |start| {
        let key = text[..*start].trim_end_matches(|c: char| c.is_whitespace() || "\"':>|-".contains(c));
        let ends = text[start + token.len()..]
            .chars()
            .next()
            .is_none_or(|next| next.is_whitespace() || "\"',}".contains(next));
        ends && (key.ends_with("id-token") || key.ends_with("refresh-token"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tokens_themselves_are_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config");
        fs::write(
            &path,
            "# r1 is mine\r\nname: r1\r\nrefresh-token: 'r1'\r\nx: {\"refresh-token\": \"r10\", \"id-token\":\"a.b\"}",
        )
        .unwrap();
        Replacement::prepare(&path, "r1").unwrap().finish([("r1", "r2"), ("a.b", "c")].into_iter()).unwrap();
        assert_eq!(
            fs::read_to_string(&path).unwrap(),
            "# r1 is mine\r\nname: r1\r\nrefresh-token: 'r2'\r\nx: {\"refresh-token\": \"r10\", \"id-token\":\"c\"}"
        );
        assert!(Replacement::prepare(&path, "r1").is_err());
    }
}
