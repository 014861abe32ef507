//! The log that `--log-file` asks for: a line for each request, with no header or body.

use std::{
    fs::{File, OpenOptions},
    io::{self, Write},
    path::Path,
    sync::OnceLock,
};

use chrono::Utc;

use crate::{model::Text, redact};

static FILE: OnceLock<File> = OnceLock::new();

pub fn open(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).append(true).open(path)?;
    FILE.get_or_init(|| file);
    Ok(())
}

/// The line is made only if there is a log. A full disk is no reason to stop.
pub fn write(line: impl FnOnce() -> String) {
    if let Some(mut file) = FILE.get() {
        let line = Text::from(redact::urls_in(&line()));
        let _ = file.write_all(format!("{} {line}\n", Utc::now().format("%FT%T%.3fZ")).as_bytes());
    }
}
