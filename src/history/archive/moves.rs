//! What changed across the fleet, for the timeline.

use std::cmp::Reverse;

use itertools::Itertools;
use rusqlite::{Result, params};

use super::{Shelf, read::key, time_of};
use crate::{
    history::recorder::{Track, Value},
    model::{Key, Limit, Scope, Text, Time},
};

const MOVES_LISTED: usize = 300;
/// A rescale event this near to a change of count is about that change.
const NEAR: i64 = 5000;

/// One change of count or of bounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Move {
    pub time: Time,
    pub key: Key,
    pub what: String,
    /// `None` for a change of bounds, and where the count before is not known.
    pub rising: Option<bool>,
    pub reason: Text,
    /// It was not seen to happen: it was found afterwards, or told by an event.
    pub inferred: bool,
}

impl Move {
    fn is_near(&self, other: &Self) -> bool {
        self.key == other.key && (self.time - other.time).num_milliseconds().abs() < NEAR
    }
}

impl Shelf {
    pub(super) fn moves(&self, cluster: i64, scope: &Scope, before: Time) -> Result<Vec<Move>> {
        let namespaces = match scope {
            Scope::All => None,
            Scope::Only(namespaces) => serde_json::to_string(namespaces).ok(),
        };
        let parameters = params![cluster, namespaces, before.timestamp_millis(), NEAR];
        let mut select = self.connection.prepare_cached(
            "SELECT s.namespace, s.name, s.kind, c.time, c.track, c.a, c.b, p.a, p.b,
                    (SELECT reason FROM rescales r WHERE r.series = s.id AND r.size = c.a AND c.track = 0 AND r.time BETWEEN c.time - ?4 AND c.time + ?4),
                    EXISTS (SELECT 1 FROM watches w WHERE w.cluster = ?1 AND w.until >= c.time AND w.since = c.time)
             FROM changes c INDEXED BY moves CROSS JOIN series s ON s.id = c.series CROSS JOIN changes p ON p.series = c.series AND p.track = c.track
                  AND p.time = (SELECT max(time) FROM changes WHERE series = c.series AND track = c.track AND time < c.time)
             WHERE c.track IN (0, 2) AND c.time <= ?3 AND s.cluster = ?1 AND (?2 IS NULL OR s.namespace IN (SELECT value FROM json_each(?2)))
             ORDER BY c.time DESC",
        )?;
        let seen = select.query_map(parameters, changed)?.filter_map(Result::transpose).take(MOVES_LISTED);
        let mut select = self.connection.prepare_cached(
            "SELECT s.namespace, s.name, s.kind, r.time, r.size, r.reason FROM rescales r INDEXED BY rescale_times CROSS JOIN series s ON s.id = r.series
             WHERE r.time <= ?3 AND s.cluster = ?1 AND (?2 IS NULL OR s.namespace IN (SELECT value FROM json_each(?2)))
             AND NOT EXISTS (SELECT 1 FROM changes c WHERE c.series = s.id AND c.track = 0 AND c.a = r.size AND c.time BETWEEN r.time - ?4 AND r.time + ?4)
             AND r.time >= ?5 ORDER BY r.time DESC",
        )?;
        let mut moves: Vec<_> = seen.collect::<Result<_>>()?;
        let oldest = moves.get(MOVES_LISTED - 1).map_or(0, |oldest| oldest.time.timestamp_millis());
        let told = select.query_map(params![cluster, namespaces, before.timestamp_millis(), NEAR, oldest], told)?;
        told.filter_map(Result::transpose).take(MOVES_LISTED).process_results(|told| moves.extend(told))?;
        Ok(moves)
    }
}

fn changed(row: &rusqlite::Row) -> Result<Option<Move>> {
    let ([new, new_max], [old, old_max]): (Value, Value) = ([row.get(5)?, row.get(6)?], [row.get(7)?, row.get(8)?]);
    let (Some(key), Some(old), Some(new)) = (key(row)?, old, new) else { return Ok(None) };
    let (what, rising) = if row.get::<_, u8>(4)? == Track::Requested as u8 {
        (format!("{old} → {new}"), Some(new > old))
    } else {
        let min = (old != new).then(|| format!("min {old} → {new}"));
        (
            min.into_iter()
                .chain((old_max != new_max).then(|| format!("max {} → {}", Limit(old_max), Limit(new_max))))
                .join(", "),
            None,
        )
    };
    let (inferred, reason) = (row.get(10)?, row.get::<_, Option<String>>(9)?);
    let reason =
        reason.unwrap_or_else(|| if inferred { "while nobody was watching".to_owned() } else { String::new() }).into();
    Ok((old != new || old_max != new_max).then_some(Move {
        time: time_of(row.get(3)?),
        key,
        what,
        rising,
        reason,
        inferred,
    }))
}

fn told(row: &rusqlite::Row) -> Result<Option<Move>> {
    let (time, size, reason): (_, u32, String) = (time_of(row.get(3)?), row.get(4)?, row.get(5)?);
    Ok(key(row)?.map(|key| Move {
        time,
        key,
        what: format!("? → {size}"),
        rising: None,
        reason: format!("{reason} (from an event)").into(),
        inferred: true,
    }))
}

/// Newest first. A change that two stores both saw is listed once.
pub fn merge(parts: Vec<Vec<Move>>) -> Vec<Move> {
    let mut moves: Vec<Move> = Vec::new();
    for part in parts {
        let is_known = |new: &Move| moves.iter().any(|old| old.is_near(new) && old.what == new.what);
        let fresh = part.into_iter().filter(|new| !is_known(new)).collect_vec();
        moves.extend(fresh);
    }
    // One store may hold an event, and the other the change that it tells of.
    let seen = moves.iter().filter(|change| change.rising.is_some()).cloned().collect_vec();
    moves.retain(|event| {
        let Some(outcome) = event.what.strip_prefix('?') else { return true };
        !seen.iter().any(|change| change.is_near(event) && change.what.ends_with(outcome))
    });
    moves.sort_by_key(|change| (Reverse(change.time), change.key.clone()));
    moves.truncate(MOVES_LISTED);
    moves
}
