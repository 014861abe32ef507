//! The database that takes this process's writes, on disk or in memory.

use rusqlite::Connection;

use super::{Batch, Limits, Record, coverage::OpenCoverage, format, ids, prune::Pruner, write::write_batch};
use crate::{model::Time, source::ClusterId};

pub struct Writer {
    pub connection: Connection,
    pub coverage: OpenCoverage,
    /// The cluster's id in this database, once something has been written.
    cluster: Option<i64>,
    pruner: Pruner,
}

impl Writer {
    pub fn new(connection: Connection) -> Self {
        Self { connection, coverage: OpenCoverage::default(), cluster: None, pruner: Pruner::default() }
    }

    pub fn in_memory() -> anyhow::Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        format::migrate(&mut connection)?;
        Ok(Self::new(connection))
    }

    /// Writes the whole batch or none of it.
    pub fn write(&mut self, cluster: &ClusterId, batch: &Batch) -> anyhow::Result<()> {
        let transaction = format::begin_writing(&mut self.connection)?;
        let cluster = match self.cluster {
            Some(id) => id,
            None => ids::register_cluster(&transaction, cluster)?,
        };
        // A transaction that fails must leave what we know of the database as it was, too.
        let mut coverage = self.coverage.clone();
        write_batch(&transaction, cluster, &mut coverage, batch)?;
        transaction.commit()?;
        self.cluster = Some(cluster);
        self.coverage = coverage;

        if matches!(batch.last(), Some((_, Record::Stopped))) {
            // A copy of the file alone, without its log, then has everything. Nothing is lost if this fails.
            let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
        }
        Ok(())
    }

    pub fn prune(&mut self, limits: Limits, now: Time) -> anyhow::Result<()> {
        self.pruner.take_turn(&mut self.connection, limits, now)
    }

    /// Runs the queries of `read` on one snapshot of the store.
    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> anyhow::Result<T> {
        let snapshot = self.connection.unchecked_transaction()?;
        Ok(read(&snapshot)?)
    }
}
