//! Sums over a series. Only observed time counts; what events suggest does not.

use chrono::TimeDelta;
use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::{Origin, Reading, SHORTEST_GAP, Series};
use crate::model::{Bounds, Note, Time, Tone, or_unknown, plural, rough};

/// How far back an edit is replayed, and the least of that which must have been observed.
pub const REPLAYED: TimeDelta = TimeDelta::hours(24);
const ENOUGH: TimeDelta = TimeDelta::minutes(30);

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statistics {
    pub peak: Option<u32>,
    #[serde(rename = "secondsAtMax", serialize_with = "seconds")]
    pub at_max: TimeDelta,
    #[serde(rename = "secondsAtMin", serialize_with = "seconds")]
    pub at_min: TimeDelta,
    pub rescales: usize,
    pub replica_hours: f64,
    /// The share of the range, from 0 to 1.
    pub observed: f64,
}

fn seconds<S: Serializer>(length: &TimeDelta, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_i64(length.num_seconds())
}

fn observed(series: &Series, from: Time, to: Time) -> impl Iterator<Item = (TimeDelta, Option<&Reading>)> {
    series
        .stretches(from, to)
        .map(|(start, end, reading)| (end - start, reading.filter(|reading| reading.origin != Origin::Event)))
}

fn time_when(series: &Series, from: Time, to: Time, holds: impl Fn(&Reading) -> bool) -> TimeDelta {
    observed(series, from, to).filter(|(_, reading)| reading.is_some_and(&holds)).map(|(length, _)| length).sum()
}

fn hours_of(series: &Series, from: Time, to: Time, count: impl Fn(&Reading) -> u32) -> f64 {
    observed(series, from, to)
        .filter_map(|(length, reading)| Some(f64::from(count(reading?)) * length.as_seconds_f64() / 3600.0))
        .fold(0.0, |sum, part| sum + part)
}

impl Statistics {
    pub fn of(series: &Series, from: Time, to: Time) -> Self {
        let counts = || observed(series, from, to).map(|(_, reading)| reading.map(|reading| reading.replicas));
        Self {
            peak: counts().flatten().max(),
            at_max: time_when(series, from, to, |reading| reading.max.is_some_and(|max| reading.replicas >= max)),
            at_min: time_when(series, from, to, |reading| reading.min.is_some_and(|min| reading.replicas <= min)),
            rescales: counts()
                .tuple_windows()
                .filter(|(before, after)| before.is_some() && after.is_some() && before != after)
                .count(),
            replica_hours: hours_of(series, from, to, |reading| reading.replicas),
            observed: time_when(series, from, to, |_| true).as_seconds_f64() / (to - from).as_seconds_f64().max(1e-3),
        }
    }

    pub fn phrases(&self) -> Vec<String> {
        // Neither end of the scale is reached by rounding.
        let share = match self.observed * 100.0 {
            0.0 => return vec!["nothing observed".to_owned()],
            ..1.0 => "under 1".to_owned(),
            percent => ((percent + 1e-6) as u32).to_string(),
        };
        vec![
            format!("peak {}", or_unknown(self.peak)),
            format!("{} at max", rough(self.at_max)),
            format!("{} at min", rough(self.at_min)),
            plural(self.rescales, "rescale"),
            format!("{:.1} replica-hours", self.replica_hours),
            format!("{share}% observed"),
        ]
    }
}

/// The stretches that nobody watched and no Prometheus recorded.
pub fn gaps(series: &Series, from: Time, to: Time) -> Vec<(Time, Time)> {
    let unobserved = series
        .stretches(from, to)
        .filter(|(.., reading)| reading.is_none_or(|reading| reading.origin == Origin::Event));
    let joined = unobserved
        .map(|(start, end, _)| (start, end))
        .coalesce(|a, b| if a.1 == b.0 { Ok((a.0, b.1)) } else { Err((a, b)) });
    joined.filter(|(start, end)| *end - *start > SHORTEST_GAP).collect()
}

