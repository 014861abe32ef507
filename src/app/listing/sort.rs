//! The orders that the table can be in.

use std::cmp::Ordering;

use super::RowId;
use crate::model::{Metric, Row, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SortBy {
    #[default]
    State,
    Namespace,
    Name,
    Fullness,
    Replicas,
    Metrics,
    Scaled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sort {
    pub by: SortBy,
    pub reversed: bool,
}

/// A row's place: lower ranks come first, and the key breaks ties.
pub type SortKey = (i64, RowId);

impl Sort {
    /// Each order starts with what an operator wants first: the worst, fullest, largest or latest.
    pub fn rank(self, row: &Row) -> i64 {
        let millionths = |ratio: f64| (ratio * 1e6) as i64;
        let most_first = match self.by {
            // Rows that are merely busy keep their place, or the table would never stand still.
            SortBy::State if row.state.is_problem() => return row.state as i64,
            SortBy::State => {
                return State::ALL.len() as i64
                    - row.severity().filter(|_| row.is_troubled()).map_or(0, |severity| severity as i64);
            }
            SortBy::Namespace | SortBy::Name => return 0,
            SortBy::Fullness => {
                row.count().map(|count| millionths(f64::from(count) / f64::from(row.autoscaler.bounds().max)))
            }
            SortBy::Replicas => row.count().map(i64::from),
            SortBy::Metrics => row.autoscaler.leading_metric().and_then(Metric::pressure).map(millionths),
            SortBy::Scaled => row.autoscaler.status.last_scaled.map(|time| time.timestamp()),
        };
        most_first.map_or(i64::MAX, i64::saturating_neg)
    }

    pub fn compare(self, a: &SortKey, b: &SortKey) -> Ordering {
        let by_name = || if self.by == SortBy::Name { a.1.key.name().cmp(b.1.key.name()) } else { Ordering::Equal };
        let order = a.0.cmp(&b.0).then_with(by_name).then_with(|| a.1.cmp(&b.1));
        if self.reversed { order.reverse() } else { order }
    }
}
