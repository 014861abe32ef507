//! The rate policies and the bounds.

use crate::model::{Behavior, Bounds, Direction, Policy, PolicyUnit, Rules, Select};

/// What kept a sync from giving the count that was recommended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Min,
    Max,
    Rate(Direction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limited {
    pub replicas: u32,
    pub by: Option<Limit>,
}

/// The half of `behavior` that governs a move in this direction.
pub fn rules(behavior: &Behavior, direction: Direction) -> &Rules {
    match direction {
        Direction::Up => &behavior.up,
        Direction::Down => &behavior.down,
    }
}

/// The count that one sync reaches from `current`, if no earlier rescale has used up a policy's period.
pub fn limit(recommended: u32, current: u32, bounds: Bounds, behavior: Option<&Behavior>) -> Limited {
    let (least, most) = match behavior {
        Some(behavior) => (reach(behavior, current, Direction::Down), reach(behavior, current, Direction::Up)),
        None => (0, current.saturating_mul(2).max(4)),
    };
    let (replicas, by) = if recommended > most && most < bounds.max {
        (most, Some(Limit::Rate(Direction::Up)))
    } else if recommended > bounds.max {
        (bounds.max, Some(Limit::Max))
    } else if recommended < least && least > bounds.min {
        (least, Some(Limit::Rate(Direction::Down)))
    } else if recommended < bounds.min {
        (bounds.min, Some(Limit::Min))
    } else {
        (recommended, None)
    };
    Limited { replicas, by }
}

/// The furthest count that one direction's policies allow from `start`.
fn reach(behavior: &Behavior, start: u32, direction: Direction) -> u32 {
    let allowed_by = |policy: &Policy| {
        let share = f64::from(policy.value) / 100.0;
        match (policy.unit, direction) {
            (PolicyUnit::Pods, Direction::Up) => start.saturating_add(policy.value),
            (PolicyUnit::Pods, Direction::Down) => start.saturating_sub(policy.value),
            (PolicyUnit::Percent, Direction::Up) => Bounds::round_up(f64::from(start) * (1.0 + share)),
            (PolicyUnit::Percent, Direction::Down) => (f64::from(start) * (1.0 - share)) as u32,
        }
    };
    let unlimited = match direction {
        Direction::Up => u32::MAX,
        Direction::Down => 0,
    };
    let rules = rules(behavior, direction);
    let limits = rules.policies.iter().map(allowed_by);
    match rules.select {
        Select::Disabled => start,
        Select::Max => limits.max_by_key(|limit| limit.abs_diff(start)).unwrap_or(unlimited),
        Select::Min => limits.min_by_key(|limit| limit.abs_diff(start)).unwrap_or(unlimited),
    }
}
