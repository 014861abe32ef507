//! The log that `--log-file` asks for: a line for each request and each warning, with no header or body.
//!
//! Write to it with `tracing::info!` or `tracing::warn!`. Events from libraries are dropped at every level, because
//! nothing holds them to that rule: kube, for one, warns with a whole response body. What a library has to say about a
//! failed request still reaches the log, as the cause in that request's line.

use std::{
    fmt::Display,
    fs::{File, OpenOptions},
    io::{self, Write},
    path::Path,
    sync::Mutex,
    time::Duration,
};

use chrono::Utc;
use http::{Method, StatusCode};
use tracing::{Level, Subscriber};
use tracing_subscriber::{filter::Targets, fmt, layer::SubscriberExt};

use crate::{
    model::{Fault, Text},
    redact,
};

pub fn open(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).append(true).open(path)?;
    tracing::subscriber::set_global_default(subscriber(file)).map_err(io::Error::other)
}

pub fn request(
    method: &Method,
    target: impl Display,
    server: &str,
    outcome: Result<StatusCode, &Fault>,
    took: Duration,
) {
    let millis = took.as_millis();
    match outcome {
        Ok(status) => tracing::info!("{method} {target} at {server}: {status} after {millis} ms"),
        Err(fault) => tracing::warn!("{method} {target} at {server}: {} after {millis} ms", fault.message),
    }
}

fn subscriber(file: File) -> impl Subscriber {
    let only_scaletop = Targets::new().with_target(concat!(env!("CARGO_CRATE_NAME"), "::"), Level::INFO);
    let lines = fmt::layer()
        .without_time()
        .with_level(false)
        .with_target(false)
        // A full disk is no reason to write over the dashboard.
        .log_internal_errors(false)
        .with_writer(Mutex::new(LogFile(file)));
    tracing_subscriber::registry().with(only_scaletop).with(lines)
}

/// Gets each event in one write, and makes it one dated line with no URL's password and no control character.
struct LogFile(File);

impl Write for LogFile {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let message = Text::from(redact::urls_in(String::from_utf8_lossy(event).trim_end()));
        let line = format!("{} {message}\n", Utc::now().format("%FT%T%.3fZ"));
        self.0.write_all(line.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The log's lines, without their times.
    fn logged(write: impl FnOnce()) -> Vec<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        tracing::subscriber::with_default(subscriber(file.reopen().unwrap()), write);
        let text = std::fs::read_to_string(file.path()).unwrap();
        text.lines().map(|line| line.split_once("Z ").unwrap().1.to_owned()).collect()
    }

    #[test]
    fn nothing_that_a_library_says_is_written() {
        let lines = logged(|| {
            let _span = tracing::error_span!(target: "kube_client::client", "HTTP", authorization = "hush").entered();
            tracing::error!(target: "kube_client::client", "body: hush");
            tracing::warn!(target: "hyper_util::client", header = "hush");
            tracing::trace!(target: "rustls::client", "hush");
            tracing::info!("ours");
        });
        assert_eq!(lines, ["ours"]);
    }

    #[test]
    fn an_event_is_one_printable_line_with_no_password() {
        let lines = logged(|| tracing::warn!("cannot reach https://me:hush@host \u{1b}[2J\nsecond"));
        let [line] = &lines[..] else { panic!("{lines:?}") };
        assert!(line.starts_with("cannot reach https://***@host ") && line.ends_with("second"), "{line}");
        assert!(!line.contains(char::is_control), "{line}");
    }
}
