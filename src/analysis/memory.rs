//! Carries what has been seen of a row from one version of it to the next.

use super::{Before, findings::RECENT, keda::differing_hpa_bounds, state::desired};
use crate::model::{Condition, Memory, Row, Time};

pub fn carry(row: &Row, before: Option<Before>, now: Time) -> Memory {
    let before = before.filter(|before| before.row.autoscaler.uid == row.autoscaler.uid);
    let mut memory = before.map(|before| before.row.memory.clone()).unwrap_or_default();
    let status = &row.autoscaler.status;
    let lasting = |since: Option<Time>, holds: bool| holds.then(|| since.unwrap_or(now));
    memory.unnoticed = lasting(memory.unnoticed, is_unnoticed(row));
    memory.blind = lasting(memory.blind, status.some_metric_failed);
    // A count that keeps rising is not stuck: the wait starts again once the old goal is reached.
    let short = row.ready().zip(row.requested()).filter(|(ready, requested)| ready < requested);
    memory.short =
        short.map(|(ready, requested)| memory.short.filter(|(_, goal)| ready < *goal).unwrap_or((now, requested)));

    let Some(Before { row: old, watched }) = before else { return memory };
    let old_status = &old.autoscaler.status;
    if old.autoscaler.written != row.autoscaler.written {
        memory.rebounded = watched.then_some(now);
    }
    if differing_hpa_bounds(row).is_none() {
        memory.hpa_differs = None;
    } else if watched && differing_hpa_bounds(old).is_none() {
        memory.hpa_differs = Some(now);
    }
    if old_status.current != status.current {
        // The controller is alive, though it may be a step behind again.
        memory.unnoticed = memory.unnoticed.map(|_| now);
        // KEDA itself takes a target to zero and back.
        if watched && status.current > 0 && desired(old).is_some_and(|desired| desired > 0 && desired != status.current)
        {
            memory.overruled.push(now);
        }
    }
    if let (Some(from), Some(to)) = (old.requested(), row.requested())
        && from != to
    {
        let rising = to > from;
        if to == 0 {
            // A worker that goes back to zero after each burst of work is doing its job.
            memory.rising = None;
            memory.turns.clear();
        } else {
            if watched && memory.rising.is_some_and(|was_rising| was_rising != rising) {
                memory.turns.push(now);
            }
            memory.rising = Some(rising);
        }
    }
    for times in [&mut memory.turns, &mut memory.overruled] {
        times.retain(|time| now - *time < RECENT);
    }
    memory
}

/// Every sync that can read the target writes its count into the status.
fn is_unnoticed(row: &Row) -> bool {
    let status = &row.autoscaler.status;
    let has_status = status.current > 0 || status.condition(Condition::ABLE).is_some();
    has_status
        && !row.autoscaler.is_paused()
        && status.reason(Condition::ABLE) != "FailedGetScale"
        && row.requested().is_some_and(|requested| requested != status.current)
}
