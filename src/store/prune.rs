//! Keeps history within its age and size, a little at a time. The journal is never touched.

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use rusqlite::{Connection, Result, TransactionBehavior, params};

use super::{Limits, cluster_store::Database};
use crate::model::Time;

/// How long one turn may hold the store, so that no writer's change waits long.
const TURN: Duration = Duration::from_millis(100);
const BETWEEN_LOOKS: TimeDelta = TimeDelta::minutes(1);
/// The size limit never takes the newest history, nor a pass less than this much of the oldest.
const LEAST_KEPT: i64 = 5 * 60_000;

#[derive(Default)]
pub struct Pruning {
    next_look: Time,
    /// The time before which everything goes, and the last series that has been done.
    pass: Option<(i64, i64)>,
}

impl Database {
    pub(super) fn prune(&mut self, limits: Limits, now: Time) -> Result<()> {
        if self.pruning.pass.is_none() && now >= self.pruning.next_look {
            self.pruning = Pruning {
                next_look: now + BETWEEN_LOOKS,
                pass: cutoff(&self.connection, limits, now)?.map(|cutoff| (cutoff, 0)),
            };
        }
        let Some((cutoff, done)) = self.pruning.pass else { return Ok(()) };
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute("DELETE FROM watches WHERE until < ?", [cutoff])?;
        transaction.execute("UPDATE watches SET since = ?1 WHERE since < ?1", [cutoff])?;
        let last = prune_series(&transaction, cutoff, done)?;
        // It gives back one page for each row that is read from it.
        transaction.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        transaction.commit()?;
        self.pruning.pass = last.map(|last| (cutoff, last));
        if last.is_none() {
            // One pass may not have been enough.
            self.pruning.next_look = now;
        }
        Ok(())
    }
}

fn cutoff(connection: &Connection, limits: Limits, now: Time) -> Result<Option<i64>> {
    let Some(oldest) =
        connection.query_row("SELECT min(since) FROM watches", [], |row| row.get::<_, Option<i64>>(0))?
    else {
        return Ok(None);
    };
    let size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    let bytes = connection.query_row(size, [], |row| row.get::<_, i64>(0))?.unsigned_abs();
    let (now, retention) = (now.timestamp_millis(), limits.retention.num_milliseconds());
    // A pass visits every series, so it waits until there is something worth taking.
    let too_old = (oldest < now - retention - (retention / 100).min(3_600_000)).then_some(now - retention);
    let excess = (1.0 - limits.bytes as f64 / bytes as f64).max(0.1);
    let too_much = (bytes > limits.bytes && oldest < now - 2 * LEAST_KEPT)
        .then(|| (oldest + ((now - oldest) as f64 * excess) as i64).clamp(oldest + LEAST_KEPT, now - LEAST_KEPT));
    Ok(too_old.max(too_much))
}

/// Returns the last series done, if the turn ran out before they all were.
fn prune_series(connection: &Connection, cutoff: i64, after: i64) -> Result<Option<i64>> {
    // The newest row before the cutoff stays, since it says how the kept time began.
    const STATEMENTS: [&str; 3] = [
        "DELETE FROM changes WHERE (series, track, time) IN (
             SELECT ?1, tracks.column1, old.time FROM (VALUES (0), (1), (2), (3)) tracks CROSS JOIN changes old
             WHERE old.series = ?1 AND old.track = tracks.column1
             AND old.time < (SELECT max(time) FROM changes WHERE series = ?1 AND track = tracks.column1 AND time <= ?2))",
        "DELETE FROM loads WHERE series = ?1 AND time < (SELECT max(time) FROM loads WHERE series = ?1 AND time <= ?2)",
        "DELETE FROM rescales WHERE series = ?1 AND time < ?2",
    ];
    const FORGET: &str = "DELETE FROM series WHERE id = ?1 AND (
        (SELECT a IS NULL AND time < ?2 FROM changes WHERE series = ?1 AND track = 3 ORDER BY time DESC LIMIT 1)
        OR NOT EXISTS (SELECT 1 FROM watches WHERE cluster = series.cluster))";
    let started = Instant::now();
    let ids: Vec<i64> = connection
        .prepare_cached("SELECT id FROM series WHERE id > ? ORDER BY id")?
        .query_map([after], |row| row.get(0))?
        .collect::<Result<_>>()?;
    for id in ids {
        for statement in STATEMENTS {
            connection.prepare_cached(statement)?.execute(params![id, cutoff])?;
        }
        if connection.prepare_cached(FORGET)?.execute(params![id, cutoff])? > 0 {
            ["changes", "loads", "rescales"].iter().try_for_each(|table| {
                connection.execute(&format!("DELETE FROM {table} WHERE series = ?"), [id]).map(drop)
            })?;
        }
        if started.elapsed() > TURN {
            return Ok(Some(id));
        }
    }
    Ok(None)
}
