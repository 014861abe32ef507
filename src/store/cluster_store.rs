//! One cluster's history in the store.
//!
//! A value holds from its change until the next, but only while some watch covered it. Starting to
//! watch an unchanged fleet therefore adds one row, and time outside every watch is a gap.

use std::{cell::Cell, path::PathBuf};

use anyhow::anyhow;
use chrono::TimeDelta;
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, params};

use super::{Batch, PastRows, RowSelection, StoredSeries, TimelineEntry, file, prune, timeline, write};
use crate::{
    config,
    model::{Key, Scope, Text, Time},
    source::ClusterId,
};

/// The most that history may take when it cannot go to disk.
const MEMORY_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub retention: TimeDelta,
    pub bytes: u64,
}

impl From<&config::History> for Limits {
    fn from(config: &config::History) -> Self {
        Self { retention: config.retention, bytes: config.max_size }
    }
}

#[derive(Clone, Debug)]
pub enum StoreMode {
    /// Read and written.
    ReadWrite(file::Location),
    /// Read, while what is new stays in memory.
    ReadOnly(file::Location),
    Memory,
}

pub struct Store {
    cluster: ClusterId,
    limits: Limits,
    /// The first takes the writes. A second is on disk and only read.
    databases: Vec<Database>,
    /// Where the first is, if on disk.
    disk: Option<file::Location>,
    /// Facts that met a busy store.
    unwritten: Batch,
    /// What the user should know about the store.
    pub notice: Option<Text>,
    /// A read has failed since the last write.
    unreadable: Cell<Option<Text>>,
}

/// One database.
pub(super) struct Database {
    pub connection: Connection,
    pub session: write::Session,
    pub pruning: prune::Pruning,
}

impl Store {
    /// A store that cannot be used leaves history in memory, and a notice.
    pub fn open(place: StoreMode, cluster: ClusterId, limits: Limits) -> anyhow::Result<Self> {
        let mut store = Self {
            cluster,
            limits,
            databases: Vec::new(),
            disk: None,
            unwritten: Batch::new(),
            notice: None,
            unreadable: Cell::new(None),
        };
        match place {
            StoreMode::ReadWrite(location) => store.use_disk(location)?,
            StoreMode::ReadOnly(location) => store.use_memory(Some(&location))?,
            StoreMode::Memory => store.use_memory(None)?,
        }
        Ok(store)
    }

    #[cfg(test)]
    pub fn connection(&self) -> &Connection {
        &self.databases[0].connection
    }

    pub fn is_on_disk(&self) -> bool {
        self.disk.is_some()
    }

    fn use_disk(&mut self, location: file::Location) -> anyhow::Result<()> {
        match file::open(&location) {
            Ok((connection, set_aside)) => {
                // A crash of scaletop loses nothing at this level; a power cut, only the last seconds.
                connection.pragma_update(None, "synchronous", "NORMAL")?;
                self.notice = set_aside.map(damage_notice);
                (self.databases, self.disk) = (vec![Database::new(connection)], Some(location));
                Ok(())
            }
            Err(error) => self.fall_back(&location, &error),
        }
    }

    fn use_memory(&mut self, reading: Option<&file::Location>) -> anyhow::Result<()> {
        (self.databases, self.disk) = (vec![Database::new(file::in_memory()?)], None);
        self.limits.bytes = self.limits.bytes.min(MEMORY_BYTES);
        match reading.map(|location| (file::open_for_reading(location), location)) {
            Some((Ok(None), location)) if location.shared => {
                self.notice = Some(format!("There is no store at {}.", location.path.display()).into())
            }
            Some((Ok(connection), _)) => self.databases.extend(connection.map(Database::new)),
            Some((Err(error), location)) => {
                self.notice = Some(format!("Cannot read the store {}: {error}.", location.path.display()).into())
            }
            None => {}
        }
        Ok(())
    }

    fn fall_back(&mut self, location: &file::Location, error: &anyhow::Error) -> anyhow::Result<()> {
        self.use_memory(Some(location))?;
        // Someone else's store that can be read is being used as meant.
        if !(location.shared && self.databases.len() > 1 && file::is_read_only(error)) {
            self.notice = Some(
                format!("History is kept in memory only. Cannot write {}: {error}.", location.path.display()).into(),
            );
        }
        Ok(())
    }

