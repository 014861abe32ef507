//! What KEDA's operator does beside the HPA: it reads the triggers, and takes the target to zero and back.

use chrono::TimeDelta;

use super::settings::{FORCE_ACTIVATION, Settings};
use crate::{
    analysis::Clock,
    kinds::hpa::{controller_bounds, status::is_blank},
    model::{Autoscaler, Bounds, Condition, Metric, Row, Time, span},
};

/// KEDA passes new bounds on to its HPA as soon as it sees them. This allows for a busy operator.
const RECONCILE: TimeDelta = TimeDelta::seconds(10);

/// The condition that says whether any trigger has work.
pub const ACTIVE: &str = "Active";

pub fn settings(row: &Row) -> &Settings {
    Settings::of(&row.autoscaler)
}

/// Neither KEDA nor the HPA controller has written anything about it.
pub fn has_no_status(row: &Row) -> bool {
    is_blank(row) && row.autoscaler.status.condition(Condition::READY).is_none_or(|ready| ready.holds.is_none())
}

/// KEDA says that it cannot read some trigger.
pub fn has_failing_trigger(scaled_object: &Autoscaler) -> bool {
    let settings = Settings::of(scaled_object);
    let is_reported = scaled_object.status.condition(Condition::READY).is_some_and(is_trigger_failure);
    !settings.paused && (is_reported || !settings.in_fallback.is_empty())
}

/// `Ready` is `False` if no trigger is active as well, and `Unknown` if another is.
fn is_trigger_failure(ready: &Condition) -> bool {
    ready.holds != Some(true) && matches!(ready.reason.as_str(), "TriggerError" | "PartialTriggerError")
}

/// Why KEDA refuses to act on the spec. Any HPA that it made earlier runs on with its old settings.
pub fn rejection(row: &Row) -> Option<String> {
    let settings = settings(row);
    if let Some(count) = &settings.invalid_pause {
        return Some(format!("paused-replicas is \"{count}\", which is not a count"));
    }
    let ready = row.autoscaler.status.failed(Condition::READY)?;
    if settings.paused || is_trigger_failure(ready) {
        return None;
    }
    Some(ready.message.trim_end_matches('.').to_owned())
}

/// The HPA's bounds, if they are not those that KEDA should have given it.
pub fn differing_hpa_bounds(row: &Row) -> Option<Bounds> {
    let settings = settings(row);
    let real = settings.hpa_bounds?;
    let expected = controller_bounds(row.kind(), row.autoscaler.bounds());
    if settings.paused || real == expected { None } else { Some(real) }
}

/// The HPA has had other bounds for longer than KEDA needs to pass them on.
pub fn is_ignoring_bounds(row: &Row, clock: &Clock) -> bool {
    if differing_hpa_bounds(row).is_none() {
        return false;
    }
    let since = row.memory.worker_differs.or(row.autoscaler.writers.last_write());
    since.is_none_or(|since| !clock.is_within(RECONCILE, since))
}

/// Whether some trigger has work, if KEDA says.
pub fn is_active(row: &Row) -> Option<bool> {
    if settings(row).forced_active { Some(true) } else { row.autoscaler.status.condition(ACTIVE)?.holds }
}

/// For a row that is active, the cause as a clause.
pub fn why_active(row: &Row) -> String {
    if settings(row).forced_active { format!("{FORCE_ACTIVATION} is set") } else { "a trigger is active".to_owned() }
}

/// With these bounds, KEDA takes the target to zero while no trigger is active.
pub fn rests_at_zero(scaled_object: &Autoscaler, bounds: Bounds) -> bool {
    Settings::of(scaled_object).idle.unwrap_or(bounds.min) == 0
}

/// An `idleReplicaCount` that the HPA will not accept. KEDA and the HPA then undo each other at every sync.
pub fn contested_idle_count(row: &Row) -> Option<u32> {
    settings(row).idle.filter(|idle| (1..row.autoscaler.bounds().min).contains(idle))
}

/// The target runs with no work to do, and with these bounds only the cooldown keeps it from zero.
pub fn is_cooling_down(row: &Row, bounds: Bounds) -> bool {
    rests_at_zero(&row.autoscaler, bounds)
        && is_active(row) == Some(false)
        && row.count().is_some_and(|count| count > 0)
        && !has_failing_trigger(&row.autoscaler)
}

/// `when its cooldown of 5m ends`, or `at its next poll` once that has passed.
pub fn when_cooldown_ends(row: &Row, now: Time) -> String {
    let Settings { cooldown, initial_cooldown, last_active, .. } = settings(row);
    let is_within = |seconds: u32, start: Time| now - start < TimeDelta::seconds(seconds.into());
    if last_active.is_some_and(|time| is_within(*cooldown, time)) {
        format!("when its cooldown of {} ends", span(*cooldown))
    } else if last_active.is_none()
        && *initial_cooldown > 0
        && row.autoscaler.created.is_some_and(|time| is_within(*initial_cooldown, time))
    {
        format!("when its initial cooldown of {} ends", span(*initial_cooldown))
    } else {
        "at its next poll".to_owned()
    }
}

/// A Kafka trigger that reads exactly its target. KEDA cuts the lag to what one replica for each
/// partition would handle, so this is also how any larger backlog reads.
pub fn partition_limit(row: &Row) -> Option<&Metric> {
    let triggers = &settings(row).capped_by_partitions;
    let is_on_target = |metric: &Metric| metric.current.is_some() && metric.current == metric.target;
    row.metrics().find(|metric| triggers.contains(&metric.name) && is_on_target(metric))
}
