//! What KEDA's operator does beside the HPA: it reads the triggers, and takes the target to zero and back.

use chrono::TimeDelta;

use super::clock::Clock;
use crate::model::{Bounds, Condition, Related, Row, Text, Time, span};

/// KEDA passes new bounds on to its HPA as soon as it sees them. This allows for a busy operator.
const RECONCILE: TimeDelta = TimeDelta::seconds(10);

pub const PAUSED_SCALE_IN: &str = "autoscaling.keda.sh/paused-scale-in";
pub const PAUSED_SCALE_OUT: &str = "autoscaling.keda.sh/paused-scale-out";
pub const FORCE_ACTIVATION: &str = "autoscaling.keda.sh/force-activation";

/// Why KEDA refuses to act on the spec. Any HPA that it made earlier runs on with its old settings.
pub fn rejection(row: &Row) -> Option<String> {
    let keda = row.autoscaler.keda()?;
    if let Some(count) = &keda.invalid_pause {
        return Some(format!("paused-replicas is \"{count}\", which is not a count"));
    }
    let ready = row.autoscaler.status.failed(Condition::READY)?;
    if keda.paused || ready.is_trigger_failure() {
        return None;
    }
    Some(ready.message.trim_end_matches('.').to_owned())
}

/// The error of the newest `KEDAScalerFailed` event. No condition holds a trigger's real error.
pub fn trigger_error(row: &Row) -> Option<&Text> {
    let failures = row.evidence.related.iter().filter_map(|clue| match &**clue {
        Related::ScalerFailure(event) => Some(event),
        _ => None,
    });
    failures.max_by_key(|event| event.time).map(|event| &event.message)
}

/// When KEDA last took the target to zero, as far as its events tell.
pub fn last_deactivation(row: &Row) -> Option<Time> {
    let times = row.evidence.related.iter().filter_map(|clue| match &**clue {
        Related::Deactivation(event) => Some(event.time),
        _ => None,
    });
    times.max()
}

/// The bounds that KEDA gives the HPA of a ScaledObject with these. It handles zero itself.
pub fn for_hpa(bounds: Bounds) -> Bounds {
    Bounds { min: bounds.min.max(1), max: bounds.max }
}

/// The HPA's bounds, if they are not the ScaledObject's.
pub fn differing_hpa_bounds(row: &Row) -> Option<Bounds> {
    let keda = row.autoscaler.keda().filter(|keda| !keda.paused)?;
    keda.hpa_bounds.filter(|bounds| *bounds != for_hpa(row.autoscaler.bounds()))
}

/// The HPA has had other bounds for longer than KEDA needs to pass them on.
pub fn is_ignoring_bounds(row: &Row, clock: &Clock) -> bool {
    if differing_hpa_bounds(row).is_none() {
        return false;
    }
    let since = row.memory.hpa_differs.or(row.autoscaler.writers.last_write());
    since.is_none_or(|since| !clock.is_within(RECONCILE, since))
}

/// Whether some trigger has work, if KEDA says.
pub fn is_active(row: &Row) -> Option<bool> {
    if row.autoscaler.keda()?.forced_active {
        return Some(true);
    }
    row.autoscaler.status.condition(Condition::TRIGGERED)?.holds
}

/// With these bounds, KEDA takes the target to zero while no trigger is active.
pub fn rests_at_zero(row: &Row, bounds: Bounds) -> bool {
    row.autoscaler.keda().is_some_and(|keda| keda.idle.map_or(bounds.min == 0, |idle| idle == 0))
}

/// An `idleReplicaCount` that the HPA will not accept. KEDA and the HPA then undo each other at every sync.
pub fn contested_idle_count(row: &Row) -> Option<u32> {
    let keda = row.autoscaler.keda().filter(|keda| !keda.paused)?;
    keda.idle.filter(|idle| (1..row.autoscaler.bounds().min).contains(idle))
}

/// The target runs with no work to do, and with these bounds only the cooldown keeps it from zero.
pub fn is_cooling_down(row: &Row, bounds: Bounds) -> bool {
    rests_at_zero(row, bounds)
        && is_active(row) == Some(false)
        && row.count().is_some_and(|count| count > 0)
        && !row.autoscaler.has_failing_trigger()
}

/// `when its cooldown of 5m ends`, or `at its next poll` once that has passed.
pub fn when_cooldown_ends(row: &Row, now: Time) -> String {
    let end = row.autoscaler.keda().and_then(|keda| {
        let end = keda.last_active? + TimeDelta::seconds(keda.cooldown.into());
        Some((keda.cooldown, end))
    });
    match end {
        Some((cooldown, end)) if end > now => {
            format!("when its cooldown of {} ends", span(cooldown))
        }
        _ => "at its next poll".to_owned(),
    }
}
