//! A series cut into the columns of a drawing.

use chrono::TimeDelta;

use super::{Reading, Series};
use crate::model::Time;

/// Equal steps of time, of which the last holds the moment shown.
///
/// Steps begin on multiples of their length, so a drawing stands still until the next one begins.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub step: TimeDelta,
    pub steps: usize,
    pub end: Time,
    moment: Time,
}

/// The extremes of one step, so that a spike survives any zoom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket<'a> {
    pub low: u32,
    pub high: u32,
    /// The fewest that were ready, while that was too few.
    pub short: Option<u32>,
    pub wanted: Option<u32>,
    /// The reading with the highest load.
    pub busiest: &'a Reading,
    pub last: &'a Reading,
    /// Part of the step, after `last` or before it, was not observed.
    pub broken: bool,
}

impl Window {
    pub fn ending(moment: Time, length: TimeDelta, steps: usize) -> Self {
        let millis = (length.num_milliseconds() / steps.max(1) as i64).max(1);
        let end = Time::UNIX_EPOCH + TimeDelta::milliseconds((moment.timestamp_millis() / millis + 1) * millis);
        Self { step: TimeDelta::milliseconds(millis), steps, end, moment }
    }

    pub fn start_of(&self, index: usize) -> Time {
        self.end - self.step * (self.steps - index) as i32
    }

    pub fn index_of(&self, time: Time) -> Option<usize> {
        let index = (time - self.start_of(0)).num_milliseconds().div_euclid(self.step.num_milliseconds());
        usize::try_from(index).ok().filter(|index| *index < self.steps)
    }

    /// A bucket for each step, or `None` where nothing is known.
    pub fn buckets<'a>(&self, series: &'a Series) -> Vec<Option<Bucket<'a>>> {
        let bucket = |index| {
            // The last step runs on past the moment shown, and what happened then is not its business.
            let (start, end) =
                (self.start_of(index), self.start_of(index + 1).min(self.moment + TimeDelta::milliseconds(1)));
            let broken = series.stretches(start, end).any(|(.., reading)| reading.is_none());
            series
                .stretches(start, end)
                .filter_map(|(.., reading)| Some(Bucket::of(reading?, broken)))
                .reduce(Bucket::then)
        };
        (0..self.steps).map(bucket).collect()
    }
}

impl<'a> Bucket<'a> {
    fn of(reading: &'a Reading, broken: bool) -> Self {
        let (replicas, short) = (reading.replicas, reading.ready.filter(|ready| *ready < reading.replicas));
        Self { low: replicas, high: replicas, short, wanted: reading.wanted(), busiest: reading, last: reading, broken }
    }

    fn then(self, next: Self) -> Self {
        Self {
            low: self.low.min(next.low),
            high: self.high.max(next.high),
            short: self.short.into_iter().chain(next.short).min(),
            wanted: self.wanted.max(next.wanted),
            busiest: if self.pressure() > next.pressure() { self.busiest } else { next.busiest },
            ..next
        }
    }

    pub fn pressure(&self) -> Option<f64> {
        self.busiest.load.as_ref()?.metric.pressure()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::{
        Origin,
        series::tests::{at, series},
    };

    #[test]
    fn unobserved_time_is_a_gap_and_a_spike_survives_any_zoom() {
        let series = series(
            Origin::Watch,
            &[(70, Some(2)), (130, Some(9)), (131, Some(2)), (170, None), (310, Some(3)), (340, Some(50))],
        );
        let highs = |length| {
            Window::ending(at(330), length, 6)
                .buckets(&series)
                .iter()
                .map(|bucket| bucket.map(|bucket| bucket.high))
                .collect::<Vec<_>>()
        };
        assert_eq!(highs(TimeDelta::minutes(6)), [None, Some(2), Some(9), None, None, Some(3)]);
        assert_eq!(highs(TimeDelta::days(14)).into_iter().flatten().max(), Some(9));
    }
}
