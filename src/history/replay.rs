//! What other bounds would have done to the load that was recorded.

use chrono::TimeDelta;

use super::{
    Reading, Series,
    statistics::{hours_of, time_when},
};
use crate::model::{Bounds, Time};

/// How far back an edit is replayed.
pub const REPLAYED: TimeDelta = TimeDelta::hours(24);
/// The least of that time that must have been observed for a replay to mean anything.
const ENOUGH: TimeDelta = TimeDelta::minutes(30);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Replay {
    /// How much of the replayed time was observed.
    pub observed: TimeDelta,
    /// `None` if too little was observed to say.
    pub outcome: Option<Outcome>,
}

/// What the new bounds would have done in the observed time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// How long demand was above the new max.
    pub capped: TimeDelta,
    /// How long it was at max with no recorded demand, so that the new max may have capped it too.
    pub demand_unknown: TimeDelta,
    /// The replica-hours that the new min adds to a day. It is negative for a saving.
    pub added_replica_hours: f64,
}

impl Replay {
    pub fn of(series: &Series, before: Bounds, after: Bounds, now: Time) -> Self {
        let from = now - REPLAYED;
        let observed = time_when(series, from, now, |_| true);
        if observed < ENOUGH {
            return Self { observed, outcome: None };
        }
        let capped = time_when(series, from, now, |reading| least_demand(reading) > after.max);
        let demand_unknown = time_when(series, from, now, |reading| {
            let was_at_max = Some(reading.replicas) == reading.max;
            was_at_max && reading.demand().is_none() && reading.replicas <= after.max
        });
        let hours_with = |min| hours_of(series, from, now, |reading| count_with_min(reading, min));
        let added = hours_with(after.min) - hours_with(before.min);
        let added_replica_hours = added * REPLAYED.as_seconds_f64() / observed.as_seconds_f64();
        Self { observed, outcome: Some(Outcome { capped, demand_unknown, added_replica_hours }) }
    }
}

/// Without a recorded demand, the count is the least that the load can have asked for.
fn least_demand(reading: &Reading) -> u32 {
    reading.demand().unwrap_or(reading.replicas)
}

/// Only a count that rested on its min could have gone lower.
fn count_with_min(reading: &Reading, min: u32) -> u32 {
    let was_at_min = Some(reading.replicas) == reading.min;
    let needed = if was_at_min { least_demand(reading).min(reading.replicas) } else { reading.replicas };
    needed.max(min)
}
