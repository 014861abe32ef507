//! What KEDA's operator has yet to do for a ScaledObject, and whether it has had long enough.

use chrono::TimeDelta;

use super::operator::{
    has_failing_trigger, has_no_status, is_active, is_cooling_down, rejection, rests_at_zero, settings,
};
use crate::{
    analysis::{Clock, findings::GRACE},
    model::{Condition, Row, TargetStatus, Time},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    CreateHpa,
    ScaleFromZero,
    ScaleToZero,
}

pub fn pending(row: &Row) -> Option<Task> {
    let (settings, bounds) = (settings(row), row.autoscaler.bounds());
    // Each of these is a cause of its own for KEDA to do nothing.
    if settings.paused || rejection(row).is_some() || has_no_status(row) || row.target == TargetStatus::Missing {
        return None;
    }
    let min_needs_replicas = !rests_at_zero(&row.autoscaler, bounds) && !has_failing_trigger(&row.autoscaler);
    let needs_replicas = min_needs_replicas || is_active(row) == Some(true);
    if row.evidence.worker_missing {
        Some(Task::CreateHpa)
    } else if row.requested()? == 0 && needs_replicas && !settings.scale_out_paused {
        Some(Task::ScaleFromZero)
    } else if is_cooling_down(row, bounds) && !settings.scale_in_paused {
        Some(Task::ScaleToZero)
    } else {
        None
    }
}

/// The pending task, once a working operator would have done it.
pub fn overdue(row: &Row, clock: &Clock) -> Option<Task> {
    let task = pending(row)?;
    if clock.is_within(GRACE, due(row, task)?) { None } else { Some(task) }
}

/// When KEDA should have done it. Its conditions have no times, so this goes by the latest possible cause.
fn due(row: &Row, task: Task) -> Option<Time> {
    let settings = settings(row);
    let changed = row.autoscaler.created.max(settings.written).max(row.memory.task_began);
    let wait_ended = match task {
        Task::CreateHpa => return changed,
        Task::ScaleFromZero => settings.last_active,
        Task::ScaleToZero => {
            let cooled = settings.last_active.map(|time| time + seconds(settings.cooldown));
            cooled.max(row.autoscaler.created.map(|time| time + seconds(settings.initial_cooldown)))
        }
    };
    let workload = row.evidence.workload.as_ref()?;
    if workload.count_set.is_none() {
        // A write through `/scale` has no time until the target's controller has answered it. A target that
        // keeps no times at all has only its HPA to show that the count is not of this moment.
        let hpa_saw_zero = row.autoscaler.status.condition(Condition::ACTIVE)?.is_at_zero();
        if workload.written.is_some() || hpa_saw_zero != (task == Task::ScaleFromZero) {
            return None;
        }
    }
    Some(changed.max(wait_ended).max(workload.count_set)? + seconds(settings.polling_interval))
}

fn seconds(count: u32) -> TimeDelta {
    TimeDelta::seconds(count.into())
}
