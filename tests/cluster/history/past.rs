//! Ten days of history for `web`, put into the store in front of what has really been recorded.

use chrono::{DurationRound, TimeDelta, Utc};
use rusqlite::{Connection, params};

use super::report::{Time, record_until, web};
use crate::lab::{Namespace, Scaletop};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const REASON: &str = "cpu above target";

/// Seconds ago, and the count from then on: a spike of 15 seconds, 3h10m at 8, and 10 minutes at 5.
pub const STEPS: [(i64, u32); 7] =
    [(10 * DAY, 2), (5 * DAY, 10), (5 * DAY - 15, 2), (10 * HOUR, 8), (7 * HOUR - 600, 2), (1800, 5), (1200, 2)];

/// Also returns the whole minute that [`STEPS`] count back from.
pub fn web_with_a_past(prefix: &str) -> (Namespace, Scaletop, Time) {
    let (namespace, scaletop) = web(prefix);
    let origin = Utc::now().duration_trunc(TimeDelta::minutes(1)).expect("a whole minute");
    record_until(&scaletop, &[2]);
    fill(&scaletop, origin).expect("the store takes a past");
    (namespace, scaletop, origin)
}

fn fill(scaletop: &Scaletop, origin: Time) -> rusqlite::Result<()> {
    let store = Connection::open(scaletop.store())?;
    let millis = |ago: i64| origin.timestamp_millis() - ago * 1000;
    store.execute("UPDATE coverage SET since = ?", [millis(STEPS[0].0)])?;
    // The bounds and the state were always as they are now.
    store.execute("UPDATE OR IGNORE changes SET time = ? WHERE track IN (2, 3)", [millis(STEPS[0].0)])?;
    store.execute("DELETE FROM changes WHERE track IN (0, 1)", [])?;
    for (ago, count) in STEPS {
        let values = params![millis(ago), count];
        store.execute("INSERT INTO changes SELECT id, 0, ?, NULL, ?, NULL FROM series", values)?;
        store.execute("INSERT INTO changes SELECT id, 1, ?, NULL, ?, NULL FROM series", values)?;
        store.execute(
            "INSERT INTO load_samples SELECT id, ?, ?, 'cpu', 0, 48000, 50000, 0, NULL, 0 FROM series",
            values,
        )?;
    }
    store.execute("INSERT INTO rescales SELECT id, ?, 5, ? FROM series", params![millis(1800), REASON])?;
    Ok(())
}
