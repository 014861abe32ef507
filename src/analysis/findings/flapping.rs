//! The autoscaler keeps undoing its own work.

use chrono::TimeDelta;
use itertools::Itertools;

use super::conflicts;
use crate::{
    analysis::{Clock, RECENT},
    model::{Direction, Finding, FindingId, Rescale, Row, Severity, State, Time},
};

const TURNS_TO_FLAP: usize = 4;
/// Of one merged event, no more than this many occurrences are needed to see flapping.
const OCCURRENCES: u32 = 16;

/// What differs from kind to kind.
#[derive(Clone, Copy)]
pub struct Flapping {
    pub next_step: &'static str,
    /// An operator takes the target to zero and back, which leaves no rescale event.
    pub parked_unseen: bool,
    /// When it last did, if that is known.
    pub last_parked: Option<Time>,
}

pub fn flapping(row: &Row, clock: &Clock, kind: Flapping) -> Option<Finding> {
    if matches!(row.state, State::Pinned | State::Paused | State::Idle) {
        return None;
    }
    let seen = recent(&row.memory.turns, clock);
    let told = recent(&turns_in_events(row, kind, clock.now), clock);
    if seen.max(told) < TURNS_TO_FLAP {
        return None;
    }
    // Then the turns are another writer's doing, and no window would stop them.
    if conflicts::resets(row, clock).is_some() {
        return None;
    }
    // Events lose the times of repeats, so what they tell is an estimate.
    let count = if seen >= told { seen.to_string() } else { format!("~{told}") };
    let message = format!("The count has reversed {count} times in 30 minutes.");
    Some(Finding::new(FindingId::Flapping, Severity::Warning, message, kind.next_step))
}

fn recent(turns: &[Time], clock: &Clock) -> usize {
    // Asking the clock books a second look at the row, which too few turns are not worth.
    if turns.len() < TURNS_TO_FLAP {
        return 0;
    }
    turns.iter().filter(|time| clock.is_within(RECENT, **time)).count()
}

/// When the count turned round, since it was last at zero.
fn turns_in_events(row: &Row, kind: Flapping, now: Time) -> Vec<Time> {
    let start = kind.last_parked.unwrap_or_default().max(now - RECENT * 2);
    // A jump to a bound answers an edit or another writer, and not the load.
    let by_load = row.rescales().filter(|rescale| !rescale.reason.contains(" Spec."));
    let steps = by_load.flat_map(|rescale| occurrences(rescale).map(move |time| (time, rescale)));

    let mut turns = Vec::new();
    let mut last: Option<Move> = None;
    for (time, rescale) in steps.filter(|(time, _)| *time > start).sorted_by_key(|(time, _)| *time) {
        let size = rescale.size;
        let stated = if rescale.reason.contains("above target") { Direction::Up } else { Direction::Down };
        // A rise to a size that it had already shows that it was parked in between.
        let began_again = kind.parked_unseen && stated == Direction::Up && last.is_some_and(|last| size <= last.size);
        if size == 0 || began_again {
            turns.clear();
            last = Some(Move { size, direction: Direction::Up });
            continue;
        }
        let direction = last.and_then(|last| Direction::between(last.size, size)).unwrap_or(stated);
        match last {
            Some(last) if last.direction != direction => turns.push(time),
            // To reach the same size the same way again, it must have gone back in between.
            Some(last) if last.size == size => turns.extend([time, time]),
            _ => {}
        }
        last = Some(Move { size, direction });
    }
    turns
}

#[derive(Clone, Copy)]
struct Move {
    size: u32,
    direction: Direction,
}

/// The latest occurrences of a merged event, taken to be evenly spaced.
fn occurrences(rescale: &Rescale) -> impl Iterator<Item = Time> {
    let gaps = i32::try_from(rescale.count.saturating_sub(1)).unwrap_or(i32::MAX).max(1);
    let spacing = (rescale.last - rescale.first).max(TimeDelta::zero()) / gaps;
    (0..rescale.count.min(OCCURRENCES)).map(move |back| rescale.last - spacing * back as i32)
}
