//! Which state a node group is in, and the sentence for it.

use super::cluster_autoscaler::enforces_min;
use crate::{
    analysis::sentences::{followed_by, moving, pinned, steady, unready},
    model::{Direction, Row, State, TargetStatus},
};

pub fn state(row: &Row) -> State {
    let bounds = row.autoscaler.bounds();
    if row.target == TargetStatus::Missing || !row.evidence.rivals.is_empty() {
        State::Failing
    } else if row.count() == Some(0) {
        // A node group below min still grows when pods need it, so nothing is switched off.
        if goal(row) > 0 { State::ScalingUp } else { State::Idle }
    } else if bounds.min == bounds.max {
        State::Pinned
    } else if let Some(direction) = direction(row) {
        State::scaling(direction)
    } else if row.count().is_some_and(|count| count >= bounds.max) {
        State::AtMax
    } else {
        State::Steady
    }
}

/// The count that it is heading for: the one requested, or min where that is enforced.
fn goal(row: &Row) -> u32 {
    let count = row.count().unwrap_or_default();
    if enforces_min(row) == Some(true) { count.max(row.autoscaler.bounds().min) } else { count }
}

fn direction(row: &Row) -> Option<Direction> {
    let counts = row.target.replicas()?;
    if goal(row) > counts.requested {
        Some(Direction::Up)
    } else if counts.existing != counts.requested {
        Direction::between(counts.existing, counts.requested)
    } else if counts.ready? < counts.requested {
        Some(Direction::Up)
    } else {
        None
    }
}

/// `failing` has no sentence here, as it always comes with a finding that says why.
pub fn describe(row: &Row) -> String {
    match row.state {
        State::Idle => "No machines. It grows when pods need a node.".to_owned(),
        State::Pinned => pinned(row),
        State::ScalingUp | State::ScalingDown => moving(row, goal(row)),
        State::AtMax => format!("At max {}: it cannot add a machine.", row.autoscaler.bounds().max),
        _ => followed_by(steady(row), unready(row)),
    }
}
