//! The SQLite file in the user's state folder.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::ensure;
use rusqlite::{Connection, TransactionBehavior};

use crate::folders;

/// Each entry takes the store from one format version to the next. Released entries never change.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE edits (
        id INTEGER PRIMARY KEY,
        -- The id of the first of the edits that were made together.
        batch INTEGER NOT NULL,
        cluster_uid TEXT,
        cluster_address TEXT NOT NULL,
        context TEXT NOT NULL,
        -- Milliseconds since 1970.
        time INTEGER NOT NULL,
        kind TEXT NOT NULL,
        namespace TEXT NOT NULL,
        name TEXT NOT NULL,
        uid TEXT NOT NULL,
        -- NULL is an absent field.
        old_min INTEGER,
        old_max INTEGER,
        new_min INTEGER,
        new_max INTEGER,
        undoes INTEGER REFERENCES edits (id),
        -- NULL from just before the edit is sent until its fate is known.
        applied INTEGER,
        revision INTEGER
    ) STRICT;
"];

pub fn default_path() -> anyhow::Result<PathBuf> {
    folders::state("store.sqlite")
}

/// Opens the store, making it if need be. One of a newer format is refused and left untouched.
pub fn open(path: &Path) -> anyhow::Result<Connection> {
    create_private(path)?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(3))?;
    migrate(&mut connection)?;
    Ok(connection)
}

pub fn in_memory() -> anyhow::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    migrate(&mut connection)?;
    Ok(connection)
}

fn create_private(path: &Path) -> std::io::Result<()> {
    let (mut folder, mut file) = (fs::DirBuilder::new(), fs::OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    path.parent().map_or(Ok(()), |parent| folder.recursive(true).create(parent))?;
    // Closing any handle on a file drops the whole process's locks on it, so one that exists is left alone.
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn migrate(connection: &mut Connection) -> anyhow::Result<()> {
    if pending_migrations(connection)?.is_empty() {
        return Ok(());
    }
    // Another scaletop may be doing the same, so look again with the write lock held.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    pending_migrations(&transaction)?.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

fn pending_migrations(connection: &Connection) -> anyhow::Result<&'static [&'static str]> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    ensure!(version <= MIGRATIONS.len(), "it was written by a newer scaletop (format {version}); upgrade to use it");
    Ok(&MIGRATIONS[version..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_or_damaged_store_is_refused_and_left_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state/store.sqlite");
        open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
        let newer = fs::read(&path).unwrap();
        assert!(open(&path).unwrap_err().to_string().contains("newer scaletop (format 99)"));
        assert_eq!(fs::read(&path).unwrap(), newer);

        fs::write(&path, "not a database, but perhaps something that somebody wants").unwrap();
        assert!(open(&path).is_err());
        assert!(fs::read_to_string(&path).unwrap().ends_with("wants"));
    }

    #[cfg(unix)]
    #[test]
    fn only_its_user_can_read_it() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state/store.sqlite");
        open(&path).unwrap();
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
