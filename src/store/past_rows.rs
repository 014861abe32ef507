//! The fleet as it stood at a moment in the past.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;
use rusqlite::{Result, params};
use serde_json::json;

use super::{SHORTEST_GAP, cluster_store::Database, read};
use crate::model::{
    Autoscaler, Bounds, Key, Kind, Replicas, Row, Scope, State, TargetKey, TargetKind, TargetStatus, Text, Time,
    WrittenBounds,
};

/// Each series with its last values at `?2`, in one statement. Min and max share a number, to share a search.
const ROWS: &str = "
    SELECT s.namespace, s.name, s.kind, s.id, s.target,
        (SELECT a FROM changes WHERE series = s.id AND track = 0 AND time <= ?2 ORDER BY time DESC LIMIT 1),
        (SELECT a FROM changes WHERE series = s.id AND track = 1 AND time <= ?2 ORDER BY time DESC LIMIT 1),
        (SELECT a << 32 | coalesce(b, ?3) FROM changes WHERE series = s.id AND track = 2 AND time <= ?2 ORDER BY time DESC LIMIT 1),
        (SELECT a FROM changes WHERE series = s.id AND track = 3 AND time <= ?2 ORDER BY time DESC LIMIT 1),
        l.demand, l.metric, l.unit, l.current, l.target
    FROM series s LEFT JOIN loads l
        ON l.series = s.id AND l.time = (SELECT max(time) FROM loads WHERE series = s.id AND time <= ?2)";

/// Which rows are wanted.
#[derive(Clone, Debug)]
pub enum RowSelection {
    Scope(Scope),
    Keys(Vec<Key>),
}

/// Rows as they stood, and how much of the fleet they are.
#[derive(Debug, Default)]
pub struct PastRows {
    pub rows: Vec<Row>,
    /// Every namespace of the scope was being watched, with no label selector.
    pub is_whole: bool,
}

/// What was being watched: kinds in a namespace or all, and single series.
#[derive(Default)]
struct Watched {
    covers: HashSet<(Kind, Option<Text>)>,
    series: HashSet<i64>,
}

impl Database {
    pub(super) fn rows_at(&self, cluster: i64, time: Time, selection: &RowSelection) -> Result<PastRows> {
        let time = time.timestamp_millis();
        let watched = self.watched_at(cluster, time)?;
        if watched.covers.is_empty() && watched.series.is_empty() {
            return Ok(PastRows::default());
        }
        let (filter, wanted) = match selection {
            // The `+` leaves the index out, so that the history is read in the order in which it lies.
            RowSelection::Scope(Scope::All) => ("+s.cluster = ?1 AND ?4 = 'null'", json!(null)),
            RowSelection::Scope(Scope::Only(namespaces)) => {
                ("s.cluster = ?1 AND s.namespace IN (SELECT value FROM json_each(?4))", json!(namespaces))
            }
            RowSelection::Keys(keys) => (
                "s.id IN (SELECT series.id FROM json_each(?4) CROSS JOIN series
                          WHERE cluster = ?1 AND namespace = value ->> 0 AND name = value ->> 1 AND kind = value ->> 2)",
                keys.iter().map(|key| json!([key.namespace(), key.name(), key.kind()])).collect(),
            ),
        };
        let mut select = self.connection.prepare_cached(&format!("{ROWS} WHERE {filter}"))?;
        let parameters = params![cluster, time, Bounds::LARGEST, wanted.to_string()];
        let rows = select.query_map(parameters, |stored| row(stored, &watched))?.flatten_ok().try_collect()?;
        Ok(PastRows { rows, is_whole: matches!(selection, RowSelection::Scope(scope) if watched.covers_all(scope)) })
    }

    fn watched_at(&self, cluster: i64, time: i64) -> Result<Watched> {
        let mut select = self.connection.prepare_cached(
            "SELECT series, kind, namespace FROM watches WHERE cluster = ?1 AND until >= ?2 - ?3 AND since <= ?2",
        )?;
        let mut watched = Watched::default();
        for watch in select.query_map(params![cluster, time, SHORTEST_GAP.num_milliseconds()], |row| row.try_into())? {
            let (series, kind, namespace): (Option<i64>, Option<String>, Option<String>) = watch?;
            watched.series.extend(series);
            watched.covers.extend(kind.as_deref().and_then(Kind::named).map(|kind| (kind, namespace.map(Text::from))));
        }
        Ok(watched)
    }
}

impl Watched {
    fn covers(&self, kind: Kind, namespace: Option<Text>) -> bool {
        self.covers.contains(&(kind, None)) || self.covers.contains(&(kind, namespace))
    }

    fn covers_all(&self, scope: &Scope) -> bool {
        scope.parts().into_iter().all(|namespace| self.covers(Kind::HorizontalPodAutoscaler, namespace))
    }

    fn includes(&self, series: i64, key: &Key) -> bool {
        self.covers(key.kind(), Some(key.namespace().clone())) || self.series.contains(&series)
    }
}

/// `None` if it did not exist then, or nobody was watching it.
fn row(stored: &rusqlite::Row, watched: &Watched) -> Result<Option<Row>> {
    let (id, state) = (stored.get(3)?, stored.get::<_, Option<u32>>(8)?.and_then(State::with_code));
    let Some((key, state)) = read::key(stored)?.filter(|key| watched.includes(id, key)).zip(state) else {
        return Ok(None);
    };
    let (kind, name) = stored.get_ref(4)?.as_str()?.split_once('/').unwrap_or(("?", "?"));
    let target = TargetKey { kind: TargetKind::new("", kind), namespace: key.namespace().clone(), name: name.into() };
    let (requested, ready, bounds): (Option<u32>, _, Option<i64>) = (stored.get(5)?, stored.get(6)?, stored.get(7)?);
    let written = WrittenBounds { min: bounds.map(|both| (both >> 32) as u32), max: bounds.map(|both| both as u32) };
    let autoscaler = Autoscaler {
        metrics: read::load(stored, 9)?.into_iter().map(|load| load.metric).collect(),
        ..Autoscaler::new(key, target, written)
    };
    let counts = requested.map_or(TargetStatus::Unknown, |requested| {
        TargetStatus::Found(Replicas { requested, existing: requested, ready })
    });
    Ok(Some(Row { state, ..Row::unjudged(Arc::new(autoscaler), counts) }))
}
