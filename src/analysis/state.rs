//! Which state a row is in.
//!
//! A sync that stops early leaves the later conditions and `desiredReplicas` as they were, and an
//! edit is not reflected until the next sync. Each rule here first asks whether its input is fresh.

use std::cmp::Ordering;

use chrono::TimeDelta;

use super::{clock::Clock, demand::demand};
use crate::model::{Condition, Kind, Particulars, Row, State, TargetStatus, Time};

/// For this long after a rescale, replicas that are not ready are taken to be starting.
const START_UP: TimeDelta = TimeDelta::minutes(3);

/// What the autoscaler last decided, unless that is left over from before something went wrong.
pub fn desired(row: &Row) -> Option<u32> {
    let status = &row.autoscaler.status;
    match status.stopped_at() {
        Some(stop) if stop.reason == "ScalingDisabled" => (row.count() == Some(0)).then_some(0),
        Some(_) => None,
        None => (status.desired > 0 || status.condition(Condition::ACTIVE).is_some()).then_some(status.desired),
    }
}

fn is_failing(row: &Row) -> bool {
    let status = &row.autoscaler.status;
    row.target == TargetStatus::Missing
        || !row.evidence.rivals.is_empty()
        || status.stopped_at().is_some_and(|stop| !stop.is_metric_failure() && stop.reason != "ScalingDisabled")
        // KEDA also reports a trigger that it cannot read as not ready; its HPA then tells us more.
        || status.failed(Condition::READY).is_some() && status.condition(Condition::ACTIVE).is_none()
}

/// An HPA controller should have written a status for it, and has not.
pub(super) fn is_blank(row: &Row) -> bool {
    let status = &row.autoscaler.status;
    let blank = status.current == 0 && status.desired == 0 && status.condition(Condition::ABLE).is_none();
    blank
        && row.key().kind() != Kind::MachineAutoscaler
        && !row.autoscaler.is_paused()
        && status.condition(Condition::READY).is_none_or(|ready| ready.holds.is_none())
}

/// What keeps the count from following the load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// A stabilisation window, against a move in this direction.
    Window(Ordering),
    Rate(Ordering),
    /// The controller never scales down while a metric cannot be read.
    DeadMetric,
}

pub fn hold(row: &Row) -> Option<Hold> {
    let status = &row.autoscaler.status;
    let count = row.count()?;
    let could_fall = count > floor(row) && demand(row).is_none_or(|demand| demand < count);
    if let Some(stop) = status.stopped_at() {
        return (stop.is_metric_failure() && could_fall).then_some(Hold::DeadMetric);
    }
    match (status.reason(Condition::ABLE), status.reason(Condition::LIMITED)) {
        ("ScaleUpStabilized", _) => Some(Hold::Window(Ordering::Greater)),
        ("ScaleDownStabilized", _) if could_fall => Some(Hold::Window(Ordering::Less)),
        (_, "ScaleUpLimit") => Some(Hold::Rate(Ordering::Greater)),
        (_, "ScaleDownLimit") if could_fall => Some(Hold::Rate(Ordering::Less)),
        _ => None,
    }
}

/// The least that the HPA controller asks for. KEDA gives its HPA a min of at least 1.
pub(super) fn floor(row: &Row) -> u32 {
    row.autoscaler.bounds().min.max((row.key().kind() == Kind::ScaledObject).into())
}

pub(super) fn state(row: &Row, clock: &Clock) -> State {
    let bounds = row.autoscaler.bounds();
    let at_max = row.count().is_some_and(|count| count >= bounds.max);
    if row.autoscaler.is_paused() {
        State::Paused
    } else if is_failing(row) {
        State::Failing
    } else if let Some(state) = at_zero(row) {
        state
    } else if bounds.min == bounds.max {
        State::Pinned
    } else if is_new(row) {
        State::New
    } else if has_no_metrics(row) {
        State::NoMetrics
    } else if row.count() == Some(bounds.max) && wants_more(row) {
        State::Capped
    } else if let Some(state) = moving(row, clock) {
        state
    } else if hold(row).is_some() {
        State::Holding
    } else if at_max {
        State::AtMax
    } else {
        State::Steady
    }
}

