//! Series for tests.

use std::sync::Arc;

use chrono::TimeDelta;
use itertools::Itertools;

use super::{Origin, Reading, Series};
use crate::{
    model::{Metric, Time},
    store::Load,
};

pub const HOUR: i64 = 3600;

/// Bounds of 2 to 8, with this demand from each hour on.
pub fn day(demands: &[(i64, Option<u32>)]) -> Series {
    let mut series = Series::default();
    for (hour, demand) in demands.iter().copied() {
        let load = Some(Arc::new(Load { demand, metric: Metric::utilization("cpu", 60) }));
        series.push(
            at(hour * HOUR),
            demand.map(|demand| Reading {
                min: Some(2),
                max: Some(8),
                load,
                ..Reading::of(demand.clamp(2, 8), Origin::Watch)
            }),
        );
    }
    series
}

pub fn at(seconds: i64) -> Time {
    Time::UNIX_EPOCH + TimeDelta::days(30) + TimeDelta::seconds(seconds)
}

pub fn series(origin: Origin, steps: &[(i64, Option<u32>)]) -> Series {
    let mut series = Series::default();
    for (seconds, replicas) in steps {
        series.push(at(*seconds), replicas.map(|replicas| Reading::of(replicas, origin)));
    }
    series
}

/// `10:2w 20:-` is 2 replicas, watched, from second 10, and nothing from second 20.
pub fn outline(series: &Series) -> String {
    let step = |(time, reading): &(Time, Option<Reading>)| {
        let what =
            reading.as_ref().map(|reading| format!("{}{}", reading.replicas, ["w", "p", "e"][reading.origin as usize]));
        ((*time - at(0)).num_seconds(), what.unwrap_or("-".to_owned()))
    };
    series.steps.iter().map(step).dedup_by(|a, b| a.1 == b.1).map(|(second, what)| format!("{second}:{what}")).join(" ")
}
