//! Which state a ScaledObject is in, and the sentence for it. Where KEDA has no say, its HPA decides.

use super::{
    operator::{
        contested_idle_count, has_failing_trigger, has_no_status, is_active, is_cooling_down, is_ignoring_bounds,
        partition_limit, rejection, rests_at_zero, settings, when_cooldown_ends,
    },
    settings::{FORCE_ACTIVATION, PAUSED_SCALE_IN, PAUSED_SCALE_OUT},
    task::{Task, overdue, pending},
};
use crate::{
    analysis::Clock,
    kinds::hpa::{self, dead_metrics::has_no_values, hold::Hold},
    model::{Direction, Row, State, Time, or_unknown},
};

pub fn state(row: &Row, clock: &Clock) -> State {
    let bounds = row.autoscaler.bounds();
    let fights_its_hpa = contested_idle_count(row).is_some() && is_active(row) == Some(false);
    if rejection(row).is_some() || overdue(row, clock) == Some(Task::CreateHpa) {
        State::Failing
    } else if settings(row).paused {
        State::Paused
    } else if hpa::state::is_failing(row) || is_ignoring_bounds(row, clock) || fights_its_hpa {
        State::Failing
    } else if row.count() == Some(0) {
        at_zero(row)
    } else if bounds.min != bounds.max && has_failing_trigger(&row.autoscaler) && has_no_values(row) {
        State::NoMetrics
    } else {
        match hpa::state::running(row, clock) {
            State::Steady | State::AtMax if is_cooling_down(row, bounds) => State::Holding,
            state => state,
        }
    }
}

/// KEDA parks and wakes the target itself, and its HPA says `ScalingDisabled` meanwhile.
fn at_zero(row: &Row) -> State {
    // One active trigger, or `force-activation`, wakes it however many others fail.
    if has_failing_trigger(&row.autoscaler) && is_active(row) != Some(true) {
        State::NoMetrics
    } else if settings(row).scale_out_paused {
        State::Paused
    } else if has_no_status(row) {
        State::New
    } else if rests_at_zero(&row.autoscaler, row.autoscaler.bounds()) && is_active(row) != Some(true) {
        State::Idle
    } else {
        State::ScalingUp
    }
}

pub fn describe(row: &Row, now: Time) -> String {
    let (settings, bounds) = (settings(row), row.autoscaler.bounds());
    match row.state {
        State::Paused if settings.paused => format!("Paused in KEDA at {}.", or_unknown(row.count())),
        State::Paused => format!("Kept at zero by {PAUSED_SCALE_OUT}. Work cannot wake it."),
        State::ScalingUp if row.count() == Some(0) => {
            let target = row.autoscaler.target_label();
            format!("{target} is at zero. KEDA restores it to {} at its next poll.", bounds.min.max(1))
        }
        State::Holding if is_cooling_down(row, bounds) && settings.scale_in_paused => {
            hpa::describe::held(row, Hold::Rate(Direction::Down))
        }
        State::Holding if is_cooling_down(row, bounds) => {
            format!("No trigger is active. KEDA takes it to zero {}.", when_cooldown_ends(row, now))
        }
        State::New if pending(row) == Some(Task::CreateHpa) => {
            "It has no HPA, and waits for KEDA to make one.".to_owned()
        }
        State::Steady | State::AtMax => hpa::describe::at_rest(row, reservation(row)),
        _ => hpa::describe::describe(row, now),
    }
}

/// Why a count that stands still is no proof that it suits the load.
fn reservation(row: &Row) -> Option<String> {
    let settings = settings(row);
    if let Some(metric) = partition_limit(row) {
        Some(format!(
            "{} reads exactly its target, as any backlog does with one replica for each Kafka partition, \
             so the real lag is unknown.",
            metric.name
        ))
    } else if settings.forced_active {
        Some(format!("{FORCE_ACTIVATION} keeps it from going to zero."))
    } else if settings.scale_out_paused {
        Some(format!("{PAUSED_SCALE_OUT} keeps it from growing."))
    } else if settings.scale_in_paused {
        Some(format!("{PAUSED_SCALE_IN} keeps it from shrinking."))
    } else {
        None
    }
}