/// What new bounds would have done to the last day's load.
pub fn replay(series: &Series, before: Bounds, after: Bounds, now: Time) -> Vec<Note> {
    let from = now - REPLAYED;
    let seen = time_when(series, from, now, |_| true);
    if seen < ENOUGH {
        return vec![Note::new(
            Tone::Quiet,
            format!(
                "Too little history to say what these bounds would have done: {} of the last 24h observed.",
                rough(seen)
            ),
        )];
    }
    let period = if seen > REPLAYED * 19 / 20 {
        "In the last 24h".to_owned()
    } else {
        format!("In the {} observed of the last 24h", rough(seen))
    };
    // Without a recorded demand, the count is the least that the load can have asked for.
    let asked = |reading: &Reading| reading.demand().unwrap_or(reading.replicas);
    let mut notes = Vec::new();
    if after.max != before.max {
        let capped = time_when(series, from, now, |reading| asked(reading) > after.max);
        let unknown = time_when(series, from, now, |reading| {
            reading.demand().is_none() && reading.replicas <= after.max && Some(reading.replicas) == reading.max
        });
        let doubt = if unknown.is_zero() {
            String::new()
        } else {
            format!("; for {} at max, demand is unknown", rough(unknown))
        };
        let (tone, verdict) = if capped.is_zero() {
            (Tone::Plain, "not have capped it".to_owned())
        } else {
            (Tone::Warning, format!("have capped it for ~{}", rough(capped)))
        };
        notes.push(Note::new(tone, format!("{period}, max {} would {verdict}{doubt}.", after.limit())));
    }
    if after.min != before.min {
        // Only a count that rested on its min could have gone lower.
        let with_min = |min: u32| {
            let count = |reading: &Reading| {
                if Some(reading.replicas) == reading.min {
                    asked(reading).min(reading.replicas)
                } else {
                    reading.replicas
                }
            };
            hours_of(series, from, now, |reading| count(reading).max(min))
        };
        let daily = (with_min(after.min) - with_min(before.min)) * REPLAYED.as_seconds_f64() / seen.as_seconds_f64();
        let verb = if after.min > before.min { "adds" } else { "saves" };
        notes.push(Note::new(
            Tone::Plain,
            format!("{period}, min {} {verb} ~{:.0} replica-hours a day.", after.min, daily.abs()),
        ));
    }
    notes
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{
        history::{Load, series::tests::at},
        model::Metric,
    };

    const HOUR: i64 = 3600;

    /// Bounds of 2 to 8, with this demand from each hour on.
    fn day(demands: &[(i64, Option<u32>)]) -> Series {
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

    #[test]
    fn only_observed_time_is_summed() {
        let series = day(&[(0, Some(1)), (10, Some(12)), (12, None), (18, Some(4))]);
        let phrases = Statistics::of(&series, at(0), at(24 * HOUR)).phrases();
        assert_eq!(phrases, ["peak 8", "2h at max", "10h at min", "1 rescale", "60.0 replica-hours", "75% observed"]);
        assert_eq!(gaps(&series, at(-5), at(24 * HOUR)), [(at(12 * HOUR), at(18 * HOUR))]);
    }

    #[test]
    fn new_bounds_are_replayed_over_the_demand() {
        let what_if = |series: &Series, min, max| {
            replay(series, Bounds { min: 2, max: 8 }, Bounds { min, max }, at(24 * HOUR)).remove(0).text
        };
        let series = day(&[(0, Some(1)), (10, Some(12)), (12, Some(7)), (13, Some(3))]);
        assert_eq!(what_if(&series, 2, 6), "In the last 24h, max 6 would have capped it for ~3h.");
        assert_eq!(what_if(&series, 2, 10), "In the last 24h, max 10 would have capped it for ~2h.");
        assert_eq!(what_if(&series, 2, 12), "In the last 24h, max 12 would not have capped it.");
        assert_eq!(what_if(&series, 4, 8), "In the last 24h, min 4 adds ~31 replica-hours a day.");
        assert_eq!(what_if(&series, 1, 8), "In the last 24h, min 1 saves ~10 replica-hours a day.");
        assert_eq!(
            what_if(&day(&[(18, Some(3))]), 4, 8),
            "In the 6h observed of the last 24h, min 4 adds ~24 replica-hours a day."
        );
        assert!(what_if(&Series::default(), 4, 8).starts_with("Too little history"));
    }
}
