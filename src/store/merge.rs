//! Stores each change once and in order, however many scaletops are recording it.
//!
//! Every writer sees a change under the same revision, but each sees it at its own time. So a new
//! change is placed among the stored ones by its revision, and then:
//!
//! 1. If the change before it has the same value, it has been stored already.
//! 2. Its time is moved, if need be, to fall between its neighbours.
//! 3. If the change after it has the same value, that one is deleted. It came from a writer that
//!    started later, and so first met this value under a later revision.

use rusqlite::{Connection, Result, params};

use super::columns::Track;

/// How far behind another writer this one may be, in milliseconds, and still be put in order by revision.
const LONGEST_LAG: i64 = 60_000;
/// Two writers come to a state, which has no revision, within about this many milliseconds of each other.
const SAME_MOMENT: i64 = 1000;

/// One row of the table `changes`.
#[derive(Clone, Copy, Debug)]
pub struct TrackChange {
    pub time: i64,
    pub revision: Option<i64>,
    pub value: Value,
}

/// What the two columns mean depends on the track: see `sql/schema.sql`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub a: Option<u32>,
    pub b: Option<u32>,
}

/// The stored changes on either side of a new one.
struct Neighbours {
    before: Option<TrackChange>,
    after: Option<TrackChange>,
}

pub fn store(connection: &Connection, series: i64, track: Track, new: TrackChange) -> Result<()> {
    let Neighbours { before, after } = neighbours(connection, series, track, new)?;
    if before.is_some_and(|before| before.value == new.value) {
        return Ok(());
    }

    let mut time = new.time;
    if let Some(after) = after {
        time = time.min(after.time - 1);
    }
    if let Some(before) = before {
        time = time.max(before.time + 1);
    }

    if let Some(after) = after
        && after.value == new.value
    {
        let mut delete =
            connection.prepare_cached("DELETE FROM changes WHERE series = ? AND track = ? AND time = ?")?;
        delete.execute(params![series, track, after.time])?;
    }
    let mut insert = connection.prepare_cached(
        "INSERT OR IGNORE INTO changes (series, track, time, revision, a, b) VALUES (?, ?, ?, ?, ?, ?)",
    )?;
    insert.execute(params![series, track, time, new.revision, new.value.a, new.value.b])?;
    Ok(())
}

fn neighbours(connection: &Connection, series: i64, track: Track, new: TrackChange) -> Result<Neighbours> {
    let mut select = connection.prepare_cached(
        "SELECT time, revision, a, b FROM changes WHERE series = ? AND track = ? AND time <= ? ORDER BY time DESC",
    )?;
    let newest_first = select.query_map(params![series, track, new.time + LONGEST_LAG], |row| {
        Ok(TrackChange { time: row.get(0)?, revision: row.get(1)?, value: Value { a: row.get(2)?, b: row.get(3)? } })
    })?;
    let mut after = None;
    for stored in newest_first {
        let stored = stored?;
        if !comes_after(stored, new) {
            return Ok(Neighbours { before: Some(stored), after });
        }
        after = Some(stored);
    }
    Ok(Neighbours { before: None, after })
}

fn comes_after(stored: TrackChange, new: TrackChange) -> bool {
    // An old change comes before, whatever its revision: revisions start again when a cluster is restored.
    let is_recent = stored.time > new.time - LONGEST_LAG;
    match (stored.revision, new.revision) {
        (Some(stored_revision), Some(new_revision)) => is_recent && stored_revision > new_revision,
        (None, Some(_)) => stored.time > new.time,
        (_, None) => stored.time > new.time + SAME_MOMENT,
    }
}
