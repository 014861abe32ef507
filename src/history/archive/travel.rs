//! The whole fleet in the past: as it stood at a moment, and what changed.

use std::{cmp::Reverse, sync::Arc};

use foldhash::HashSet;
use itertools::Itertools;
use rusqlite::{OptionalExtension, Result, params};

use super::{Shelf, read, time_of};
use crate::{
    history::{
        SHORTEST_GAP,
        recorder::{Track, Value},
    },
    model::{
        Autoscaler, Key, Kind, Limit, Replicas, Row, Scope, State, TargetKey, TargetKind, TargetStatus, Text, Time,
        WrittenBounds,
    },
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

/// Reads `namespace, name, kind` from the first three columns. `None` is a kind we do not know.
fn key(row: &rusqlite::Row) -> Result<Option<Key>> {
    let text = |column| row.get_ref(column).map(|value| value.as_str().unwrap_or_default());
    let (namespace, name) = (text(0)?, text(1)?);
    Ok(Kind::named(text(2)?).map(|kind| Key::new(kind, namespace, name)))
}

impl Shelf {
    pub(super) fn rows_at(&self, cluster: i64, time: Time, scope: &Scope) -> Result<Vec<Row>> {
        let time = time.timestamp_millis();
        let mut select = self.connection.prepare_cached(
            "SELECT series, kind, namespace FROM watches WHERE cluster = ?1 AND until >= ?2 - ?3 AND since <= ?2",
        )?;
        let watches =
            select.query_map(params![cluster, time, SHORTEST_GAP.num_milliseconds()], |row| row.try_into())?;
        let watches: HashSet<(Option<i64>, Option<String>, Option<String>)> = watches.collect::<Result<_>>()?;
        let was_watched = |id: i64, key: &Key| {
            let of_kind =
                |namespace: Option<&Text>| (None, Some(key.kind().name().to_owned()), namespace.map(Text::to_string));
            watches.contains(&of_kind(None))
                || watches.contains(&of_kind(Some(key.namespace())))
                || watches.contains(&(Some(id), None, None))
        };

        let mut all = self
            .connection
            .prepare_cached("SELECT namespace, name, kind, id, target FROM series WHERE cluster = ? ORDER BY id")?;
        let (mut all, mut rows) = (all.query([cluster])?, Vec::new());
        while let Some(series) = all.next()? {
            let id = series.get(3)?;
            if let Some(key) = key(series)?.filter(|key| scope.contains(key.namespace()) && was_watched(id, key)) {
                rows.extend(self.row_at(id, key, &series.get::<_, String>(4)?, time)?);
            }
        }
        Ok(rows)
    }

    fn row_at(&self, id: i64, key: Key, target: &str, time: i64) -> Result<Option<Row>> {
        let mut select = self.connection.prepare_cached(
            "SELECT a, b FROM changes WHERE series = ? AND track = ? AND time <= ? ORDER BY time DESC LIMIT 1",
        )?;
        let mut value = |track: Track| {
            select
                .query_row(params![id, track as u8, time], |row| Ok([row.get(0)?, row.get(1)?]))
                .optional()
                .map(Option::unwrap_or_default)
        };
        let [state, _]: Value = value(Track::State)?;
        let Some(state) = state.and_then(State::with_code) else { return Ok(None) };
        let ([requested, _], [ready, _], [min, max]) =
            (value(Track::Requested)?, value(Track::Ready)?, value(Track::Bounds)?);
        let mut select = self.connection.prepare_cached("SELECT demand, metric, unit, current, target FROM loads WHERE series = ? AND time <= ? ORDER BY time DESC LIMIT 1")?;
        let load = select.query_row(params![id, time], read::load).optional()?.flatten();

        let (kind, name) = target.split_once('/').unwrap_or(("?", "?"));
        let target =
            TargetKey { kind: TargetKind::new("", kind), namespace: key.namespace().clone(), name: name.into() };
        let written = WrittenBounds { min, max: max.or(Some(crate::model::Bounds::LARGEST)) };
        let autoscaler = Autoscaler {
            metrics: load.into_iter().map(|load| load.metric).collect(),
            ..Autoscaler::new(key, target, written)
        };
        let counts = requested.map_or(TargetStatus::Unknown, |requested| {
            TargetStatus::Found(Replicas { requested, existing: requested, ready })
        });
        Ok(Some(Row { state, ..Row::unjudged(Arc::new(autoscaler), counts) }))
    }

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
