//! The autoscaler keeps undoing its own work.

use chrono::TimeDelta;
use itertools::Itertools;

use super::{RECENT, conflicts};
use crate::{
    analysis::{clock::Clock, keda},
    model::{Finding, Kind, Rescale, Row, Severity, State, Time},
};

const TURNS_TO_FLAP: usize = 4;
/// Of one merged event, no more than this many occurrences are needed to see flapping.
const OCCURRENCES: u32 = 16;

pub fn flapping(row: &Row, clock: &Clock) -> Option<Finding> {
    if matches!(row.state, State::Pinned | State::Paused | State::Idle) {
        return None;
    }
    let seen = recent(&row.memory.turns, clock);
    let told = recent(&turns_in_events(row, clock.now), clock);
    if seen.max(told) < TURNS_TO_FLAP {
        return None;
    }
    // Then the turns are another writer's doing, and no window would stop them.
    if conflicts::resets(row, clock).is_some() || keda::contested_idle_count(row).is_some() {
        return None;
    }
    // Events lose the times of repeats, so what they tell is an estimate.
    let count = if seen >= told { seen.to_string() } else { format!("~{told}") };
    let next_step = match row.key().kind() {
        Kind::MachineAutoscaler => "Lengthen the ClusterAutoscaler's scaleDown delays, or raise min.",
        _ => "Lengthen the scale-down window, or scale on a steadier metric.",
    };
    let message = format!("The count has reversed {count} times in 30 minutes.");
    Some(Finding::new("flapping", Severity::Warning, message, next_step))
}

fn recent(turns: &[Time], clock: &Clock) -> usize {
    // Asking the clock books a second look at the row, which too few turns are not worth.
    if turns.len() < TURNS_TO_FLAP {
        return 0;
    }
    turns.iter().filter(|time| clock.is_within(RECENT, **time)).count()
}

/// When the count turned round, since it was last at zero.
fn turns_in_events(row: &Row, now: Time) -> Vec<Time> {
    let keda_parks_it = keda::rests_at_zero(row, row.autoscaler.bounds());
    let start = keda::last_deactivation(row).unwrap_or_default().max(now - RECENT * 2);
    // A jump to a bound answers an edit or another writer, and not the load.
    let by_load = row.rescales().filter(|rescale| !rescale.reason.contains(" Spec."));
    let steps = by_load.flat_map(|rescale| occurrences(rescale).map(move |time| (time, rescale)));

    let mut turns = Vec::new();
    let mut last: Option<(u32, bool)> = None;
    for (time, rescale) in steps.filter(|(time, _)| *time > start).sorted_by_key(|(time, _)| *time) {
        let said_rising = rescale.reason.contains("above target");
        // The HPA has no event for KEDA's moves. A rise to a size that it had already shows one.
        let began_again = keda_parks_it && said_rising && last.is_some_and(|(size, _)| rescale.size <= size);
        if rescale.size == 0 || began_again {
            turns.clear();
            last = Some((rescale.size, true));
            continue;
        }
        let mut rising = said_rising;
        if let Some((size, was_rising)) = last {
            if size != rescale.size {
                rising = rescale.size > size;
            }
            if rising != was_rising {
                turns.push(time);
            } else if size == rescale.size {
                // To reach the same size the same way again, it must have gone back in between.
                turns.extend([time, time]);
            }
        }
        last = Some((rescale.size, rising));
    }
    turns
}

/// The latest occurrences of a merged event, taken to be evenly spaced.
fn occurrences(rescale: &Rescale) -> impl Iterator<Item = Time> {
    let gaps = i32::try_from(rescale.count.saturating_sub(1)).unwrap_or(i32::MAX).max(1);
    let spacing = (rescale.last - rescale.first).max(TimeDelta::zero()) / gaps;
    (0..rescale.count.min(OCCURRENCES)).map(move |back| rescale.last - spacing * back as i32)
}
