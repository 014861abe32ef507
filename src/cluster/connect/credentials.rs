//! Keeps one context logged in: a credential is got once, and again on expiry or a 401.

use std::{
    fs,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::{Kubeconfig, Route, exec, oidc, transport};
use crate::{
    model::{Fault, FaultKind, Time},
    redact,
};

/// Kubernetes replaces a mounted token well before the old one expires.
const TOKEN_FILE_LIFE: TimeDelta = TimeDelta::seconds(50);
/// A login that failed, or did not cure a 401, is not tried again sooner than this.
const BETWEEN_ATTEMPTS: Duration = Duration::from_secs(5);
/// A login that is turned down again this soon was of no use, and the user is not asked for another.
const BETWEEN_PROMPTS: Duration = Duration::from_secs(60);

/// With any of these, kubectl does not run the user's plugin.
const OWN_CREDENTIALS: [&str; 3] = ["token", "client-certificate", "client-certificate-data"];

pub struct Credentials {
    route: Route,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    session: Option<Session>,
    /// The server has turned this session down, and so it is replaced at the next request.
    rejected: bool,
    /// When a rejection last led to a new credential.
    replaced: Option<Instant>,
    failure: Option<(Instant, Fault)>,
}

#[derive(Clone)]
pub struct Session {
    pub client: kube::Client,
    /// The credential, in a kubeconfig's terms.
    user: Arc<Value>,
    expires: Option<Time>,
}

pub fn login_fault(cause: impl Into<crate::model::Text>) -> Fault {
    Fault::new(FaultKind::Login, cause)
}

impl Session {
    /// For a server's message, since a gateway may repeat the token that it turns down.
    pub fn redact(&self, message: &str) -> String {
        redact::secret(message, self.user["token"].as_str().unwrap_or_default())
    }
}

impl Credentials {
    pub(super) fn new(route: Route) -> Arc<Self> {
        Arc::new(Self { route, state: Arc::default() })
    }

    pub fn proxy(&self) -> Option<String> {
        transport::proxy_origin(&self.route.cluster)
    }

    pub async fn session(self: &Arc<Self>) -> Result<Session, Fault> {
        let mut state = self.state.clone().lock_owned().await;
        if let Some(session) = state
            .session
            .as_ref()
            .filter(|session| !state.rejected && session.expires.is_none_or(|time| Utc::now() < time))
        {
            return Ok(session.clone());
        }
        if let Some((_, fault)) = state.failure.as_ref().filter(|(time, _)| time.elapsed() < BETWEEN_ATTEMPTS) {
            return Err(fault.clone());
        }
        // A request that is dropped must not cut short a login that others are waiting for.
        let own = self.clone();
        let renewal = tokio::spawn(async move {
            let renewed = own.renew(&state).await;
            state.failure = renewed.as_ref().err().map(|fault| (Instant::now(), fault.clone()));
            let session = renewed?;
            let after_rejection = std::mem::take(&mut state.rejected);
            state.replaced = after_rejection.then(Instant::now);
            Ok(state.session.insert(session).clone())
        });
        renewal.await.unwrap_or_else(|_| Err(login_fault("the login was interrupted")))
    }

    /// Takes note of a 401. Returns a session with another credential, if one can be had.
    pub async fn after_rejection(self: &Arc<Self>, rejected: &Session) -> Result<Option<Session>, Fault> {
        {
            let mut state = self.state.lock().await;
            let is_current = state.session.as_ref().is_some_and(|session| Arc::ptr_eq(&session.user, &rejected.user));
            state.rejected |= is_current && state.replaced.is_none_or(|time| time.elapsed() >= BETWEEN_ATTEMPTS);
        }
        Ok(Some(self.session().await?).filter(|session| session.user != rejected.user))
    }

    async fn renew(&self, state: &State) -> Result<Session, Fault> {
        let Route { cluster, options, .. } = &self.route;
        let unusable =
            |error: anyhow::Error| Fault::new(FaultKind::Refused, format!("cannot use the context: {error:#}"));
        // The user may have logged in again in another terminal.
        let mut user = state.session.as_ref().and_then(|_| self.reread()).unwrap_or_else(|| self.route.user.clone());
        let server = transport::checked_server(cluster).map_err(unusable)?;
        let mut expires = None;
        if !server.uses_tls() {
            // Like kubectl, send no credential where anyone could read it.
            user = json!({});
        } else if let Some(path) = user["tokenFile"].as_str() {
            match fs::read_to_string(path) {
                Ok(token) => user["token"] = token.into(),
                Err(error) if user["token"].is_null() => {
                    let path = redact::secret_file(Path::new(path));
                    return Err(login_fault(format!("cannot read the token file {path}: {error}")));
                }
                Err(_) => {}
            }
            expires = Some(Utc::now() + TOKEN_FILE_LIFE);
        } else if !user["exec"].is_null() && OWN_CREDENTIALS.iter().all(|name| user[name].is_null()) {
            let may_prompt =
                state.failure.is_none() && state.replaced.is_none_or(|time| time.elapsed() > BETWEEN_PROMPTS);
            expires = exec::log_in(&mut user, &self.route, may_prompt).await?;
        } else if !user["auth-provider"].is_null() {
            expires = oidc::log_in(&mut user, &self.route, state.rejected).await?;
        }

        let user = finish(user, options)?;
        let client = match state.session.as_ref().filter(|old| *old.user == user) {
            Some(unchanged) => unchanged.client.clone(),
            None => transport::client(cluster, &user, options.request_timeout).await.map_err(unusable)?,
        };
        // A credential that comes already expired is still used for a moment, and not asked for in a loop.
        Ok(Session {
            client,
            user: Arc::new(user),
            expires: expires.map(|time| time.max(Utc::now() + TimeDelta::seconds(1))),
        })
    }

    /// The user as the kubeconfig has it now, if its context still means the same server.
    fn reread(&self) -> Option<Value> {
        let (name, paths) = self.route.source.as_ref()?;
        let mut kubeconfig = Kubeconfig::read(paths.clone()).ok()?;
        let (user, _) = kubeconfig.users.remove(name)?;
        let mut clusters = kubeconfig
            .contexts
            .values()
            .filter(|context| context.user.as_ref() == Some(name))
            .filter_map(|context| kubeconfig.clusters.get(context.cluster.as_ref()?));
        let own = self.route.cluster["server"].as_str()?;
        clusters
            .any(|cluster| {
                cluster["server"].as_str().is_some_and(|server| own == server || own.ends_with(&format!("://{server}")))
            })
            .then_some(user)
    }
}

/// Leaves only what kube can send as it is, and adds the impersonation that the flags ask for.
fn finish(mut user: Value, options: &super::Options) -> Result<Value, Fault> {
    if let Some(token) = user["token"].as_str().map(|token| token.trim().to_owned()) {
        if token.is_empty() || !token.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(login_fault(
                "the token is empty, or has a line break or another character that a token cannot have",
            ));
        }
        user["token"] = token.into();
    }
    user.as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|name, _| !["tokenFile", "exec", "auth-provider"].contains(&name.as_str())));
    if let Some(name) = &options.impersonate {
        user["as"] = name.as_str().into();
    }
    if !options.impersonate_groups.is_empty() {
        user["as-groups"] = options.impersonate_groups.clone().into();
    }
    Ok(user)
}
