//! What only watching an HPA's status can show.

use std::sync::Arc;

use super::{demand::estimate, status::desired};
use crate::{
    analysis::Before,
    model::{Condition, Minor, Row, Time},
};

pub fn observe(row: &mut Row, before: Option<Before>, now: Time) {
    if values_are_frozen(row) {
        for metric in &mut Arc::make_mut(&mut row.autoscaler).metrics {
            metric.current = None;
        }
    }
    let is_unnoticed = is_unnoticed(row);
    let (status, memory) = (&row.autoscaler.status, &mut row.memory);
    memory.unnoticed = if is_unnoticed { memory.unnoticed.or(Some(now)) } else { None };
    memory.blind = if status.some_metric_failed { memory.blind.or(Some(now)) } else { None };

    let Some(Before { row: old, watched }) = before else { return };
    if old.autoscaler.status.current == status.current {
        return;
    }
    // The controller is alive, though it may be a step behind again.
    if is_unnoticed {
        memory.unnoticed = Some(now);
    }
    // Moves to and from zero are left out, as an operator may make those itself.
    let found_another_count = desired(old).is_some_and(|desired| desired > 0 && desired != status.current);
    if watched && status.current > 0 && found_another_count {
        memory.overruled.push(now);
    }
}

/// Old controllers keep every value when a sync stops, an earlier sync's placeholder included. A sync
/// stops only if what it can read asks for fewer replicas, so values that ask for no fewer are old.
fn values_are_frozen(row: &Row) -> bool {
    row.evidence.kubernetes.is_some_and(|version| version < Minor(1, 29))
        && row.autoscaler.status.stopped_at().is_some_and(Condition::is_metric_failure)
        && estimate(row).is_some()
}

/// Every sync that can read the target writes its count into the status.
fn is_unnoticed(row: &Row) -> bool {
    let status = &row.autoscaler.status;
    let has_status = status.current > 0 || status.condition(Condition::ABLE).is_some();
    has_status
        && status.reason(Condition::ABLE) != "FailedGetScale"
        && row.requested().is_some_and(|requested| requested != status.current)
}
