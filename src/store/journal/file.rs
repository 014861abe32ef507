//! Opens the journal's file.
//!
//! It uses SQLite's plain rollback mode and not a write-ahead log. Edits are rare, and so it is one
//! file that is whole after each of them, and that can be read in a read-only folder.

use std::path::PathBuf;

use anyhow::Context;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::import::{import, read_old_edits};
use crate::store::{
    Location,
    sqlite::{self, Header},
};

/// Tells a journal from any other SQLite database: "sTjl".
const APPLICATION_ID: u32 = 0x7354_6a6c;
const FORMAT: i64 = 1;

pub fn path_beside(store: &Location) -> PathBuf {
    store.path.with_file_name("journal.sqlite")
}

/// Opens the journal beside this store, and makes it if need be.
pub fn open(store: &Location) -> anyhow::Result<Connection> {
    let location = Location { path: path_beside(store), shared: false };
    sqlite::create(&location)?;
    let mut journal = sqlite::connect(&location.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    create_tables(&mut journal)?;
    // Trouble with the store must not keep an edit out of the journal. The next use tries again.
    match read_old_edits(&store.path) {
        Ok(old_edits) => import(&mut journal, &old_edits)?,
        Err(error) => tracing::warn!("cannot look for older edits in {}: {error}", store.path.display()),
    }
    Ok(journal)
}

/// Like [`open`], but it makes no file. Until there is one, the only edits are those in the store.
pub fn open_for_reading(store: &Location) -> anyhow::Result<Connection> {
    // A full disk leaves an empty file.
    if path_beside(store).metadata().is_ok_and(|file| file.len() > 0) {
        return open(store);
    }
    let old_edits = read_old_edits(&store.path).with_context(|| {
        format!("an older scaletop's edits may be in {}, which cannot be read", store.path.display())
    })?;
    let mut journal = in_memory()?;
    import(&mut journal, &old_edits)?;
    Ok(journal)
}

pub fn in_memory() -> anyhow::Result<Connection> {
    let mut journal = Connection::open_in_memory()?;
    create_tables(&mut journal)?;
    Ok(journal)
}

/// Gets an older scaletop's edits out of a store that is about to be written, or set aside as damaged.
/// If that fails they stay in the store, where each use of the journal looks for them.
pub fn copy_edits_from(store: &Location) {
    let has_old_edits = read_old_edits(&store.path).is_ok_and(|old_edits| !old_edits.is_empty());
    if has_old_edits && let Err(error) = open(store) {
        tracing::warn!("cannot copy older edits to {}: {error}", path_beside(store).display());
    }
}

fn create_tables(journal: &mut Connection) -> anyhow::Result<()> {
    if has_tables(journal)? {
        return Ok(());
    }
    let transaction = journal.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have made them while this one waited for the lock.
    if !has_tables(&transaction)? {
        transaction.execute_batch(include_str!("../sql/journal.sql"))?;
        sqlite::set_header(&transaction, APPLICATION_ID, FORMAT)?;
    }
    Ok(transaction.commit()?)
}

/// Fails for a newer format, and for another program's database.
fn has_tables(journal: &Connection) -> anyhow::Result<bool> {
    match sqlite::header(journal, APPLICATION_ID)? {
        Header::Empty => Ok(false),
        Header::Ours(FORMAT) => Ok(true),
        Header::Ours(version) => Err(sqlite::too_new(version)),
    }
}
