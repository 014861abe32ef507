//! A store that this process only reads, in whichever format it has.

use std::path::{Path, PathBuf};

use anyhow::Context;
use rusqlite::Connection;

use super::{
    Location,
    format::Format,
    sqlite::{self, LOCK_WAIT, ReadOnlyConnection},
};

pub struct Reader {
    path: PathBuf,
    file: ReadOnlyConnection,
    /// The format that the connection has views for.
    format: Format,
}

/// Fails, with the reason, unless this is a store that scaletop can read.
pub fn check_readable(location: &Location) -> anyhow::Result<()> {
    Reader::open(&location.path)?.context("it is empty, and no scaletop has recorded to it")?;
    Ok(())
}

impl Reader {
    /// `None` if nothing has been stored there yet.
    pub fn open(path: &Path) -> anyhow::Result<Option<Self>> {
        if !path.try_exists()? {
            return Ok(None);
        }
        let file = sqlite::connect_read_only(path, LOCK_WAIT)?;
        let format = Format::of(&file.connection)?;
        if format == Format::Empty {
            return Ok(None);
        }
        format.add_views(&file.connection)?;
        Ok(Some(Self { path: path.to_owned(), file, format }))
    }

    /// Runs the queries of `read` on one snapshot of the store.
    pub fn read<T>(&mut self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> anyhow::Result<T> {
        if self.file.is_unlocked {
            // A writer may have come since the last read.
            self.reopen()?;
        }
        loop {
            let snapshot = self.file.connection.transaction()?;
            if Format::of(&snapshot)? == self.format {
                return Ok(read(&snapshot)?);
            }
            // Another process has migrated it, so the views no longer fit.
            snapshot.rollback()?;
            self.reopen()?;
        }
    }

    fn reopen(&mut self) -> anyhow::Result<()> {
        *self = Self::open(&self.path)?.context("the store has gone")?;
        Ok(())
    }
}
