//! Builds a row, and has its kind give the verdict on it.

use std::{cmp::Reverse, sync::Arc};

use super::registry::of;
use crate::{
    analysis::{Before, Clock, remember},
    model::{Autoscaler, Evidence, Memory, Row, State, TargetStatus, Time},
};

pub fn assess(
    autoscaler: Arc<Autoscaler>,
    target: TargetStatus,
    evidence: Evidence,
    before: Option<Before>,
    now: Time,
) -> Row {
    let kind = of(autoscaler.key.kind());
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
    // An object that was deleted and made again has no past.
    let same_object = before.filter(|before| before.row.autoscaler.uid == row.autoscaler.uid);
    row.memory = remember(&row, same_object, now);
    kind.observe(&mut row, same_object, now);

    let clock = Clock::at(now);
    row.state = kind.state(&row, &clock);
    if row.state.is_problem() {
        // Having seen a problem begin beats the times in the objects.
        row.since = match before {
            Some(before) if before.row.state == row.state => kind.since(&row).max(before.row.since),
            Some(Before { watched: true, .. }) => Some(now),
            _ => kind.since(&row),
        };
    }
    for rule in kind.rules(&row) {
        if let Some(finding) = rule(&row, &clock) {
            row.findings.push(finding);
        }
    }
    row.findings.sort_by_key(|finding| Reverse(finding.severity));
    row.expires = clock.next_change();
    row
}
