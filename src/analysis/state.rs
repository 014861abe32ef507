//! Which state a row is in.
//!
//! A sync that stops early leaves the later conditions and `desiredReplicas` as they were, and an
//! edit is not reflected until the next sync. Each rule here first asks whether its input is fresh.

use chrono::TimeDelta;

use super::{clock::Clock, demand::demand, findings::is_warming_up, keda};
use crate::{
    controller::{Direction, rules},
    model::{Condition, Kind, Particulars, Row, Select, State, TargetStatus, Time},
};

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

fn is_failing(row: &Row, clock: &Clock) -> bool {
    let status = &row.autoscaler.status;
    let is_contested = keda::contested_idle_count(row).is_some() && keda::is_active(row) == Some(false);
    row.target == TargetStatus::Missing
        || !row.evidence.rivals.is_empty()
        || status.stopped_at().is_some_and(|stop| !stop.is_metric_failure() && stop.reason != "ScalingDisabled")
        || keda::rejection(row).is_some()
        || keda::is_ignoring_bounds(row, clock)
        || is_contested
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
    Window(Direction),
    Rate(Direction),
    /// The controller never scales down while a metric cannot be read.
    DeadMetric,
    /// KEDA waits before it takes a target to zero.
    Cooldown,
}

pub fn hold(row: &Row) -> Option<Hold> {
    let status = &row.autoscaler.status;
    let count = row.count()?;
    if keda::is_cooling_down(row, row.autoscaler.bounds()) {
        let is_paused = row.autoscaler.keda().is_some_and(|keda| keda.scale_in_paused);
        return Some(if is_paused { Hold::Rate(Direction::Down) } else { Hold::Cooldown });
    }
    let could_fall = count > floor(row) && demand(row).is_none_or(|demand| demand < count);
    if let Some(stop) = status.stopped_at() {
        return (stop.is_metric_failure() && could_fall).then_some(Hold::DeadMetric);
    }
    match (status.reason(Condition::ABLE), status.reason(Condition::LIMITED)) {
        ("ScaleUpStabilized", _) => Some(Hold::Window(Direction::Up)),
        ("ScaleDownStabilized", _) if could_fall => Some(Hold::Window(Direction::Down)),
        (_, "ScaleUpLimit") => Some(Hold::Rate(Direction::Up)),
        (_, "ScaleDownLimit") if could_fall => Some(Hold::Rate(Direction::Down)),
        _ => None,
    }
}

/// A policy, or an annotation of KEDA's, allows no move at all in this direction.
pub fn is_disabled(row: &Row, direction: Direction) -> bool {
    let behavior = row.autoscaler.behavior.as_deref();
    let is_paused = row.autoscaler.keda().is_some_and(|keda| match direction {
        Direction::Up => keda.scale_out_paused,
        Direction::Down => keda.scale_in_paused,
    });
    is_paused || behavior.is_some_and(|behavior| rules(behavior, direction).select == Select::Disabled)
}

/// The least that the HPA controller asks for. KEDA gives its HPA a min of at least 1.
pub fn floor(row: &Row) -> u32 {
    row.autoscaler.bounds().min.max((row.key().kind() == Kind::ScaledObject).into())
}

pub(super) fn state(row: &Row, clock: &Clock) -> State {
    let bounds = row.autoscaler.bounds();
    let at_max = row.count().is_some_and(|count| count >= bounds.max);
    if row.autoscaler.is_paused() && keda::rejection(row).is_none() {
        State::Paused
    } else if is_failing(row, clock) {
        State::Failing
    } else if row.count() == Some(0) {
        at_zero(row)
    } else if bounds.min == bounds.max {
        State::Pinned
    } else if has_no_metrics(row) {
        if is_warming_up(row, clock) { State::New } else { State::NoMetrics }
    } else if is_new(row) {
        State::New
    } else if is_capped(row) {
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

fn at_zero(row: &Row) -> State {
    let autoscaler = &row.autoscaler;
    let min = autoscaler.bounds().min;
    match &autoscaler.particulars {
        // KEDA parks and wakes the target itself, and its HPA says `ScalingDisabled` meanwhile.
        Particulars::ScaledObject(_) if autoscaler.has_failing_trigger() => State::NoMetrics,
        Particulars::ScaledObject(keda) if keda.scale_out_paused => State::Paused,
        Particulars::ScaledObject(_) if is_blank(row) => State::New,
        Particulars::ScaledObject(_) => {
            let is_resting = keda::rests_at_zero(row, autoscaler.bounds()) && keda::is_active(row) != Some(true);
            if is_resting { State::Idle } else { State::ScalingUp }
        }
        Particulars::MachineAutoscaler { .. } if min > 0 && row.enforces_min() == Some(true) => State::ScalingUp,
        // A node group below min still grows when pods need it, so nothing is switched off.
        Particulars::MachineAutoscaler { .. } => State::Idle,
        Particulars::None if row.evidence.parked_by.is_some() || autoscaler.scaled_object().is_some() => State::Idle,
        Particulars::None if min > 0 || autoscaler.status.reason(Condition::ACTIVE) == "ScalingDisabled" => {
            State::Disabled
        }
        // Only a metric can wake it.
        Particulars::None if has_no_metrics(row) => State::NoMetrics,
        Particulars::None => State::Idle,
    }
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
    let has_failed =
        autoscaler.status.stopped_at().is_some_and(Condition::is_metric_failure) || autoscaler.has_failing_trigger();
    has_failed && autoscaler.metrics.iter().all(|metric| metric.current.is_none())
}

fn is_capped(row: &Row) -> bool {
    let max = row.autoscaler.bounds().max;
    // The conditions may be about an earlier, lower max.
    row.count() == Some(max) && wants_more(row) && demand(row).is_none_or(|demand| demand > max)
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
    let direction = if row.key().kind() == Kind::MachineAutoscaler {
        node_group_direction(row, count)
    } else {
        replica_direction(row, count, clock)
    };
    Some(match direction? {
        Direction::Up => State::ScalingUp,
        Direction::Down => State::ScalingDown,
    })
}

fn node_group_direction(row: &Row, count: u32) -> Option<Direction> {
    let counts = row.target.replicas()?;
    if count < row.autoscaler.bounds().min && row.enforces_min() == Some(true) {
        Some(Direction::Up)
    } else if count != counts.existing {
        Direction::between(counts.existing, count)
    } else {
        (counts.ready? < count).then_some(Direction::Up)
    }
}

fn replica_direction(row: &Row, count: u32, clock: &Clock) -> Option<Direction> {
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
    let max_was_raised = desired < bounds.max && wants_more(row);
    (max_was_raised || is_starting(row, clock)).then_some(Direction::Up)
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
        State::NoMetrics => status.stopped_at().filter(|stop| stop.is_metric_failure())?.since,
        State::Disabled => status.stopped_at()?.since,
        State::Failing => {
            status.stopped_at().filter(|stop| !stop.is_metric_failure() && stop.reason != "ScalingDisabled")?.since
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
