//! What changed across the fleet, for the timeline.

use std::cmp::Reverse;

use itertools::Itertools;
use rusqlite::{Result, params};

use super::{
    Field, Value,
    cluster_store::{Database, time_of},
    read::key,
};
use crate::model::{Key, Scope, Text, Time};

const MOVES_LISTED: usize = 300;
/// A rescale event this near to a change of count is about that change.
const NEAR: i64 = 5000;

/// One change of count or of bounds.
#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEntry {
    pub time: Time,
    pub key: Key,
    pub change: TimelineChange,
    /// The controller's reason for a rescale.
    pub reason: Option<Text>,
    /// It was not seen to happen: it was found afterwards, or told by an event.
    pub inferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimelineChange {
    Replicas {
        from: u32,
        to: u32,
    },
    /// A max of `None` is no limit.
    Bounds {
        old_min: u32,
        new_min: u32,
        old_max: Option<u32>,
        new_max: Option<u32>,
    },
    /// A rescale that only its event tells of, so the count before it is not known.
    RescaleEvent {
        to: u32,
    },
}

impl TimelineEntry {
    fn is_near(&self, other: &Self) -> bool {
        self.key == other.key && (self.time - other.time).num_milliseconds().abs() < NEAR
    }
}

impl Database {
    pub(super) fn moves(&self, cluster: i64, scope: &Scope, before: Time) -> Result<Vec<TimelineEntry>> {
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

fn changed(row: &rusqlite::Row) -> Result<Option<TimelineEntry>> {
    let ([new, new_max], [old, old_max]): (Value, Value) = ([row.get(5)?, row.get(6)?], [row.get(7)?, row.get(8)?]);
    let (Some(key), Some(old), Some(new)) = (key(row)?, old, new) else { return Ok(None) };
    let change = if row.get::<_, u8>(4)? == Field::Requested as u8 {
        TimelineChange::Replicas { from: old, to: new }
    } else {
        TimelineChange::Bounds { old_min: old, new_min: new, old_max, new_max }
    };
    let (inferred, reason) = (row.get(10)?, row.get::<_, Option<String>>(9)?.map(Text::from));
    Ok((old != new || old_max != new_max).then_some(TimelineEntry {
        time: time_of(row.get(3)?),
        key,
        change,
        reason,
        inferred,
    }))
}

fn told(row: &rusqlite::Row) -> Result<Option<TimelineEntry>> {
    let (time, size, reason): (_, u32, String) = (time_of(row.get(3)?), row.get(4)?, row.get(5)?);
    Ok(key(row)?.map(|key| TimelineEntry {
        time,
        key,
        change: TimelineChange::RescaleEvent { to: size },
        reason: Some(reason.into()),
        inferred: true,
    }))
}

/// Newest first. A change that two stores both saw is listed once.
pub fn merge(parts: Vec<Vec<TimelineEntry>>) -> Vec<TimelineEntry> {
    let mut moves: Vec<TimelineEntry> = Vec::new();
    for part in parts {
        let is_known = |new: &TimelineEntry| moves.iter().any(|old| old.is_near(new) && old.change == new.change);
        let fresh = part.into_iter().filter(|new| !is_known(new)).collect_vec();
        moves.extend(fresh);
    }
    // One store may hold an event, and the other the change that it tells of.
    let seen =
        moves.iter().filter(|change| matches!(change.change, TimelineChange::Replicas { .. })).cloned().collect_vec();
    moves.retain(|event| {
        let TimelineChange::RescaleEvent { to: size } = event.change else { return true };
        !seen.iter().any(|change| {
            change.is_near(event) && matches!(change.change, TimelineChange::Replicas { to, .. } if to == size)
        })
    });
    moves.sort_by_key(|change| (Reverse(change.time), change.key.clone()));
    moves.truncate(MOVES_LISTED);
    moves
}
