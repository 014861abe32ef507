//! The tests' own client: JSON in and out, with every right. It shares no code with the program.

use serde_json::Value;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::certificates::crypto;
use super::wait::DEADLINE;

/// The user that the harness and the controllers act as. It is left out of the audit log.
pub(super) const HARNESS_USER: &str = "lab";

#[derive(Clone)]
pub struct Api {
    agent: ureq::Agent,
    port: u16,
}

impl Api {
    pub(super) fn new(port: u16, authority: &rcgen::Certificate) -> Self {
        let root = Certificate::from_der(authority.der()).to_owned();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&[root]))
            .unversioned_rustls_crypto_provider(crypto())
            .build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(DEADLINE))
            .build();
        Self { agent: config.into(), port }
    }

    /// One request, where failure is an answer. A `PATCH` is a JSON merge patch.
    pub fn try_send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, String> {
        let content_type = match method {
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        self.exchange(method, path, content_type, body)
    }

    /// A server-side apply by `manager`, which takes over any field that another owns.
    #[track_caller]
    pub fn apply(&self, path: &str, manager: &str, manifest: &Value) {
        let path = format!("{path}?fieldManager={manager}&force=true");
        if let Err(error) = self.exchange("PATCH", &path, "application/apply-patch+yaml", Some(manifest)) {
            panic!("{error}");
        }
    }

    fn exchange(&self, method: &str, path: &str, content_type: &str, body: Option<&Value>) -> Result<Value, String> {
        let failed = |cause: String| format!("{method} {path}: {cause}");
        let request = http::Request::builder()
            .method(method)
            .uri(format!("https://127.0.0.1:{}{path}", self.port))
            .header("Authorization", format!("Bearer {}", token(HARNESS_USER)))
            .header("Content-Type", content_type)
            .body(body.map(Value::to_string).unwrap_or_default())
            .expect("a well-formed request");
        let (status, text) = self
            .agent
            .run(request)
            .and_then(|mut reply| Ok((reply.status(), reply.body_mut().read_to_string()?)))
            .map_err(|error| failed(error.to_string()))?;
        if !status.is_success() {
            return Err(failed(format!("{status} {text}")));
        }
        Ok(serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    /// One request, which must succeed.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Value {
        match self.try_send(method, path, body) {
            Ok(reply) => reply,
            Err(error) => panic!("{error}"),
        }
    }
}

pub(super) fn token(user: &str) -> String {
    format!("token-of-{user}")
}
