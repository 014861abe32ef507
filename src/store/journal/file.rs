//! Opens the journal's file.
//!
//! It uses SQLite's plain rollback mode and not a write-ahead log. Edits are rare, and so it is one
//! file that is whole after each of them, and that can be read in a read-only folder.

use std::path::PathBuf;

use anyhow::Context;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::import::{OldEdit, import, is_up_to_date, read_old_edits};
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
    import(&mut journal, &old_edits_if_readable(store))?;
    Ok(journal)
}

/// Shows the same edits as [`open`], with the same ids, but writes nothing and so works on a full disk.
pub fn open_for_reading(store: &Location) -> anyhow::Result<Connection> {
    let Some(mut journal) = open_existing(store)? else {
        // The only edits are those in the store, so one that cannot be read must not pass for one with none.
        let old_edits = read_old_edits(&store.path).with_context(|| {
            let path = store.path.display();
            format!(
                "an older scaletop's edits may be in {path}, which cannot be read (to go on without them, move it away)"
            )
        })?;
        let mut journal = in_memory()?;
        import(&mut journal, &old_edits)?;
        return Ok(journal);
    };
    let old_edits = old_edits_if_readable(store);
    if !is_up_to_date(&journal, &old_edits)? {
        // SQLite looks for a name among the temporary tables first, so the import goes to this copy.
        journal.execute_batch("PRAGMA temp_store = MEMORY; CREATE TEMP TABLE edits AS SELECT * FROM main.edits")?;
        import(&mut journal, &old_edits)?;
    }
    Ok(journal)
}

fn open_existing(store: &Location) -> anyhow::Result<Option<Connection>> {
    let path = path_beside(store);
    if !path.exists() {
        return Ok(None);
    }
    // Where it may, a reader must be able to roll back the transaction of a process that was killed.
    let journal = sqlite::connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    Ok(has_tables(&journal)?.then_some(journal))
}

/// Trouble with the store must not stop the journal. Its next use tries again.
fn old_edits_if_readable(store: &Location) -> Vec<OldEdit> {
    match read_old_edits(&store.path) {
        Ok(old_edits) => old_edits,
        Err(error) => {
            tracing::warn!("cannot look for older edits in {}: {error}", store.path.display());
            Vec::new()
        }
    }
}

pub fn in_memory() -> anyhow::Result<Connection> {
    let mut journal = Connection::open_in_memory()?;
    create_tables(&mut journal)?;
    Ok(journal)
}

/// Gets an older scaletop's edits out of a store that is about to be written, or set aside as damaged.
/// If that fails they stay in the store, where each use of the journal looks for them.
pub fn copy_edits_from(store: &Location) {
    if !old_edits_if_readable(store).is_empty()
        && let Err(error) = open(store)
    {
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
