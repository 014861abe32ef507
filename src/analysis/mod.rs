//! Pure functions over the model. The time is always an argument.

pub mod calendar;
mod clock;
pub mod demand;
pub mod explain;
pub mod findings;
pub mod headroom;
pub mod keda;
pub mod last_sync;
mod memory;
pub mod pods;
pub mod removals;
pub mod state;
pub mod summary;

#[cfg(test)]
pub(crate) mod fixture;

use std::sync::Arc;

use crate::model::{Autoscaler, Evidence, Memory, Row, State, TargetStatus, Time};
use clock::Clock;

/// The row as it last stood.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub row: &'a Row,
    /// It was being watched, so whatever differs from it has only just happened.
    pub watched: bool,
}

/// Builds a row, and gives the verdict on it.
pub fn assess(
    autoscaler: Arc<Autoscaler>,
    target: TargetStatus,
    evidence: Evidence,
    before: Option<Before>,
    now: Time,
) -> Row {
    // The verdict is filled in below, each part from those before it.
    let mut row = Row {
        autoscaler,
        target,
        evidence,
        memory: Memory::default(),
        state: State::Steady,
        since: None,
        findings: Vec::new(),
        expires: None,
    };
    if demand::values_are_frozen(&row) {
        Arc::make_mut(&mut row.autoscaler).metrics.iter_mut().for_each(|metric| metric.current = None);
    }
    let clock = Clock::at(now);
    row.memory = memory::carry(&row, before, now);
    row.state = state::state(&row, &clock);
    // Having seen a problem begin beats the conditions' times.
    row.since = match before.filter(|_| row.state.is_problem()) {
        Some(before) if before.row.state == row.state => state::since(&row).max(before.row.since),
        Some(Before { watched: true, .. }) => Some(now),
        _ => state::since(&row),
    };
    findings::add_to(&mut row, &clock);
    row.expires = clock.next_change();
    row
}
