//! The SQLite file that holds history and the journal.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::ensure;
use chrono::Utc;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, config::DbConfig};

use crate::folders;

/// Each entry takes the store from one format version to the next. Released entries never change.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];
/// Tells our files from any other SQLite database: "sTop".
const APPLICATION_ID: u32 = 0x7354_6f70;
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Location {
    pub path: PathBuf,
    /// Other users are meant to read it, as far as the umask allows.
    pub shared: bool,
}

impl Location {
    pub fn in_state_folder() -> anyhow::Result<Self> {
        Ok(Self { path: folders::state("store.sqlite")?, shared: false })
    }
}

/// Opens the store, making it if need be. One of a newer format is refused and left untouched.
/// A damaged one is set aside, and its new path is returned too.
pub fn open(location: &Location) -> anyhow::Result<(Connection, Option<PathBuf>)> {
    match open_as_it_is(location) {
        Err(error) if is_damage(&error) => {
            let set_aside = set_aside_if_damaged(location)?;
            Ok((open_as_it_is(location)?, set_aside))
        }
        opened => Ok((opened?, None)),
    }
}

/// `None` if nothing has been stored there yet.
pub fn open_for_reading(location: &Location) -> anyhow::Result<Option<Connection>> {
    if !location.path.try_exists()? {
        return Ok(None);
    }
    let connection = connect(&location.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    Ok(pending_migrations(&connection)?.is_empty().then_some(connection))
}

/// Fails, with the reason, unless this is a store that scaletop can read.
pub fn check_readable(location: &Location) -> anyhow::Result<()> {
    open_for_reading(location)?;
    Ok(())
}

pub fn in_memory() -> anyhow::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    migrate(&mut connection)?;
    Ok(connection)
}

fn connect(path: &Path, access: OpenFlags) -> anyhow::Result<Connection> {
    ensure!(!path.is_dir(), "it is a folder, and the store is a file");
    let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(32);
    // Closing must not write to a store that we may have refused.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

/// Like [`open`], for a caller that has no way to tell the user that a store was set aside.
pub fn open_as_it_is(location: &Location) -> anyhow::Result<Connection> {
    create(location)?;
    let mut connection = connect(&location.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    migrate(&mut connection)?;
    // A reader who may not write to the folder needs the log files to stay.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, location.shared)?;
    connection.pragma_update(None, "journal_size_limit", 4 << 20)?;
    // In KiB. The system caches the file anyway.
    connection.pragma_update(None, "cache_size", -400)?;
    Ok(connection)
}

fn create(location: &Location) -> io::Result<()> {
    let (mut folder, mut file) = (fs::DirBuilder::new(), fs::OpenOptions::new());
    #[cfg(unix)]
    if !location.shared {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    location.path.parent().map_or(Ok(()), |parent| folder.recursive(true).create(parent))?;
    // Closing any handle on a file drops the whole process's locks on it, so one that exists is left alone.
    match file.write(true).create_new(true).open(&location.path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn migrate(connection: &mut Connection) -> anyhow::Result<()> {
    if pending_migrations(connection)?.is_empty() {
        return Ok(());
    }
    connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    // SQLite does not wait for the lock that this needs, and another scaletop may be doing the same.
    let mut attempts = 0..PATIENCE.as_millis() / 10;
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        ensure!(is_busy(&error) && attempts.next().is_some(), error);
        std::thread::sleep(Duration::from_millis(10));
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    pending_migrations(&transaction)?.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

fn pending_migrations(connection: &Connection) -> anyhow::Result<&'static [&'static str]> {
    let ask = "SELECT user_version, application_id, EXISTS (SELECT 1 FROM sqlite_schema) FROM pragma_user_version, pragma_application_id";
    let (version, application, has_tables): (i64, i64, bool) = connection.query_row(ask, [], |row| row.try_into())?;
    ensure!(application == i64::from(APPLICATION_ID) || !has_tables, "it is some other program's database");
    let pending = usize::try_from(version).ok().and_then(|version| MIGRATIONS.get(version..));
    pending.ok_or_else(|| anyhow::anyhow!("it was written by a newer scaletop (format {version}); upgrade to use it"))
}

/// Renames the store if it fails its check. Another process may have replaced it already.
pub fn set_aside_if_damaged(location: &Location) -> anyhow::Result<Option<PathBuf>> {
    let check =
        connect(&location.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?
            .query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
    match check.map_err(anyhow::Error::from) {
        Ok(verdict) if verdict == "ok" => return Ok(None),
        Err(error) if !is_damage(&error) => return Err(error),
        _ => {}
    }
    let with =
        |path: &Path, suffix: &str| PathBuf::from([path.as_os_str(), suffix.as_ref()].join(std::ffi::OsStr::new("")));
    let aside = with(&location.path, &Utc::now().format(".damaged-%Y%m%dT%H%M%S%.3f").to_string());
    for suffix in ["-wal", "-shm", ""].into_iter().filter(|suffix| with(&location.path, suffix).exists()) {
        fs::rename(with(&location.path, suffix), with(&aside, suffix))?;
    }
    Ok(Some(aside))
}

fn code(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
}

pub fn is_damage(error: &anyhow::Error) -> bool {
    matches!(code(error), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

pub fn is_read_only(error: &anyhow::Error) -> bool {
    code(error) == Some(ErrorCode::ReadOnly)
}

pub fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn private(folder: &tempfile::TempDir) -> Location {
        Location { path: folder.path().join("state/store.sqlite"), shared: false }
    }

    #[test]
    fn a_newer_or_foreign_database_is_refused_and_left_as_it_was() {
        for (pragma, message) in
            [("user_version", "newer scaletop (format 99)"), ("application_id", "some other program")]
        {
            let folder = tempfile::tempdir().unwrap();
            let location = private(&folder);
            open(&location).unwrap().0.pragma_update(None, pragma, 99).unwrap();
            let before = fs::read(&location.path).unwrap();
            assert!(open(&location).unwrap_err().to_string().contains(message));
            assert_eq!(fs::read(&location.path).unwrap(), before);
        }
    }

    #[test]
    fn a_folder_is_refused_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location { path: folder.path().to_owned(), shared: true };
        for error in [open(&location).unwrap_err(), open_for_reading(&location).unwrap_err()] {
            assert!(error.to_string().starts_with("it is a folder"), "{error}");
        }
    }

    #[test]
    fn a_damaged_store_is_set_aside_whole() {
        let folder = tempfile::tempdir().unwrap();
        let location = private(&folder);
        open(&location).unwrap();
        let half = fs::read(&location.path).unwrap()[..5000].to_vec();
        for damaged in [half, b"not a database, but perhaps something that somebody wants".to_vec()] {
            fs::write(&location.path, &damaged).unwrap();
            assert_eq!(fs::read(open(&location).unwrap().1.unwrap()).unwrap(), damaged);
            assert_eq!(open(&location).unwrap().1, None);
        }
    }

    #[cfg(unix)]
    #[test]
    fn only_its_user_can_read_it() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let _open = open(&private(&folder)).unwrap();
        let modes = fs::read_dir(folder.path().join("state"))
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777);
        assert_eq!(modes.collect::<Vec<_>>(), [0o600; 3]);
    }
}
