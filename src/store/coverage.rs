//! When, and where, someone was watching.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rusqlite::{Connection, Result, params};

use super::{SHORTEST_GAP, WatchScope, columns::Columns};
use crate::{
    kinds,
    model::{Key, Kind, Text},
};

/// The end of a stretch that this process is still watching.
pub const NO_END: i64 = i64::MAX;

/// The ids of the rows of `coverage` that this process is still extending.
#[derive(Clone, Default)]
pub struct OpenCoverage {
    scopes: Vec<i64>,
    /// Under a label selector, each autoscaler has a row of its own.
    series: HashMap<Key, i64>,
}

impl OpenCoverage {
    pub fn open_scope(&mut self, connection: &Connection, cluster: i64, scope: &WatchScope, time: i64) -> Result<()> {
        let mut insert = connection
            .prepare_cached("INSERT INTO coverage (cluster, kind, namespace, since, until) VALUES (?, ?, ?, ?4, ?4)")?;
        self.scopes.push(insert.insert(params![cluster, scope.kind.name, scope.namespace.as_deref(), time])?);
        Ok(())
    }

    pub fn open_series(
        &mut self,
        connection: &Connection,
        cluster: i64,
        key: &Key,
        series: i64,
        time: i64,
    ) -> Result<()> {
        let mut insert =
            connection.prepare_cached("INSERT INTO coverage (cluster, series, since, until) VALUES (?, ?, ?3, ?3)")?;
        self.series.insert(key.clone(), insert.insert(params![cluster, series, time])?);
        Ok(())
    }

    pub fn close_series(&mut self, connection: &Connection, key: &Key, time: i64) -> Result<()> {
        match self.series.remove(key) {
            Some(id) => set_end(connection, id, time),
            None => Ok(()),
        }
    }

    pub fn extend(&self, connection: &Connection, time: i64) -> Result<()> {
        for id in self.scopes.iter().chain(self.series.values()) {
            set_end(connection, *id, time)?;
        }
        Ok(())
    }

    pub fn close(&mut self, connection: &Connection, time: i64) -> Result<()> {
        self.extend(connection, time)?;
        *self = Self::default();
        Ok(())
    }

    fn includes(&self, id: i64, key: &Key) -> bool {
        self.scopes.contains(&id) || self.series.get(key) == Some(&id)
    }
}

/// This can also move the end back, because a silent network is noticed only some time after it began.
fn set_end(connection: &Connection, id: i64, time: i64) -> Result<()> {
    connection.prepare_cached("UPDATE coverage SET until = max(since, ?) WHERE id = ?")?.execute([time, id])?;
    Ok(())
}

/// The stretches near `span` in which anyone was watching this autoscaler, with short breaks closed up.
pub fn stretches(
    connection: &Connection,
    cluster: i64,
    open: &OpenCoverage,
    key: &Key,
    series: i64,
    span: &Range<i64>,
) -> Result<Vec<Range<i64>>> {
    let mut select = connection.prepare_cached(
        "SELECT id, since, until FROM coverage WHERE cluster = ? AND until >= ? AND since <= ?
         AND (series = ? OR kind = ? AND coalesce(namespace = ?, true)) ORDER BY since",
    )?;
    let gap = SHORTEST_GAP.num_milliseconds();
    let mut rows = select.query(params![
        cluster,
        span.start - gap,
        span.end,
        series,
        key.kind().name,
        key.namespace().as_str()
    ])?;
    let mut stretches: Vec<Range<i64>> = Vec::new();
    while let Some(row) = rows.next()? {
        let (id, since, until): (i64, i64, i64) = row.try_into()?;
        let until = if open.includes(id, key) { NO_END } else { until };
        match stretches.last_mut() {
            Some(last) if since - gap <= last.end => last.end = last.end.max(until),
            _ => stretches.push(since..until),
        }
    }
    Ok(stretches)
}

/// What was being watched at one moment.
#[derive(Default)]
pub struct CoverageAt {
    scopes: HashSet<WatchScope>,
    series: HashSet<i64>,
}

impl CoverageAt {
    pub fn read(connection: &Connection, cluster: i64, time: i64) -> Result<Self> {
        let mut select = connection.prepare_cached(
            "SELECT series, kind, namespace FROM coverage WHERE cluster = ?1 AND until >= ?2 - ?3 AND since <= ?2",
        )?;
        let mut rows = select.query(params![cluster, time, SHORTEST_GAP.num_milliseconds()])?;
        let mut coverage = Self::default();
        while let Some(row) = rows.next()? {
            let mut columns = Columns::of(row);
            if let Some(series) = columns.get()? {
                coverage.series.insert(series);
            }
            if let Some(kind) = columns.text()?.and_then(kinds::named) {
                coverage.scopes.insert(WatchScope { kind, namespace: columns.text()?.map(Text::from) });
            }
        }
        Ok(coverage)
    }

    pub fn is_empty(&self) -> bool {
        self.scopes.is_empty() && self.series.is_empty()
    }

    /// Whether every autoscaler of this kind was being watched, in this namespace or (`None`) in all.
    pub fn covers(&self, kind: Kind, namespace: Option<Text>) -> bool {
        self.scopes.contains(&WatchScope { kind, namespace: None })
            || self.scopes.contains(&WatchScope { kind, namespace })
    }

    pub fn includes(&self, series: i64, key: &Key) -> bool {
        self.covers(key.kind(), Some(key.namespace().clone())) || self.series.contains(&series)
    }
}
