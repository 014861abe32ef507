//! How a command reports trouble: a warning on standard error, or an error that sets the exit status.

use std::io::{self, Write};

use crate::{model::Text, redact};

/// The cluster was asked and the answer is no. It exits 1, where every other error exits 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(pub String);

pub fn warn(message: impl Into<Text>) {
    let message = redact::urls_in(&message.into());
    tracing::warn!("{message}");
    let _ = writeln!(io::stderr(), "scaletop: {message}");
}
