//! Something else acts on the same replicas.

use itertools::Itertools;

use super::{RECENT, without_preamble};
use crate::{
    analysis::{clock::Clock, keda},
    model::{Applied, Finding, Key, Metric, Related, Row, Severity, State, Text},
};

/// Once or twice is a person with kubectl.
const RESETS: usize = 3;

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
    let (message, next_step) = if let Some(idle) = keda::contested_idle_count(row) {
        let min = row.autoscaler.bounds().min;
        (
            format!("While no trigger is active, KEDA sets {idle} and its HPA sets min {min} again, at every sync."),
            "Set idleReplicaCount to 0, the only value that works, or remove it.",
        )
    } else if let Some(Applied { by, replicas, .. }) = applied_count(row) {
        (
            format!(
                "The manifest that {by} applies to {target} has replicas: {replicas}, so each apply resets the count."
            ),
            "Take replicas out of the manifest.",
        )
    } else {
        (resets(row, clock)?, "Find the writer in its managedFields, and stop it setting replicas.")
    };
    Some(Finding::new("replica-conflict", Severity::Warning, message, next_step))
}

fn applied_count(row: &Row) -> Option<&Applied> {
    let applied = row.evidence.workload.as_ref()?.applied.as_deref()?;
    // A manifest that agrees with a count that is meant to stand still does no harm.
    let stands_still = matches!(row.state, State::Pinned | State::Paused) && Some(applied.replicas) == row.requested();
    // Until the autoscaler has set a count of its own, the manifest's and the live one cannot be told apart.
    let is_unproven = applied.may_copy_live_count && row.autoscaler.status.last_scaled.is_none();
    if stands_still || is_unproven { None } else { Some(applied) }
}

/// The proof that something else keeps setting the count, as a sentence.
pub(super) fn resets(row: &Row, clock: &Clock) -> Option<String> {
    let target = &row.autoscaler.target;
    let seen = row.memory.overruled.iter().filter(|time| clock.is_within(RECENT, **time)).count();
    if seen >= RESETS {
        return Some(format!("Something else has set the replicas of {target} {seen} times in 30 minutes."));
    }
    // An edit of a bound sends the count there once. To be sent to the same bound again, it must have been moved.
    for (reason, side) in [("below Spec.MinReplicas", "below min"), ("above Spec.MaxReplicas", "above max")] {
        let jumps = row.rescales().filter(|rescale| rescale.reason.contains(reason));
        let by_size = jumps.filter(|rescale| clock.is_within(RECENT, rescale.last)).into_group_map_by(|jump| jump.size);
        let times = by_size.values().map(|jumps| jumps.iter().map(|jump| jump.count as usize).sum()).max().unwrap_or(0);
        if times >= RESETS {
            return Some(format!(
                "Something else keeps setting the replicas of {target}: the controller has found them {side} {times} times."
            ));
        }
    }
    None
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
    row.evidence.related.iter().find_map(|clue| {
        let Related::Vpa(vpa) = &**clue else { return None };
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
