//! One cluster's history in the store.
//!
//! A value holds from its change until the next, but only while some watch covered it. Starting to
//! watch an unchanged fleet therefore adds one row, and time outside every watch is a gap.

mod moment;
mod moves;
mod prune;
mod read;
mod write;

use std::{cell::Cell, path::PathBuf};

use anyhow::anyhow;
use chrono::TimeDelta;
use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, params};

pub use moment::{Among, Recalled};
pub use moves::Move;

use super::{Batch, Series, store};
use crate::{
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

#[derive(Clone, Debug)]
pub enum Place {
    /// Read and written.
    Disk(store::Location),
    /// Read, while what is new stays in memory.
    DiskForReading(store::Location),
    Memory,
}

pub struct Archive {
    cluster: ClusterId,
    limits: Limits,
    /// The first takes the writes. A second is on disk and only read.
    shelves: Vec<Shelf>,
    /// Where the first is, if on disk.
    disk: Option<store::Location>,
    /// Facts that met a busy store.
    unwritten: Batch,
    /// What the user should know about the store.
    pub notice: Option<Text>,
    /// A read has failed since the last write.
    unreadable: Cell<Option<Text>>,
}

/// One database.
struct Shelf {
    connection: Connection,
    session: write::Session,
    pruning: prune::Pruning,
}

impl Archive {
    /// A store that cannot be used leaves history in memory, and a notice.
    pub fn open(place: Place, cluster: ClusterId, limits: Limits) -> anyhow::Result<Self> {
        let mut archive = Self {
            cluster,
            limits,
            shelves: Vec::new(),
            disk: None,
            unwritten: Batch::new(),
            notice: None,
            unreadable: Cell::new(None),
        };
        match place {
            Place::Disk(location) => archive.use_disk(location)?,
            Place::DiskForReading(location) => archive.use_memory(Some(&location))?,
            Place::Memory => archive.use_memory(None)?,
        }
        Ok(archive)
    }

    pub fn is_on_disk(&self) -> bool {
        self.disk.is_some()
    }

    fn use_disk(&mut self, location: store::Location) -> anyhow::Result<()> {
        match store::open(&location) {
            Ok((connection, set_aside)) => {
                // A crash of scaletop loses nothing at this level; a power cut, only the last seconds.
                connection.pragma_update(None, "synchronous", "NORMAL")?;
                self.notice = set_aside.map(damage_notice);
                (self.shelves, self.disk) = (vec![Shelf::new(connection)], Some(location));
                Ok(())
            }
            Err(error) => self.fall_back(&location, &error),
        }
    }

    fn use_memory(&mut self, reading: Option<&store::Location>) -> anyhow::Result<()> {
        (self.shelves, self.disk) = (vec![Shelf::new(store::in_memory()?)], None);
        self.limits.bytes = self.limits.bytes.min(MEMORY_BYTES);
        match reading.map(|location| (store::open_for_reading(location), location)) {
            Some((Ok(None), location)) if location.shared => {
                self.notice = Some(format!("There is no store at {}.", location.path.display()).into())
            }
            Some((Ok(connection), _)) => self.shelves.extend(connection.map(Shelf::new)),
            Some((Err(error), location)) => {
                self.notice = Some(format!("Cannot read the store {}: {error}.", location.path.display()).into())
            }
            None => {}
        }
        Ok(())
    }

    fn fall_back(&mut self, location: &store::Location, error: &anyhow::Error) -> anyhow::Result<()> {
        self.use_memory(Some(location))?;
        // Someone else's store that can be read is being used as meant.
        if !(location.shared && self.shelves.len() > 1 && store::is_read_only(error)) {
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
        let shelf = &mut self.shelves[0];
        let written = shelf.write(&self.cluster, &self.unwritten).map(|()| self.unwritten = Batch::new());
        let error = match written.and_then(|()| shelf.prune(self.limits, now)) {
            Ok(()) => return Ok(true),
            Err(error)
                if store::is_busy(&error)
                    && self.unwritten.first().is_none_or(|(time, _)| now - *time < TimeDelta::minutes(1)) =>
            {
                return Ok(true);
            }
            Err(error) => anyhow!(error),
        };
        let Some(location) = self.disk.take() else { return Err(error) };
        self.unwritten.clear();
        self.shelves.clear();
        if store::is_damage(&error)
            && let Ok(set_aside) = store::set_aside_if_damaged(&location)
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

    /// One autoscaler's past. While this archive is watching it, the last step has no end.
    pub fn series(&self, key: &Key, from: Time, to: Time) -> anyhow::Result<Series> {
        let mut whole = Series::default();
        for part in self.each(|shelf, cluster| shelf.series(cluster, key, from, to))? {
            whole.fill(&part);
            whole.rescales.extend(part.rescales);
        }
        whole.add_rescales([]);
        Ok(whole)
    }

    /// The rows that were being watched at a moment.
    pub fn rows_at(&self, time: Time, among: &Among) -> anyhow::Result<Recalled> {
        // Later ones take the place of earlier ones with the same key.
        let parts = self.each(|shelf, cluster| shelf.rows_at(cluster, time, among))?;
        let is_whole = parts.iter().any(|part| part.is_whole);
        Ok(Recalled { rows: parts.into_iter().rev().flat_map(|part| part.rows).collect(), is_whole })
    }

    /// The latest changes of counts and bounds, newest first.
    pub fn moves(&self, scope: &Scope, before: Time) -> anyhow::Result<Vec<Move>> {
        Ok(moves::merge(self.each(|shelf, cluster| shelf.moves(cluster, scope, before))?))
    }

    fn each<T>(&self, read: impl Fn(&Shelf, i64) -> rusqlite::Result<T>) -> anyhow::Result<Vec<T>> {
        let mut parts = Vec::new();
        for shelf in &self.shelves {
            // One snapshot, and one lock, for all of its queries.
            let _reading = shelf.connection.unchecked_transaction()?;
            parts.extend(
                find_cluster(&shelf.connection, &self.cluster)?.map(|cluster| read(shelf, cluster)).transpose()?,
            );
        }
        Ok(parts)
    }
}

impl Shelf {
    fn new(connection: Connection) -> Self {
        Self { connection, session: write::Session::default(), pruning: prune::Pruning::default() }
    }
}

fn damage_notice(set_aside: PathBuf) -> Text {
    format!("The store was damaged, and has been set aside as {}.", set_aside.display()).into()
}

/// Rights come and go, so where either side lacks the UID the address decides.
fn find_cluster(connection: &Connection, cluster: &ClusterId) -> rusqlite::Result<Option<i64>> {
    let mut select = connection.prepare_cached(
        "SELECT id FROM clusters
         WHERE uid = ?1 OR (uid IS NULL OR ?1 IS NULL) AND id = (SELECT cluster FROM addresses WHERE address = ?2)
         ORDER BY uid IS NULL",
    )?;
    select.query_row(params![cluster.uid.as_deref(), cluster.address], |row| row.get(0)).optional()
}

fn find_series(connection: &Connection, cluster: i64, key: &Key) -> rusqlite::Result<Option<i64>> {
    let mut select = connection
        .prepare_cached("SELECT id FROM series WHERE cluster = ? AND namespace = ? AND name = ? AND kind = ?")?;
    select
        .query_row(params![cluster, key.namespace().as_str(), key.name().as_str(), key.kind().name()], |row| row.get(0))
        .optional()
}

fn time_of(millis: i64) -> Time {
    Time::from_timestamp_millis(millis).unwrap_or(Time::MAX_UTC)
}

type SeriesIds = HashMap<Key, i64>;

#[cfg(test)]
mod tests;
