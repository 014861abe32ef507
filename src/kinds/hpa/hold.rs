//! What keeps the count from following the load.

use super::{demand::demand, status::floor};
use crate::{
    controller::rules,
    model::{Condition, Direction, Row, Rules, Select, span},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// A stabilisation window, against a move in this direction.
    Window(Direction),
    Rate(Direction),
    /// The controller never scales down while a metric cannot be read.
    DeadMetric,
}

pub fn hold(row: &Row) -> Option<Hold> {
    let status = &row.autoscaler.status;
    let count = row.count()?;
    let could_fall = || count > floor(row) && demand(row).is_none_or(|demand| demand < count);
    if let Some(stop) = status.stopped_at() {
        return if stop.is_metric_failure() && could_fall() { Some(Hold::DeadMetric) } else { None };
    }
    match (status.reason(Condition::ABLE), status.reason(Condition::LIMITED)) {
        ("ScaleUpStabilized", _) => Some(Hold::Window(Direction::Up)),
        ("ScaleDownStabilized", _) if could_fall() => Some(Hold::Window(Direction::Down)),
        (_, "ScaleUpLimit") => Some(Hold::Rate(Direction::Up)),
        (_, "ScaleDownLimit") if could_fall() => Some(Hold::Rate(Direction::Down)),
        _ => None,
    }
}

/// Its policy allows no move at all in this direction.
pub fn is_disabled(row: &Row, direction: Direction) -> bool {
    rules_for(row, direction).is_some_and(|rules| rules.select == Select::Disabled)
}

/// `by the scale-down window of 5m`.
pub fn held_by(row: &Row, hold: Hold) -> String {
    match hold {
        Hold::Window(direction) => match rules_for(row, direction).and_then(|rules| rules.window) {
            Some(seconds) => format!("by the {} window of {}", direction.name(), span(seconds)),
            None => format!("by the {} window", direction.name()),
        },
        Hold::Rate(direction) => match rules_for(row, direction) {
            Some(Rules { disabled_by: Some(annotation), .. }) => format!("by {annotation}"),
            Some(rules) => format!("by the {} policy ({})", direction.name(), rules.rate()),
            None => format!("by the default {} rate", direction.name()),
        },
        Hold::DeadMetric => "by a metric that cannot be read".to_owned(),
    }
}

fn rules_for(row: &Row, direction: Direction) -> Option<&Rules> {
    Some(rules(row.autoscaler.behavior.as_deref()?, direction))
}