fn at_zero(row: &Row) -> Option<State> {
    if row.count() != Some(0) {
        return None;
    }
    let autoscaler = &row.autoscaler;
    let may_rest = autoscaler.bounds().min == 0;
    let by_design = match autoscaler.particulars {
        // KEDA parks the target itself, and its HPA says `ScalingDisabled` meanwhile.
        Particulars::ScaledObject { idle, .. } => may_rest || idle == Some(0),
        // A node group below min still grows when pods need it, so nothing is switched off.
        Particulars::MachineAutoscaler { .. } => true,
        Particulars::None if autoscaler.scaled_object().is_some() => true,
        Particulars::None => may_rest && autoscaler.status.reason(Condition::ACTIVE) != "ScalingDisabled",
    };
    Some(if by_design { State::Idle } else { State::Disabled })
}

/// The controller has not yet looked at the metrics of a running target.
fn is_new(row: &Row) -> bool {
    let autoscaler = &row.autoscaler;
    let active = autoscaler.status.condition(Condition::ACTIVE);
    row.key().kind() != Kind::MachineAutoscaler
        && active.is_none_or(|active| active.reason == "ScalingDisabled")
        && autoscaler.metrics.iter().all(|metric| metric.current.is_none())
}

fn has_no_metrics(row: &Row) -> bool {
    let autoscaler = &row.autoscaler;
    autoscaler.status.stopped_at().is_some() && autoscaler.metrics.iter().all(|metric| metric.current.is_none())
}

/// The last sync was cut short by max, and the load still asks for more than it decided.
fn wants_more(row: &Row) -> bool {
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

fn moving(row: &Row, clock: &Clock) -> Option<State> {
    let count = row.count()?;
    let bounds = row.autoscaler.bounds();
    let status = &row.autoscaler.status;
    let counts = row.target.replicas();
    let direction = if row.key().kind() == Kind::MachineAutoscaler {
        let counts = counts?;
        count.cmp(&counts.existing).then(count.cmp(&counts.ready?).max(Ordering::Equal))
    } else if count < bounds.min || count > bounds.max {
        bounds.min.cmp(&count)
    } else {
        let desired = desired(row)?;
        let just_rescaled = match desired.cmp(&status.current) {
            Ordering::Greater if row.ready().is_some_and(|ready| ready >= desired) => Ordering::Equal,
            Ordering::Less if counts.is_some_and(|counts| counts.existing <= desired) => Ordering::Equal,
            direction => direction,
        };
        let max_was_raised = desired < bounds.max && wants_more(row);
        let rising = max_was_raised || is_starting(row, clock);
        desired.cmp(&count).then(just_rescaled).then(rising.cmp(&false))
    };
    match direction {
        Ordering::Greater => Some(State::ScalingUp),
        Ordering::Less => Some(State::ScalingDown),
        Ordering::Equal => None,
    }
}

fn is_starting(row: &Row, clock: &Clock) -> bool {
    row.ready()
        .zip(row.requested())
        .is_some_and(|(ready, requested)| ready < requested && requested > row.autoscaler.bounds().min)
        && row.autoscaler.status.last_scaled.is_some_and(|time| clock.is_within(START_UP, time))
}

pub(super) fn since(row: &Row) -> Option<Time> {
    let status = &row.autoscaler.status;
    match row.state {
        // `ScalingLimited` stays true from one limit to the next, so its time alone can be far too early.
        State::Capped => status.condition(Condition::LIMITED)?.since.max(status.last_scaled),
        State::NoMetrics | State::Disabled => status.stopped_at()?.since,
        State::Failing => status.stopped_at().filter(|stop| !stop.is_metric_failure())?.since,
        _ => None,
    }
}

#[cfg(test)]
mod tests;
