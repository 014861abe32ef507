//! Something else acts on the same replicas, or the autoscaler fights itself.

use chrono::TimeDelta;
use itertools::Itertools;

use super::{RECENT, without_preamble};
use crate::{
    analysis::clock::Clock,
    model::{Clue, Finding, Key, Kind, Metric, Rescale, Row, Severity, State, Text, Time},
};

const TURNS_TO_FLAP: usize = 4;
/// Once or twice is a person with kubectl.
const OVERRULINGS: usize = 3;
/// Of one merged event, no more than this many occurrences are needed to see flapping.
const OCCURRENCES: u32 = 16;

pub fn duplicate_target(row: &Row, _: &Clock) -> Option<Finding> {
    let message = match &row.evidence.rivals[..] {
        [] => {
            let stop = row.autoscaler.status.stopped_at().filter(|stop| stop.reason == "AmbiguousSelector")?;
            format!("Shares its pods with another autoscaler: {}.", without_preamble(&stop.message))
        }
        rivals => {
            format!("Shares {} with {}.", row.autoscaler.target, rivals.iter().map(Key::typed_name).join(" and "))
        }
    };
    Some(Finding::new(
        "duplicate-target",
        Severity::Critical,
        message,
        "Keep one autoscaler for these pods, or give each workload a selector of its own.",
    ))
}

pub fn replica_conflict(row: &Row, clock: &Clock) -> Option<Finding> {
    let target = &row.autoscaler.target;
    let overruled = row.memory.overruled.iter().filter(|time| clock.is_within(RECENT, **time)).count();
    // A manifest that agrees with a count that is meant to stand still does no harm.
    let applied = row.evidence.workload.as_ref().and_then(|workload| workload.applied.as_ref());
    let applied = applied.filter(|applied| {
        !(matches!(row.state, State::Pinned | State::Paused) && Some(applied.replicas) == row.requested())
    });
    let (message, next_step) = match applied {
        Some(applied) => (
            format!(
                "The manifest that {} applies to {target} has replicas: {}, so each apply resets the count.",
                applied.by, applied.replicas
            ),
            "Take replicas out of the manifest.",
        ),
        None if overruled >= OVERRULINGS => (
            format!("Something else has set the replicas of {target} {overruled} times in 30 minutes."),
            "Find the writer in its managedFields, and stop it setting replicas.",
        ),
        None => return None,
    };
    Some(Finding::new("replica-conflict", Severity::Warning, message, next_step))
}

pub fn flapping(row: &Row, clock: &Clock) -> Option<Finding> {
    let recent = |turns: &[Time]| {
        if turns.len() < TURNS_TO_FLAP {
            0
        } else {
            turns.iter().filter(|time| clock.is_within(RECENT, **time)).count()
        }
    };
    let (seen, told) = (recent(&row.memory.turns), recent(&turns_in_events(row, clock.now)));
    // Events lose the times of repeats, so what they tell is an estimate.
    let count = if seen >= told { seen.to_string() } else { format!("~{told}") };
    let next_step = match row.key().kind() {
        Kind::MachineAutoscaler => "Lengthen the ClusterAutoscaler's scaleDown delays, or raise min.",
        _ => "Lengthen the scale-down window, or scale on a steadier metric.",
    };
    (seen.max(told) >= TURNS_TO_FLAP && !matches!(row.state, State::Pinned | State::Paused)).then(|| {
        Finding::new(
            "flapping",
            Severity::Warning,
            format!("The count has reversed {count} times in 30 minutes."),
            next_step,
        )
    })
}

fn turns_in_events(row: &Row, now: Time) -> Vec<Time> {
    let points = row.rescales().flat_map(|rescale| occurrences(rescale).map(move |time| (time, rescale)));
    let (mut turns, mut last) = (Vec::new(), None);
    for (time, rescale) in points.filter(|(time, _)| now - *time < RECENT * 2).sorted_by_key(|(time, _)| *time) {
        let said = rescale.reason.contains("above target") || rescale.reason.contains("below Spec");
        let rising = match last {
            Some((size, _)) if size != rescale.size => rescale.size > size,
            _ => said,
        };
        turns.extend(match last {
            Some((_, was_rising)) if was_rising != rising => vec![time],
            // To reach the same size the same way again, it must have gone back in between.
            Some((size, _)) if size == rescale.size => vec![time; 2],
            _ => Vec::new(),
        });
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

pub fn vpa_conflict(row: &Row, _: &Clock) -> Option<Finding> {
    let any = [Text::literal("*")];
    let containers = row
        .evidence
        .workload
        .as_ref()
        .map(|workload| &workload.containers[..])
        .filter(|names| !names.is_empty())
        .unwrap_or(&any);
    row.evidence.clues.iter().find_map(|clue| {
        let Clue::Vpa(vpa) = &**clue else { return None };
        let clashes = |metric: &&Metric| {
            let measured = metric.subject.as_ref().map_or(containers, std::slice::from_ref);
            metric.source.is_resource() && measured.iter().any(|container| vpa.controls(container, &metric.name))
        };
        let resources = row.metrics().filter(clashes).map(|metric| &metric.name).unique().join(" and ");
        let message = format!("VPA {} also acts on {resources}, so each undoes the other's work.", vpa.name);
        let next_step = format!("Take {resources} out of the VPA's controlledResources, or set its updateMode to Off.");
        (!resources.is_empty()).then(|| Finding::new("vpa-conflict", Severity::Warning, message, next_step))
    })
}
