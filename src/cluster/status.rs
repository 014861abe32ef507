//! The `Status` object with which the API server reports a failure, as a body or as a watch's `ERROR` event.

use serde::Deserialize;
use serde_json::Value;

use crate::model::{Fault, FaultKind, Text};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub code: u16,
    /// Prometheus, reached through the API server's proxy, calls it `error`.
    #[serde(alias = "error")]
    pub message: Text,
    /// Of any shape, so that a gateway's own `details` cannot hide its message.
    pub details: Value,
}

impl Status {
    fn has_cause(&self, reason: &str) -> bool {
        self.details["causes"].as_array().is_some_and(|causes| causes.iter().any(|cause| cause["reason"] == reason))
    }
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        let kind = match status.code {
            300..=399 => FaultKind::Garbled,
            401 => FaultKind::Login,
            403 => FaultKind::Forbidden,
            404 => FaultKind::NotFound,
            410 => FaultKind::Expired,
            // A server restored from a backup is behind the version that a watch resumes from.
            _ if status.has_cause("ResourceVersionTooLarge") => FaultKind::Expired,
            429 | 500.. => FaultKind::Busy,
            _ => FaultKind::Refused,
        };
        Self { kind, message: status.message }
    }
}
