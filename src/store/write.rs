//! Facts into rows. Several processes may be telling the same story at once.

use foldhash::{HashMap, HashSet};
use rusqlite::{Connection, Result, TransactionBehavior, params};

use super::{
    Batch, Field, Observation, Record, Value, WatchScope,
    cluster_store::{Database, SeriesIds, find_cluster, find_series},
    read::unit_code,
};
use crate::{
    model::{Key, Metric, Quantity, Time},
    source::ClusterId,
};

/// How far behind another writer this one may be, in milliseconds, and still be put in order.
const LAG: i64 = 60_000;

/// What this process has under way in one database.
#[derive(Clone, Default)]
pub struct Session {
    cluster: Option<i64>,
    /// Our open watches: of whole kinds, and of single autoscalers.
    pub watches: Vec<i64>,
    pub sighted: HashMap<Key, i64>,
}

struct Writer<'a> {
    connection: &'a Connection,
    session: &'a mut Session,
    cluster: i64,
    series: SeriesIds,
}

impl Database {
    pub(super) fn write(&mut self, cluster: &ClusterId, batch: &Batch) -> Result<()> {
        // A transaction that fails must leave the session as it was, too.
        let mut session = self.session.clone();
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let cluster =
            *session.cluster.insert(self.session.cluster.map_or_else(|| register(&transaction, cluster), Ok)?);
        let mut writer =
            Writer { connection: &transaction, session: &mut session, cluster, series: SeriesIds::default() };
        batch.iter().try_for_each(|(time, record)| writer.write(time.timestamp_millis(), record))?;
        // To just past the last record, or a change that ends the batch would have lasted no time.
        batch.last().map_or(Ok(()), |(time, _)| writer.extend_watches(time.timestamp_millis() + 1))?;
        transaction.commit()?;
        self.session = session;
        if matches!(batch.last(), Some((_, Record::Stopped))) {
            // So that a copy of the file alone, without its log, has everything. It is safe without.
            let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
        }
        Ok(())
    }
}

fn register(connection: &Connection, cluster: &ClusterId) -> Result<i64> {
    let upsert = "INSERT INTO clusters (id, uid) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET uid = coalesce(uid, ?2) RETURNING id";
    let id =
        connection
            .query_row(upsert, params![find_cluster(connection, cluster)?, cluster.uid.as_deref()], |row| row.get(0))?;
    connection.execute("INSERT OR REPLACE INTO addresses VALUES (?, ?)", params![cluster.address, id])?;
    Ok(id)
}

