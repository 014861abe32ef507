//! Reads the `config` of a kubeconfig's `oidc` auth provider.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use chrono::{TimeDelta, Utc};
use serde_json::Value;

use crate::model::Time;

pub const ID_TOKEN: &str = "id-token";
pub const REFRESH_TOKEN: &str = "refresh-token";
/// A token is given up this long before it expires, so that it does not expire on its way to the server.
const EXPIRY_MARGIN: TimeDelta = TimeDelta::seconds(10);

pub fn settings_of(user: &Value) -> &Value {
    &user["auth-provider"]["config"]
}

/// An empty setting counts as none, as it does for kubectl.
pub fn setting<'a>(settings: &'a Value, name: &str) -> Option<&'a str> {
    settings[name].as_str().filter(|value| !value.is_empty())
}

pub fn unexpired_id_token(settings: &Value) -> Option<String> {
    let token = setting(settings, ID_TOKEN)?;
    if usable_until(token)? > Utc::now() { Some(token.to_owned()) } else { None }
}

/// From the `exp` claim of a JWT, if it has one.
pub fn usable_until(token: &str) -> Option<Time> {
    let payload = token.split('.').nth(1)?;
    let payload = URL_SAFE_NO_PAD.decode(payload.trim_end_matches('=')).ok()?;
    let claims: Value = serde_json::from_slice(&payload).ok()?;
    let expires = claims["exp"].as_f64()? as i64;
    if expires <= 0 {
        return None;
    }
    Some(Time::from_timestamp(expires, 0)? - EXPIRY_MARGIN)
}
