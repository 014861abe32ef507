//! Rows into a series.

use std::sync::Arc;

use itertools::Itertools;
use rusqlite::{Result, params};

use super::{
    Field, Load, SHORTEST_GAP, Value,
    cluster_store::{Database, find_series, time_of},
};
use crate::model::{Aim, Key, Kind, Metric, MetricSource, Notation, Quantity, Text, Time};

#[derive(Default)]
pub struct StoredSeries {
    pub changes: Vec<(Time, StoredChange)>,
    pub rescales: Vec<(Time, u32, Text)>,
}

/// Something that happened to one autoscaler.
pub enum StoredChange {
    Watched(bool),
    Change(Field, Value),
    Load(Option<Arc<Load>>),
}

/// How a stored metric value is shown. Released codes never change.
pub fn unit_code(metric: &Metric) -> u8 {
    match (metric.aim, metric.notation) {
        (Aim::Utilization, _) => 0,
        (_, Notation::Decimal) => 1,
        (_, Notation::Binary) => 2,
    }
}

/// Reads `namespace, name, kind` from the first three columns. `None` is a kind we do not know.
pub fn key(row: &rusqlite::Row) -> Result<Option<Key>> {
    let text = |column| row.get_ref(column).map(|value| value.as_str().unwrap_or_default());
    let (namespace, name) = (text(0)?, text(1)?);
    Ok(Kind::named(text(2)?).map(|kind| Key::new(kind, namespace, name)))
}

/// Reads `demand, metric, unit, current, target`, starting at the column `first`.
pub fn load(row: &rusqlite::Row, first: usize) -> Result<Option<Load>> {
    let Some(name) = row.get::<_, Option<String>>(first + 1)? else { return Ok(None) };
    let (unit, current, target): (u8, Option<i64>, Option<i64>) =
        (row.get(first + 2)?, row.get(first + 3)?, row.get(first + 4)?);
    let mut metric = Metric::new(
        MetricSource::External,
        &name,
        if unit == 0 { Aim::Utilization } else { Aim::Value },
        target.map(Quantity::from_millis),
    );
    (metric.current, metric.notation) =
        (current.map(Quantity::from_millis), if unit == 2 { Notation::Binary } else { Notation::Decimal });
    Ok(Some(Load { demand: row.get(first)?, metric }))
}

impl Database {
    pub(super) fn series(&self, cluster: i64, key: &Key, from: Time, to: Time) -> Result<StoredSeries> {
        let mut series = StoredSeries::default();
        let Some(id) = find_series(&self.connection, cluster, key)? else { return Ok(series) };
        let (from, to) = (from.timestamp_millis(), to.timestamp_millis());

        let mut happenings = Vec::new();
        for (since, until) in self.watched(cluster, id, key, from, to)? {
            happenings.extend([(since, StoredChange::Watched(true)), (until, StoredChange::Watched(false))]);
        }
        // Each query begins at the last row before the range, which says how the range began.
        let mut select = self.connection.prepare_cached(
            "SELECT time, a, b FROM changes WHERE series = ?1 AND track = ?2 AND time <= ?4
             AND time >= coalesce((SELECT max(time) FROM changes WHERE series = ?1 AND track = ?2 AND time <= ?3), 0)",
        )?;
        for track in Field::ALL {
            let rows = select.query_map(params![id, track as u8, from, to], |row| {
                Ok((row.get(0)?, StoredChange::Change(track, [row.get(1)?, row.get(2)?])))
            })?;
            rows.process_results(|rows| happenings.extend(rows))?;
        }
        let mut select = self.connection.prepare_cached(
            "SELECT demand, metric, unit, current, target, time FROM loads WHERE series = ?1 AND time <= ?3
             AND time >= coalesce((SELECT max(time) FROM loads WHERE series = ?1 AND time <= ?2), 0)",
        )?;
        let rows = select.query_map(params![id, from, to], |row| {
            Ok((row.get(5)?, StoredChange::Load(load(row, 0)?.map(Arc::new))))
        })?;
        rows.process_results(|rows| happenings.extend(rows))?;
        happenings.sort_by_key(|(time, _)| *time);

        series.changes = happenings
            .into_iter()
            .filter(|(time, _)| *time < i64::MAX)
            .map(|(time, change)| (time_of(time), change))
            .collect();
        let mut select = self
            .connection
            .prepare_cached("SELECT time, size, reason FROM rescales WHERE series = ? AND time BETWEEN ? AND ?")?;
        let rescale =
            |row: &rusqlite::Row| Ok((time_of(row.get(0)?), row.get(1)?, Text::from(row.get::<_, String>(2)?)));
        series.rescales = select.query_map(params![id, from, to], rescale)?.collect::<Result<_>>()?;
        Ok(series)
    }

    /// The stretches in which anyone was watching this autoscaler. Our own open ones have no end.
    fn watched(&self, cluster: i64, series: i64, key: &Key, from: i64, to: i64) -> Result<Vec<(i64, i64)>> {
        let mut select = self.connection.prepare_cached(
            "SELECT id, since, until FROM watches WHERE cluster = ? AND until >= ? AND since <= ?
             AND (series = ? OR kind = ? AND coalesce(namespace = ?, true)) ORDER BY since",
        )?;
        let is_open = |id: i64| self.session.watches.contains(&id) || self.session.sighted.get(key) == Some(&id);
        let stretch =
            |row: &rusqlite::Row| Ok((row.get(1)?, if is_open(row.get(0)?) { i64::MAX } else { row.get(2)? }));
        let gap = SHORTEST_GAP.num_milliseconds();
        let stretches = select.query_map(
            params![cluster, from - gap, to, series, key.kind().name(), key.namespace().as_str()],
            stretch,
        )?;
        stretches.process_results(|stretches| {
            stretches
                .coalesce(|a: (i64, i64), b| if b.0 - gap <= a.1 { Ok((a.0, a.1.max(b.1))) } else { Err((a, b)) })
                .collect()
        })
    }
}
