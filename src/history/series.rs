use chrono::TimeDelta;

use crate::model::{Bounds, Time};

/// How much is kept: an hour, and room for the rounding of a window's steps.
const KEPT: TimeDelta = TimeDelta::minutes(70);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub replicas: u32,
    pub bounds: Bounds,
    /// What the load asked for, while max held it back.
    pub wanted: Option<u32>,
}

/// Readings in order of time, one for each change. `None` begins a stretch that was not observed.
#[derive(Debug, Default)]
pub struct Series(Vec<(Time, Option<Reading>)>);

/// Everything that was observed in one step of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bucket {
    pub low: u32,
    pub high: u32,
    pub last: Reading,
}

/// Equal steps of time, of which the last holds the present.
///
/// Steps begin on multiples of their length, so a drawing stands still until the next one begins.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub step: TimeDelta,
    pub steps: usize,
    pub end: Time,
}

impl Window {
    pub fn ending(now: Time, length: TimeDelta, steps: usize) -> Self {
        let millis = (length.num_milliseconds() / steps.max(1) as i64).max(1);
        let step = TimeDelta::milliseconds(millis);
        let end = Time::UNIX_EPOCH + TimeDelta::milliseconds((now.timestamp_millis() / millis + 1) * millis);
        Self { step, steps, end }
    }

    pub fn start_of(&self, index: usize) -> Time {
        self.end - self.step * (self.steps - index) as i32
    }
}

impl Series {
    pub fn push(&mut self, time: Time, reading: Option<Reading>) {
        let last = self.0.last();
        if last.is_some_and(|(_, last)| *last == reading) {
            return;
        }
        let time = last.map_or(time, |(last, _)| time.max(*last));
        // Most series never get a second reading, and there may be very many of them.
        self.0.reserve_exact(usize::from(self.0.is_empty()));
        self.0.push((time, reading));
        // The newest of the old readings still says how the kept time began.
        let old = self.0.partition_point(|(at, _)| *at < time - KEPT);
        self.0.drain(..old.saturating_sub(1));
    }

    pub fn began(&self) -> Option<Time> {
        self.0.first().map(|(time, _)| *time)
    }

    pub fn latest(&self) -> Option<Reading> {
        self.0.last()?.1
    }

    pub fn is_spent(&self, now: Time) -> bool {
        self.0.last().is_none_or(|(time, reading)| reading.is_none() && *time < now - KEPT)
    }

    /// A bucket for each step, or `None` where nothing was observed. A spike survives any step.
    pub fn buckets(&self, window: Window) -> impl Iterator<Item = Option<Bucket>> {
        (0..window.steps).map(move |index| {
            let (start, end) = (window.start_of(index), window.start_of(index + 1));
            let first = self.0.partition_point(|(time, _)| *time <= start).saturating_sub(1);
            let within = self.0[first..].iter().take_while(|(time, _)| *time < end);
            within.filter_map(|(_, reading)| *reading).fold(None, |bucket: Option<Bucket>, last| {
                let (low, high) = bucket.map_or((u32::MAX, 0), |bucket| (bucket.low, bucket.high));
                Some(Bucket { low: low.min(last.replicas), high: high.max(last.replicas), last })
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::days(1) + TimeDelta::seconds(seconds)
    }

    fn series(readings: &[(i64, Option<u32>)]) -> Series {
        let mut series = Series::default();
        for (seconds, replicas) in readings {
            series.push(
                at(*seconds),
                replicas.map(|replicas| Reading { replicas, bounds: Bounds { min: 1, max: 9 }, wanted: None }),
            );
        }
        series
    }

    fn highs(series: &Series, now: i64) -> Vec<Option<u32>> {
        series
            .buckets(Window::ending(at(now), TimeDelta::minutes(6), 6))
            .map(|bucket| bucket.map(|bucket| bucket.high))
            .collect()
    }

    #[test]
    fn unobserved_time_is_a_gap_and_a_spike_survives() {
        let series = series(&[(70, Some(2)), (130, Some(9)), (131, Some(2)), (170, None), (310, Some(3))]);
        assert_eq!(highs(&series, 330), [None, Some(2), Some(9), None, None, Some(3)]);
    }

    #[test]
    fn old_readings_go_but_the_count_they_set_stays() {
        let series = series(&[(0, Some(1)), (10, Some(2)), (20, Some(2)), (9010, Some(5))]);
        assert_eq!(series.began(), Some(at(10)));
        assert_eq!(highs(&series, 9020), [2, 2, 2, 2, 2, 5].map(Some));
    }
}
