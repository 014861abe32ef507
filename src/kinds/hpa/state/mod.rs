//! Which state an HPA is in. `state` reads like the table in `docs/states.md`.

use chrono::TimeDelta;

use super::{
    dead_metrics::{has_no_values, is_warming_up},
    demand::demand,
    hold::hold,
    status::desired,
};
use crate::{
    analysis::Clock,
    model::{Condition, Direction, Row, State, TargetStatus, Time},
};

/// For this long after a rescale, replicas that are not ready are taken to be starting.
const START_UP: TimeDelta = TimeDelta::minutes(3);

pub fn state(row: &Row, clock: &Clock) -> State {
    if is_failing(row) {
        State::Failing
    } else if row.count() == Some(0) {
        at_zero(row)
    } else {
        running(row, clock)
    }
}

/// The state of a row whose target can be scaled and is not at zero.
pub fn running(row: &Row, clock: &Clock) -> State {
    let bounds = row.autoscaler.bounds();
    if bounds.min == bounds.max {
        State::Pinned
    } else if metrics_have_failed(row) && !is_warming_up(row, clock) {
        State::NoMetrics
    } else if metrics_have_failed(row) || is_new(row) {
        State::New
    } else if is_capped(row) {
        State::Capped
    } else if let Some(direction) = direction(row, clock) {
        State::scaling(direction)
    } else if hold(row).is_some() {
        State::Holding
    } else if row.count().is_some_and(|count| count >= bounds.max) {
        State::AtMax
    } else {
        State::Steady
    }
}

/// It cannot read or scale its target, or shares it.
pub fn is_failing(row: &Row) -> bool {
    row.target == TargetStatus::Missing || !row.evidence.rivals.is_empty() || scaling_failure(row).is_some()
}

/// The condition at which the last sync stopped, unless that was only for a metric or a target at zero.
fn scaling_failure(row: &Row) -> Option<&Condition> {
    row.autoscaler.status.stopped_at().filter(|stop| !stop.is_metric_failure() && !stop.is_at_zero())
}

fn at_zero(row: &Row) -> State {
    let autoscaler = &row.autoscaler;
    let is_parked = row.evidence.parked_by.is_some() || autoscaler.works_for.is_some();
    let is_switched_off = autoscaler.status.condition(Condition::ACTIVE).is_some_and(Condition::is_at_zero);
    if is_parked {
        State::Idle
    } else if autoscaler.bounds().min > 0 || is_switched_off {
        State::Disabled
    } else if metrics_have_failed(row) {
        // Only a metric can wake it.
        State::NoMetrics
    } else {
        State::Idle
    }
}

/// The controller has not yet looked at the metrics of a running target.
fn is_new(row: &Row) -> bool {
    row.autoscaler.status.condition(Condition::ACTIVE).is_none_or(Condition::is_at_zero) && has_no_values(row)
}

fn metrics_have_failed(row: &Row) -> bool {
    row.autoscaler.status.stopped_at().is_some_and(Condition::is_metric_failure) && has_no_values(row)
}

fn is_capped(row: &Row) -> bool {
    let max = row.autoscaler.bounds().max;
    // The conditions may be about an earlier, lower max.
    row.count() == Some(max) && was_cut_short_by_max(row) && demand(row).is_none_or(|demand| demand > max)
}

/// The last sync was cut short by max, and the load still asks for more than it decided.
fn was_cut_short_by_max(row: &Row) -> bool {
    let status = &row.autoscaler.status;
    let load_agrees = || demand(row).is_none_or(|demand| demand > status.desired);
    desired(row).is_some()
        && match (status.reason(Condition::ABLE), status.reason(Condition::LIMITED)) {
            ("ScaleUpStabilized", _) => status.desired == row.autoscaler.bounds().max,
            // A window keeps an old recommendation above max for minutes after the load has gone.
            ("ScaleDownStabilized", "TooManyReplicas") => load_agrees(),
            (_, limit) => limit == "TooManyReplicas",
        }
}

/// Which way the count is going. An edit shows here before the controller has seen it.
fn direction(row: &Row, clock: &Clock) -> Option<Direction> {
    let count = row.count()?;
    let bounds = row.autoscaler.bounds();
    if count < bounds.min {
        return Some(Direction::Up);
    }
    if count > bounds.max {
        return Some(Direction::Down);
    }
    let desired = desired(row)?;
    if desired != count {
        return Direction::between(count, desired);
    }
    // The last sync rescaled, and the pods have not followed yet.
    let rescale = Direction::between(row.autoscaler.status.current, desired);
    let has_arrived = match rescale {
        Some(Direction::Up) => row.ready().is_some_and(|ready| ready >= desired),
        Some(Direction::Down) => row.target.replicas().is_some_and(|counts| counts.existing <= desired),
        None => true,
    };
    if !has_arrived {
        return rescale;
    }
    let max_was_raised = desired < bounds.max && was_cut_short_by_max(row);
    if max_was_raised || is_starting(row, clock) { Some(Direction::Up) } else { None }
}

/// Replicas that a recent rescale added are not ready yet.
fn is_starting(row: &Row, clock: &Clock) -> bool {
    let (Some(ready), Some(requested)) = (row.ready(), row.requested()) else { return false };
    ready < requested
        && requested > row.autoscaler.bounds().min
        && row.autoscaler.status.last_scaled.is_some_and(|time| clock.is_within(START_UP, time))
}

pub fn since(row: &Row) -> Option<Time> {
    let status = &row.autoscaler.status;
    match row.state {
        // `ScalingLimited` stays true from one limit to the next, so its time alone can be far too early.
        State::Capped => status.condition(Condition::LIMITED)?.since.max(status.last_scaled),
        State::NoMetrics => status.stopped_at().filter(|stop| stop.is_metric_failure())?.since,
        State::Disabled => status.stopped_at()?.since,
        State::Failing => scaling_failure(row)?.since,
        _ => None,
    }
}

#[cfg(test)]
mod tests;
