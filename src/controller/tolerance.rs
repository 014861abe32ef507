//! How far a metric may stray from its target before the count moves.

use crate::model::{Behavior, Direction, Minor, Row, Rules};

/// The controller's default for `--horizontal-pod-autoscaler-tolerance`. A client cannot see the flag.
const DEFAULT: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub up: f64,
    pub down: f64,
    /// Before 1.33 the controller compared a distance, which rounds differently at exactly 10% over.
    compares_distance: bool,
}

impl Tolerance {
    pub fn new(behavior: Option<&Behavior>, kubernetes: Option<Minor>) -> Self {
        let of = |rules: &Rules| rules.tolerance.map_or(DEFAULT, |value| value.to_f64());
        Self {
            up: behavior.map_or(DEFAULT, |behavior| of(&behavior.up)),
            down: behavior.map_or(DEFAULT, |behavior| of(&behavior.down)),
            compares_distance: kubernetes.is_some_and(|version| version < Minor(1, 33)),
        }
    }

    pub fn of(row: &Row) -> Self {
        Self::new(row.autoscaler.behavior.as_deref(), row.evidence.kubernetes)
    }

    /// Which way a ratio of value to target pushes the count, or `None` inside the tolerance.
    pub fn push(self, ratio: f64) -> Option<Direction> {
        let within = if self.compares_distance {
            (1.0 - ratio).abs() <= self.up
        } else {
            (1.0 - self.down..=1.0 + self.up).contains(&ratio)
        };
        if within {
            None
        } else if ratio > 1.0 {
            Some(Direction::Up)
        } else {
            Some(Direction::Down)
        }
    }
}
