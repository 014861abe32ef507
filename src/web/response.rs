//! Reads an answer, up to the size limit.

use anyhow::anyhow;
use http::{StatusCode, header};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    model::{Fault, Text},
    net::{
        faults::{garbled, no_answer, transport_fault},
        limits::{LONG_TIMEOUT, check_size},
    },
    redact,
};

pub struct Response {
    inner: reqwest::Response,
    /// How messages name the server.
    server: String,
}

#[derive(Deserialize)]
struct ErrorBody {
    /// Prometheus calls it `error`.
    #[serde(alias = "error")]
    message: Text,
}

impl Response {
    pub fn new(inner: reqwest::Response, server: String) -> Self {
        Self { inner, server }
    }

    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    /// The `Location` header, if this is a redirect.
    pub fn redirect_location(&self) -> Option<&str> {
        if !self.status().is_redirection() {
            return None;
        }
        self.inner.headers().get(header::LOCATION)?.to_str().ok()
    }

    /// The body of a success, or else an error in the server's words. A server may repeat `token`, so it is masked.
    pub async fn success<T: DeserializeOwned>(self, token: Option<&str>) -> anyhow::Result<T> {
        let body = if self.status().is_success() {
            self.json().await.map_err(|fault| fault.message.to_string())
        } else {
            Err(self.refusal().await)
        };
        body.map_err(|message| anyhow!(redact::secret(&message, token.unwrap_or_default())))
    }

    /// The body, whatever the status.
    pub async fn json<T: DeserializeOwned>(mut self) -> Result<T, Fault> {
        let mut body = Vec::new();
        while let Some(chunk) = self.inner.chunk().await.map_err(|error| request_fault(&self.server, error))? {
            body.extend_from_slice(&chunk);
            check_size(body.len())?;
        }
        serde_json::from_slice(&body).map_err(garbled)
    }

    async fn refusal(self) -> String {
        let status = self.status();
        let server = self.server.clone();
        let message = match self.json().await {
            Ok(ErrorBody { message }) if !message.is_empty() => message.to_string(),
            _ => format!("{server} answered {status}"),
        };
        if status == StatusCode::UNAUTHORIZED { format!("{server} refused the login: {message}") } else { message }
    }
}

pub fn request_fault(server: &str, error: reqwest::Error) -> Fault {
    if error.is_timeout() && !error.is_connect() {
        no_answer(server, LONG_TIMEOUT)
    } else {
        transport_fault(server, &error.without_url())
    }
}
