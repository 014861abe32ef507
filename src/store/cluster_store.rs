//! One cluster's history in the store: what the rest of scaletop writes to and reads from.

use std::cell::Cell;

use anyhow::bail;
use chrono::TimeDelta;
use rusqlite::Connection;

use super::{
    Batch, Limits, PastRows, RowSelection, StoreMode, StoredSeries, TimelineEntry, coverage::OpenCoverage,
    databases::Databases, ids, past_rows, series, sqlite, timeline,
};
use crate::{
    model::{Key, Scope, Text, Time},
    source::ClusterId,
};

/// The most that history may take when it cannot go to disk.
const MEMORY_BYTES: u64 = 64 << 20;

pub struct Store {
    cluster: ClusterId,
    limits: Limits,
    databases: Databases,
    /// Records that met a locked store.
    unwritten: Batch,
    /// What the user should know about the store.
    pub notice: Option<Text>,
    /// Why a read has failed since the last write.
    read_failure: Cell<Option<Text>>,
}

impl Store {
    /// A store that cannot be used leaves history in memory, and a notice.
    pub fn open(mode: StoreMode, cluster: ClusterId, limits: Limits) -> anyhow::Result<Self> {
        let databases = Databases::open(mode)?;
        let notice = databases.notice.clone();
        Ok(Self { cluster, limits, databases, unwritten: Batch::new(), notice, read_failure: Cell::new(None) })
    }

    #[cfg(test)]
    pub fn connection(&self) -> &Connection {
        &self.databases.writer.connection
    }

    /// Fails, with the reason, if what is written stays in memory.
    pub fn require_disk(&self) -> anyhow::Result<()> {
        if self.databases.disk.is_none() {
            bail!("{}", self.databases.write_failure.as_deref().unwrap_or("the store is read-only"));
        }
        Ok(())
    }

    /// Returns `false` if history had to move to another database, which needs every row again.
    pub fn write(&mut self, batch: Batch) -> anyhow::Result<bool> {
        if let Some(failure) = self.read_failure.take() {
            self.notice = Some(failure);
        }
        if self.unwritten.is_empty() {
            // The first batch holds the whole fleet, and is not worth copying.
            self.unwritten = batch;
        } else {
            self.unwritten.extend(batch);
        }
        let Some(&(now, _)) = self.unwritten.last() else { return Ok(true) };
        let Err(error) = self.write_and_prune(now) else { return Ok(true) };

        let waited = self.unwritten.first().map_or(TimeDelta::zero(), |(time, _)| now - *time);
        if sqlite::is_busy(&error) && waited.to_std().unwrap_or_default() < sqlite::LONGEST_LOCK {
            return Ok(true);
        }
        let Some(location) = self.databases.disk.clone() else { return Err(error) };
        self.unwritten.clear();
        // The file is closed first, since it may be about to be renamed.
        self.databases = Databases::in_memory()?;
        self.databases = Databases::after_failure(location, &error)?;
        self.notice = self.databases.notice.clone();
        Ok(false)
    }

    fn write_and_prune(&mut self, now: Time) -> anyhow::Result<()> {
        self.databases.writer.write(&self.cluster, &self.unwritten)?;
        self.unwritten = Batch::new();
        let mut limits = self.limits;
        if self.databases.disk.is_none() {
            limits.bytes = limits.bytes.min(MEMORY_BYTES);
        }
        self.databases.writer.prune(limits, now)
    }

    /// What was read, or else nothing, with a notice that says why.
    pub fn or_report<T: Default>(&self, read: anyhow::Result<T>) -> T {
        match read {
            Ok(value) => value,
            Err(error) => {
                self.read_failure.set(Some(format!("History cannot be read: {error}.").into()));
                T::default()
            }
        }
    }

    /// One autoscaler's past from each database, the writer's first.
    pub fn series(&self, key: &Key, from: Time, to: Time) -> anyhow::Result<Vec<StoredSeries>> {
        self.read_each(|connection, cluster, open| series::read(connection, cluster, open, key, from..to))
    }

    /// The rows that were being watched at a moment. Of two rows with one key, the later one holds.
    pub fn rows_at(&self, time: Time, selection: &RowSelection) -> anyhow::Result<PastRows> {
        let parts = self.read_each(|connection, cluster, _| past_rows::read(connection, cluster, time, selection))?;
        let is_whole = parts.iter().any(|part| part.is_whole);
        Ok(PastRows { rows: parts.into_iter().rev().flat_map(|part| part.rows).collect(), is_whole })
    }

    /// The latest changes of counts and bounds, newest first.
    pub fn timeline(&self, scope: &Scope, before: Time) -> anyhow::Result<Vec<TimelineEntry>> {
        let parts = self.read_each(|connection, cluster, _| timeline::read(connection, cluster, scope, before))?;
        Ok(timeline::merge(parts))
    }

    /// Calls `read` on each database that knows the cluster, with the cluster's id there.
    fn read_each<T>(
        &self,
        read: impl Fn(&Connection, i64, &OpenCoverage) -> rusqlite::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        let read_cluster = |connection: &Connection, open: &OpenCoverage| {
            let cluster = ids::find_cluster(connection, &self.cluster)?;
            cluster.map(|cluster| read(connection, cluster, open)).transpose()
        };
        let Databases { writer, reader, .. } = &self.databases;
        let mut parts = Vec::new();
        parts.extend(writer.read(|connection| read_cluster(connection, &writer.coverage))?);
        if let Some(reader) = reader {
            parts.extend(reader.borrow_mut().read(|connection| read_cluster(connection, &OpenCoverage::default()))?);
        }
        Ok(parts)
    }
}
