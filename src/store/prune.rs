//! Keeps history within its age and size, a little at a time.

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use rusqlite::{Connection, Result};

use super::{Limits, format};
use crate::model::Time;

/// How long one turn may hold the store's lock, so that no other writer waits long.
const TURN: Duration = Duration::from_millis(100);
const BETWEEN_CHECKS: TimeDelta = TimeDelta::minutes(1);
/// In milliseconds. The size limit never takes this much of the newest history, and takes at least this much.
const SMALLEST_SLICE: i64 = 5 * 60_000;
const HOUR: i64 = 3_600_000;

/// Each deletes what the series `?1` has from before the time `?2`.
/// The newest value from before that time stays, since it says how the kept time began.
const DELETE_OLD: [&str; 3] = [
    "DELETE FROM changes WHERE (series, track, time) IN (
         SELECT ?1, tracks.column1, old.time FROM (VALUES (0), (1), (2), (3)) tracks CROSS JOIN changes old
         WHERE old.series = ?1 AND old.track = tracks.column1
         AND old.time < (SELECT max(time) FROM changes WHERE series = ?1 AND track = tracks.column1 AND time <= ?2))",
    "DELETE FROM load_samples
     WHERE series = ?1 AND time < (SELECT max(time) FROM load_samples WHERE series = ?1 AND time <= ?2)",
    "DELETE FROM rescales WHERE series = ?1 AND time < ?2",
];

/// Deletes the series `?1` if its autoscaler was gone by the time `?2`, or nothing is left of its cluster.
const DELETE_SERIES: &str = "
    DELETE FROM series WHERE id = ?1 AND (
        (SELECT a IS NULL AND time < ?2 FROM changes WHERE series = ?1 AND track = 3 ORDER BY time DESC LIMIT 1)
        OR NOT EXISTS (SELECT 1 FROM coverage WHERE cluster = series.cluster))";

#[derive(Default)]
pub struct Pruner {
    next_check: Time,
    pass: Option<Pass>,
}

/// One visit to every series, which may take several turns.
#[derive(Clone, Copy)]
struct Pass {
    /// Everything from before this time goes.
    cutoff: i64,
    last_series_done: i64,
}

impl Pruner {
    pub fn take_turn(&mut self, connection: &mut Connection, limits: Limits, now: Time) -> anyhow::Result<()> {
        if self.pass.is_none() && now >= self.next_check {
            let cutoff = cutoff(connection, limits, now.timestamp_millis())?;
            self.pass = cutoff.map(|cutoff| Pass { cutoff, last_series_done: 0 });
            self.next_check = now + BETWEEN_CHECKS;
        }
        let Some(pass) = self.pass else { return Ok(()) };

        let transaction = format::begin_writing(connection)?;
        transaction.execute("DELETE FROM coverage WHERE until < ?", [pass.cutoff])?;
        transaction.execute("UPDATE coverage SET since = ?1 WHERE since < ?1", [pass.cutoff])?;
        let rest = continue_pass(&transaction, pass)?;
        // This pragma gives back one page for each row that is read from it.
        transaction.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        transaction.commit()?;

        self.pass = rest;
        if rest.is_none() {
            // One pass may not have been enough.
            self.next_check = now;
        }
        Ok(())
    }
}

/// The time before which history must go, if any must.
fn cutoff(connection: &Connection, limits: Limits, now: i64) -> Result<Option<i64>> {
    let oldest: Option<i64> = connection.query_row("SELECT min(since) FROM coverage", [], |row| row.get(0))?;
    let Some(oldest) = oldest else { return Ok(None) };
    let bytes: i64 = connection.query_row(
        "SELECT (page_count - freelist_count) * page_size
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
        [],
        |row| row.get(0),
    )?;
    let by_age = cutoff_by_age(oldest, now, limits.retention.num_milliseconds());
    let by_size = cutoff_by_size(oldest, now, bytes.unsigned_abs(), limits.bytes);
    Ok(by_age.max(by_size))
}

fn cutoff_by_age(oldest: i64, now: i64, retention: i64) -> Option<i64> {
    let cutoff = now - retention;
    // A pass visits every series, so it waits until there is something worth taking.
    let slack = (retention / 100).min(HOUR);
    (oldest < cutoff - slack).then_some(cutoff)
}

/// Takes the share of the time that the store is over its size, and at least a tenth.
fn cutoff_by_size(oldest: i64, now: i64, bytes: u64, max_bytes: u64) -> Option<i64> {
    if bytes <= max_bytes || now - oldest <= 2 * SMALLEST_SLICE {
        return None;
    }
    let excess = (1.0 - max_bytes as f64 / bytes as f64).max(0.1);
    let cutoff = oldest + ((now - oldest) as f64 * excess) as i64;
    Some(cutoff.clamp(oldest + SMALLEST_SLICE, now - SMALLEST_SLICE))
}

/// Returns what is left of the pass, if the turn ran out first.
fn continue_pass(connection: &Connection, pass: Pass) -> Result<Option<Pass>> {
    let started = Instant::now();
    let mut select = connection.prepare_cached("SELECT id FROM series WHERE id > ? ORDER BY id")?;
    let remaining: Vec<i64> = select.query_map([pass.last_series_done], |row| row.get(0))?.collect::<Result<_>>()?;
    for series in remaining {
        prune_series(connection, series, pass.cutoff)?;
        if started.elapsed() > TURN {
            return Ok(Some(Pass { last_series_done: series, ..pass }));
        }
    }
    Ok(None)
}

fn prune_series(connection: &Connection, series: i64, cutoff: i64) -> Result<()> {
    for statement in DELETE_OLD {
        connection.prepare_cached(statement)?.execute([series, cutoff])?;
    }
    let was_deleted = connection.prepare_cached(DELETE_SERIES)?.execute([series, cutoff])? > 0;
    if was_deleted {
        for table in ["changes", "load_samples", "rescales"] {
            connection.execute(&format!("DELETE FROM {table} WHERE series = ?"), [series])?;
        }
    }
    Ok(())
}
