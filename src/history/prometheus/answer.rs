//! Reads Prometheus's answer to a range query for kube-state-metrics' series.

use std::collections::BTreeMap;

use anyhow::bail;
use itertools::Itertools;
use serde::Deserialize;

use crate::model::Text;

pub const PREFIX: &str = "kube_horizontalpodautoscaler_";
const CURRENT: &str = "status_current_replicas";
const DESIRED: &str = "status_desired_replicas";
const MIN: &str = "spec_min_replicas";
const MAX: &str = "spec_max_replicas";
pub const METRICS: [&str; 4] = [CURRENT, DESIRED, MIN, MAX];

/// Labels that differ between replicas and restarts of one exporter, and do not mean another cluster.
const EXPORTER_LABELS: [&str; 11] = [
    "__name__",
    "instance",
    "pod",
    "uid",
    "node",
    "job",
    "container",
    "endpoint",
    "service",
    "prometheus_replica",
    "replica",
];

#[derive(Deserialize)]
pub struct Answer {
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<Matrix>,
}

/// One of Prometheus's series.
#[derive(Deserialize)]
pub struct Matrix {
    #[serde(rename = "metric")]
    labels: BTreeMap<Text, Text>,
    values: Vec<Sample>,
}

/// It comes as a list of these two.
#[derive(Deserialize)]
struct Sample {
    second: f64,
    value: Text,
}

/// What the series say of one moment.
#[derive(Default)]
pub struct Point {
    /// The target's requested count.
    pub current: Option<u32>,
    /// It stands in where `current` is not kept.
    pub desired: Option<u32>,
    pub min: Option<u32>,
    pub max: Option<u32>,
}

impl Answer {
    pub fn into_matrices(self) -> Vec<Matrix> {
        self.data.result
    }
}

impl Matrix {
    fn name(&self) -> Option<&str> {
        self.labels.get("__name__").map(Text::as_str)
    }

    /// Whether the two give one metric different values at the same moment.
    fn contradicts(&self, other: &Self) -> bool {
        let by_time = self.values.iter().merge_join_by(&other.values, |a, b| a.second.total_cmp(&b.second));
        self.name() == other.name() && by_time.filter_map(|pair| pair.both()).any(|(a, b)| a.value != b.value)
    }
}

impl Sample {
    fn count(&self) -> Option<u32> {
        let value: f64 = self.value.parse().ok()?;
        (0.0..=f64::from(u32::MAX)).contains(&value).then_some(value as u32)
    }
}

/// Series from two clusters must not be drawn as one.
pub fn check_one_cluster(matrices: &[Matrix]) -> anyhow::Result<()> {
    for (a, b) in matrices.iter().tuple_combinations() {
        if !a.contradicts(b) {
            continue;
        }
        for name in a.labels.keys().chain(b.labels.keys()) {
            if !EXPORTER_LABELS.contains(&name.as_str()) && a.labels.get(name) != b.labels.get(name) {
                bail!(
                    "it has several autoscalers of this name, which differ in the label {name}; \
                     choose one with --prometheus-label {name}=VALUE"
                );
            }
        }
    }
    Ok(())
}

/// The points by their second. Where several exporters give a value, the highest counts.
pub fn points(matrices: &[Matrix]) -> BTreeMap<i64, Point> {
    let mut points = BTreeMap::<i64, Point>::new();
    for matrix in matrices {
        let field: fn(&mut Point) -> &mut Option<u32> = match matrix.name().and_then(|name| name.strip_prefix(PREFIX)) {
            Some(CURRENT) => |point| &mut point.current,
            Some(DESIRED) => |point| &mut point.desired,
            Some(MIN) => |point| &mut point.min,
            Some(MAX) => |point| &mut point.max,
            _ => continue,
        };
        for sample in &matrix.values {
            let value = field(points.entry(sample.second as i64).or_default());
            *value = sample.count().max(*value);
        }
    }
    points
}
