//! The autoscaler, or what it scales, is not doing its job.

use super::{PATIENCE, without_preamble};
use crate::{
    analysis::{clock::Clock, demand::demand, state::is_blank},
    model::{Condition, Finding, Kind, Row, Severity, State, TargetStatus, plural},
};

pub fn capped(row: &Row, _: &Clock) -> Option<Finding> {
    (row.state == State::Capped).then(|| {
        let max = row.autoscaler.bounds().max;
        let asks =
            demand(row).filter(|demand| *demand > max).map_or_else(|| "more".to_owned(), |demand| format!("~{demand}"));
        Finding::new(
            "capped",
            Severity::Warning,
            format!("It is at max {max}, and load asks for {asks}."),
            "Raise max, or find out why load is this high.",
        )
    })
}

pub fn target_missing(row: &Row, _: &Clock) -> Option<Finding> {
    let (status, target) = (&row.autoscaler.status, &row.autoscaler.target);
    let (message, next_step) = if row.target == TargetStatus::Missing {
        (format!("{target} does not exist."), "Create it, correct scaleTargetRef, or delete the autoscaler.")
    } else {
        let stop =
            status.stopped_at().filter(|stop| stop.kind == Condition::ABLE || stop.reason == "InvalidSelector")?;
        (
            format!("Cannot scale {target}: {}.", without_preamble(&stop.message)),
            "Check scaleTargetRef, and that the target has a scale subresource with a selector.",
        )
    };
    Some(Finding::new("target-missing", Severity::Critical, message, next_step))
}

pub fn controller_stalled(row: &Row, clock: &Clock) -> Option<Finding> {
    let autoscaler = &row.autoscaler;
    let message = if is_blank(row) {
        clock
            .has_lasted(PATIENCE, autoscaler.created)
            .then(|| "The controller has written no status in over 3 minutes.".to_owned())?
    } else {
        let seen = row.memory.unnoticed?;
        // Neither object has changed since then, so they have disagreed for at least that long.
        let count_set = row.evidence.workload.as_ref().and_then(|workload| workload.count_set);
        let known = count_set.and(count_set.max(autoscaler.created).max(autoscaler.status.last_scaled));
        let since = known.map_or(seen, |known| known.min(seen));
        let (requested, believed) = (row.requested()?, autoscaler.status.current);
        clock.has_lasted(PATIENCE, Some(since)).then(|| {
            format!(
                "{} has been at {requested} for over 3 minutes, and the controller still says {believed}.",
                autoscaler.target
            )
        })?
    };
    let next_step = match row.key().kind() {
        Kind::ScaledObject => "Check that the KEDA operator and kube-controller-manager are running.",
        _ => "Check that kube-controller-manager is running and has a leader.",
    };
    Some(Finding::new("controller-stalled", Severity::Critical, message, next_step))
}

pub fn not_ready(row: &Row, clock: &Clock) -> Option<Finding> {
    let (seen, _) = row.memory.short?;
    let workload = row.evidence.workload.as_ref();
    let since = workload.and_then(|workload| workload.short_since).map_or(seen, |known| known.min(seen));
    if clock.is_within(PATIENCE, since) {
        return None;
    }
    let (requested, ready) = (row.requested()?, row.ready()?);
    let noun = if row.key().kind() == Kind::MachineAutoscaler { "machine" } else { "replica" };
    let few = if ready == 0 { "None".to_owned() } else { format!("Only {ready}") };
    let examined = row.evidence.examination.as_ref().and_then(|examination| examination.unready.as_ref());
    let cause = workload
        .and_then(|workload| workload.error.as_ref())
        .or(examined)
        .map(|cause| format!(": {}", cause.trim_end_matches('.')));
    let message =
        format!("{few} of {} ready for over 3 minutes{}.", plural(requested, noun), cause.unwrap_or_default());
    Some(Finding::new(
        "not-ready",
        Severity::Warning,
        message,
        format!("Mend the {noun}s first: a higher max will not help."),
    ))
}

pub fn no_cluster_autoscaler(row: &Row, _: &Clock) -> Option<Finding> {
    row.evidence.no_cluster_autoscaler.then(|| {
        let message = "There is no ClusterAutoscaler, so nothing acts on these bounds.";
        Finding::new("no-cluster-autoscaler", Severity::Critical, message, "Create a ClusterAutoscaler named default.")
    })
}
