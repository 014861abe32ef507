use std::cell::Cell;

use chrono::TimeDelta;

use crate::model::Time;

/// The time, for rules that depend on it. It remembers when their answers will next change.
pub struct Clock {
    pub now: Time,
    next_change: Cell<Option<Time>>,
}

impl Clock {
    pub fn at(now: Time) -> Self {
        Self { now, next_change: Cell::new(None) }
    }

    /// Whether less than `length` has passed since `start`.
    pub fn is_within(&self, length: TimeDelta, start: Time) -> bool {
        let end = start + length;
        if self.now < end {
            self.next_change.set(Some(self.next_change.get().map_or(end, |earlier| earlier.min(end))));
        }
        self.now < end
    }

    pub fn next_change(&self) -> Option<Time> {
        self.next_change.get()
    }
}