impl Writer<'_> {
    fn run(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters).map(drop)
    }

    fn write(&mut self, time: i64, record: &Record) -> Result<()> {
        match record {
            Record::Watching(covers, present) => self.begin(time, covers, present),
            Record::InSight(key, true) => {
                let series = self.series(key)?;
                self.run(
                    "INSERT INTO watches (cluster, series, since, until) VALUES (?, ?, ?3, ?3)",
                    params![self.cluster, series, time],
                )?;
                self.session.sighted.insert(key.clone(), self.connection.last_insert_rowid());
                Ok(())
            }
            Record::InSight(key, false) => {
                self.session.sighted.remove(key).map_or(Ok(()), |watch| self.extend(watch, time))
            }
            Record::StillWatching => Ok(()),
            Record::Stopped => {
                self.extend_watches(time)?;
                (self.session.watches, self.session.sighted) = Default::default();
                Ok(())
            }
            Record::Seen(observation) => self.seen(time, observation),
            Record::Gone(key) => {
                let series = self.series(key)?;
                self.change(series, Field::State, time, [None; 2], None)
            }
            Record::Rescale(key, rescale) => {
                let series = self.series(key)?;
                let insert = |time: &Time| {
                    self.run(
                        "INSERT OR IGNORE INTO rescales VALUES (?, ?, ?, ?)",
                        params![series, time.timestamp_millis(), rescale.size, rescale.reason.as_str()],
                    )
                };
                [rescale.first, rescale.last].iter().try_for_each(insert)
            }
        }
    }

    fn seen(&mut self, time: i64, observation: &Observation) -> Result<()> {
        let autoscaler = &observation.autoscaler;
        let series = self.series(&autoscaler.key)?;
        if observation.is_first {
            let target = autoscaler.target.to_string();
            self.run("UPDATE series SET target = ?1 WHERE id = ?2 AND target != ?1", params![target, series])?;
        }
        for (track, value, revision) in observation.changes() {
            self.change(series, track, time, value, revision.map(u64::cast_signed))?;
        }
        observation.load.map_or(Ok(()), |demand| self.load(series, time, demand, autoscaler.leading_metric()))
    }

    fn series(&mut self, key: &Key) -> Result<i64> {
        if let Some(id) = self.series.get(key) {
            return Ok(*id);
        }
        let id = match find_series(self.connection, self.cluster, key)? {
            Some(id) => id,
            None => {
                let names = params![self.cluster, key.namespace().as_str(), key.name().as_str(), key.kind().name()];
                self.run("INSERT INTO series (cluster, namespace, name, kind) VALUES (?, ?, ?, ?)", names)?;
                self.connection.last_insert_rowid()
            }
        };
        self.series.insert(key.clone(), id);
        Ok(id)
    }

    /// Opens watches, and ends the lines of autoscalers that were deleted while nobody looked.
    fn begin(&mut self, time: i64, covers: &[WatchScope], present: &[Key]) -> Result<()> {
        let present: HashSet<_> = present.iter().map(|key| self.series(key)).collect::<Result<_>>()?;
        for (kind, namespace) in covers {
            let (kind, namespace) = (kind.name(), namespace.as_deref());
            self.run(
                "INSERT INTO watches (cluster, kind, namespace, since, until) VALUES (?, ?, ?, ?4, ?4)",
                params![self.cluster, kind, namespace, time],
            )?;
            self.session.watches.push(self.connection.last_insert_rowid());
            let mut select = self.connection.prepare_cached(
                "SELECT id FROM series WHERE cluster = ? AND kind = ? AND coalesce(namespace = ?, true)",
            )?;
            let known: Vec<i64> =
                select.query_map(params![self.cluster, kind, namespace], |row| row.get(0))?.collect::<Result<_>>()?;
            known
                .into_iter()
                .filter(|id| !present.contains(id))
                .try_for_each(|id| self.change(id, Field::State, time, [None; 2], None))?;
        }
        Ok(())
    }

    fn extend_watches(&self, time: i64) -> Result<()> {
        self.session.watches.iter().chain(self.session.sighted.values()).try_for_each(|watch| self.extend(*watch, time))
    }

    /// This can also shorten a watch: a silent network is noticed only after it began.
    fn extend(&self, watch: i64, time: i64) -> Result<()> {
        self.run("UPDATE watches SET until = max(since, ?) WHERE id = ?", params![time, watch])
    }

    /// Every writer sees a change under the same revision, whenever it sees it. So a revision that
    /// is there is not stored again, and one that comes late goes in before its successors. A writer
    /// that starts later first meets a value under a later revision, and its row then gives way.
    fn change(&self, series: i64, track: Field, mut time: i64, value: Value, revision: Option<i64>) -> Result<()> {
        let mut select = self.connection.prepare_cached(
            "SELECT time, revision, a, b FROM changes WHERE series = ? AND track = ? AND time <= ? ORDER BY time DESC",
        )?;
        let mut newest_first = select.query(params![series, track as u8, time + LAG])?;
        let (seen_at, mut repeat) = (time, None);
        while let Some(row) = newest_first.next()? {
            let (other_time, other_revision): (i64, Option<i64>) = (row.get(0)?, row.get(1)?);
            let is_later = match revision.zip(other_revision).filter(|_| other_time > seen_at - LAG) {
                Some((own, other)) => other > own,
                None => other_time > seen_at + i64::from(revision.is_none()) * 1000,
            };
            let is_same = [row.get::<_, Option<u32>>(2)?, row.get(3)?] == value;
            if is_later {
                (time, repeat) = (time.min(other_time - 1), is_same.then_some(other_time));
            } else if is_same {
                return Ok(());
            } else {
                time = time.max(other_time + 1);
                break;
            }
        }
        drop(newest_first);
        if let Some(repeat) = repeat {
            self.run(
                "DELETE FROM changes WHERE series = ? AND track = ? AND time = ?",
                params![series, track as u8, repeat],
            )?;
        }
        self.run(
            "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?, ?)",
            params![series, track as u8, time, revision, value[0], value[1]],
        )
    }

    fn load(&self, series: i64, time: i64, demand: Option<u32>, metric: Option<&Metric>) -> Result<()> {
        let millis = |value: Option<Quantity>| value.and_then(|value| i64::try_from(value.millis()).ok());
        let (current, target) =
            (millis(metric.and_then(|metric| metric.current)), millis(metric.and_then(|metric| metric.target)));
        self.run(
            "INSERT OR IGNORE INTO loads SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
             WHERE (?3, ?6, ?7) IS NOT (SELECT demand, current, target FROM loads WHERE series = ?1 AND time <= ?2 ORDER BY time DESC LIMIT 1)",
            params![series, time, demand, metric.map(Metric::label), metric.map(unit_code), current, target],
        )
    }
}
