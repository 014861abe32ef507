//! Writes a kubeconfig as kubectl would: under its lock file, and whole or not at all.

use std::{
    fs,
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

use super::{issuer::Tokens, rewrite};

/// kubectl's lock is held for an instant, but ours for a round trip to the issuer.
const LOCK_WAIT: Duration = Duration::from_millis(100);
const LOCK_ATTEMPTS: usize = 30;

/// The lock file that kubectl takes before it writes a kubeconfig.
pub struct Lock(PathBuf);

impl Lock {
    pub async fn take(kubeconfig: &Path) -> io::Result<Self> {
        let path = kubeconfig.with_added_extension("lock");
        let mut attempts = 0;
        loop {
            match fs::File::create_new(&path) {
                Ok(_) => return Ok(Self(path)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && attempts < LOCK_ATTEMPTS => {
                    attempts += 1;
                    tokio::time::sleep(LOCK_WAIT).await;
                }
                Err(error) => return Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// A temporary file that will take the kubeconfig's place.
pub struct ReplacementFile {
    /// With links resolved, so that a link stays a link.
    path: PathBuf,
    file: NamedTempFile,
}

impl ReplacementFile {
    /// Tries all that can fail, down to taking the disk space, before the user's refresh token is spent.
    pub fn prepare(path: &Path, user: &str) -> anyhow::Result<Self> {
        let path = fs::canonicalize(path)?;
        let text = fs::read_to_string(&path)?;
        ensure!(rewrite::can_replace_refresh_token(&text, user), "the refresh token is not written plainly in it");
        let metadata = fs::OpenOptions::new().append(true).open(&path)?.metadata()?;
        let mut file = NamedTempFile::new_in(path.parent().context("it has no folder")?)?;
        copy_ownership(&metadata, file.as_file())?;
        // Blanks, so that a crash leaves no copy of the secrets.
        file.write_all(&vec![b' '; text.len()])?;
        Ok(Self { path, file })
    }

    /// Reads the kubeconfig again, since editors and login tools do not wait for the lock.
    pub fn save(mut self, settings: &serde_json::Value, tokens: &Tokens) -> anyhow::Result<()> {
        let old = match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            text => text?,
        };
        let new = rewrite::with_tokens(&old, settings, tokens)?;
        if new == old {
            return Ok(());
        }
        copy_ownership(&fs::metadata(&self.path)?, self.file.as_file())?;
        self.file.rewind()?;
        self.file.write_all(new.as_bytes())?;
        self.file.as_file().set_len(new.len() as u64)?;
        self.file.as_file().sync_all()?;
        self.file.persist(&self.path)?;
        Ok(())
    }
}

fn copy_ownership(from: &fs::Metadata, to: &fs::File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(to, Some(from.uid()), Some(from.gid()))?;
    }
    to.set_permissions(from.permissions())
}
