//! A row's recent replicas in one line of the table, from zero to max.

use crate::history::Bucket;

/// There is no full block, which would run into the row above.
const BARS: [char; 7] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇'];

pub struct Sparkline {
    top: u32,
}

impl Sparkline {
    /// The tallest bar reads as "at max". So the scale reaches the highest max that held at any of this time.
    pub fn new(buckets: &[Option<Bucket>], max: Option<u32>) -> Self {
        let peak = buckets.iter().flatten().map(|bucket| bucket.high).max().unwrap_or(0);
        let past_max = buckets.iter().flatten().filter_map(|bucket| bucket.highest_max).max().unwrap_or(0);
        let max = max.unwrap_or(peak.saturating_mul(2));
        Self { top: max.max(past_max).max(peak).max(1) }
    }

    pub fn bar(&self, bucket: &Bucket) -> char {
        BARS[nearest_step(bucket.high, 0, self.top, BARS.len())]
    }
}

/// Which of `steps` a value between `low` and `high` falls on. The ends are kept for values that are really there.
pub fn nearest_step(value: u32, low: u32, high: u32, steps: usize) -> usize {
    let last = steps.saturating_sub(1);
    if value >= high {
        return last;
    }
    if value <= low {
        return 0;
    }
    let share = f64::from(value - low) / f64::from(high - low);
    ((share * last as f64).round() as usize).max(1).min(last.saturating_sub(1))
}