    /// Stores facts. Returns `false` if the store had to be changed, and so needs every row again.
    pub fn write(&mut self, batch: Batch) -> anyhow::Result<bool> {
        self.notice = self.unreadable.take().or(self.notice.take());
        // The first batch holds the whole fleet, and is not worth copying.
        if self.unwritten.is_empty() {
            self.unwritten = batch
        } else {
            self.unwritten.extend(batch)
        }
        let Some(now) = self.unwritten.last().map(|(time, _)| *time) else { return Ok(true) };
        let database = &mut self.databases[0];
        let written = database.write(&self.cluster, &self.unwritten).map(|()| self.unwritten = Batch::new());
        let error = match written.and_then(|()| database.prune(self.limits, now)) {
            Ok(()) => return Ok(true),
            Err(error)
                if file::is_busy(&error)
                    && self.unwritten.first().is_none_or(|(time, _)| now - *time < TimeDelta::minutes(1)) =>
            {
                return Ok(true);
            }
            Err(error) => anyhow!(error),
        };
        let Some(location) = self.disk.take() else { return Err(error) };
        self.unwritten.clear();
        self.databases.clear();
        if file::is_damage(&error)
            && let Ok(set_aside) = file::set_aside_if_damaged(&location)
        {
            self.use_disk(location)?;
            self.notice = set_aside.map(damage_notice).or(self.notice.take());
        } else {
            self.fall_back(&location, &error)?;
        }
        Ok(false)
    }

    /// What was read, or else nothing, with a notice that says why.
    pub fn or_report<T: Default>(&self, read: anyhow::Result<T>) -> T {
        read.unwrap_or_else(|error| {
            self.unreadable.set(Some(format!("History cannot be read: {error}.").into()));
            T::default()
        })
    }

    /// One autoscaler's past, from each database, the newest first.
    pub fn series(&self, key: &Key, from: Time, to: Time) -> anyhow::Result<Vec<StoredSeries>> {
        self.each(|database, cluster| database.series(cluster, key, from, to))
    }

    /// The rows that were being watched at a moment.
    pub fn rows_at(&self, time: Time, selection: &RowSelection) -> anyhow::Result<PastRows> {
        // Later ones take the place of earlier ones with the same key.
        let parts = self.each(|database, cluster| database.rows_at(cluster, time, selection))?;
        let is_whole = parts.iter().any(|part| part.is_whole);
        Ok(PastRows { rows: parts.into_iter().rev().flat_map(|part| part.rows).collect(), is_whole })
    }

    /// The latest changes of counts and bounds, newest first.
    pub fn timeline(&self, scope: &Scope, before: Time) -> anyhow::Result<Vec<TimelineEntry>> {
        Ok(timeline::merge(self.each(|database, cluster| database.moves(cluster, scope, before))?))
    }

    fn each<T>(&self, read: impl Fn(&Database, i64) -> rusqlite::Result<T>) -> anyhow::Result<Vec<T>> {
        let mut parts = Vec::new();
        for database in &self.databases {
            // One snapshot, and one lock, for all of its queries.
            let _reading = database.connection.unchecked_transaction()?;
            parts.extend(
                find_cluster(&database.connection, &self.cluster)?
                    .map(|cluster| read(database, cluster))
                    .transpose()?,
            );
        }
        Ok(parts)
    }
}

impl Database {
    fn new(connection: Connection) -> Self {
        Self { connection, session: write::Session::default(), pruning: prune::Pruning::default() }
    }
}

fn damage_notice(set_aside: PathBuf) -> Text {
    format!("The store was damaged, and has been set aside as {}.", set_aside.display()).into()
}

/// Rights come and go, so where either side lacks the UID the address decides.
pub(super) fn find_cluster(connection: &Connection, cluster: &ClusterId) -> rusqlite::Result<Option<i64>> {
    let mut select = connection.prepare_cached(
        "SELECT id FROM clusters
         WHERE uid = ?1 OR (uid IS NULL OR ?1 IS NULL) AND id = (SELECT cluster FROM addresses WHERE address = ?2)
         ORDER BY uid IS NULL",
    )?;
    select.query_row(params![cluster.uid.as_deref(), cluster.address], |row| row.get(0)).optional()
}

pub(super) fn find_series(connection: &Connection, cluster: i64, key: &Key) -> rusqlite::Result<Option<i64>> {
    let mut select = connection
        .prepare_cached("SELECT id FROM series WHERE cluster = ? AND namespace = ? AND name = ? AND kind = ?")?;
    select
        .query_row(params![cluster, key.namespace().as_str(), key.name().as_str(), key.kind().name()], |row| row.get(0))
        .optional()
}

pub(super) fn time_of(millis: i64) -> Time {
    Time::from_timestamp_millis(millis).unwrap_or(Time::MAX_UTC)
}

pub(super) type SeriesIds = HashMap<Key, i64>;
