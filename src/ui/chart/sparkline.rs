//! A row's recent replicas in one line of the table, from zero to max.

use crate::{history::Bucket, ui::table::cells::place};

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
        BARS[place(bucket.high, 0, self.top, BARS.len())]
    }
}
