//! The autoscaler, or what it scales, is not doing its job.

use super::{PATIENCE, without_preamble};
use crate::{
    analysis::{
        clock::Clock,
        demand::demand,
        headroom::{runaway, shortage},
        keda,
        state::{Hold, is_blank, is_disabled},
        summary::held_by,
    },
    controller::Direction,
    model::{Condition, Finding, Kind, Row, Severity, State, TargetStatus, plural},
};

pub fn capped(row: &Row, _: &Clock) -> Option<Finding> {
    if row.state != State::Capped {
        return None;
    }
    let max = row.autoscaler.bounds().max;
    let message = match demand(row) {
        Some(demand) => format!("It is at max {max}, and load asks for ~{demand}."),
        None => format!("It is at max {max}, and the controller asks for more."),
    };
    let next_step = if shortage(row).is_some() {
        "A higher max will not help until the replicas that it has asked for are ready.".to_owned()
    } else if let Some(runaway) = runaway(row) {
        format!("{runaway} Check that before you change max.")
    } else if row.finding("unexplained-count").is_some() {
        "Find out why it asks for more before you change max.".to_owned()
    } else if is_disabled(row, Direction::Up) {
        format!("A higher max alone will not help: it is also held {}.", held_by(row, Hold::Rate(Direction::Up)))
    } else {
        "Raise max, or find out why load is this high.".to_owned()
    };
    Some(Finding::new("capped", Severity::Warning, message, next_step))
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
    if let Some(finding) = keda_stalled(row, clock) {
        return Some(finding);
    }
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

/// KEDA has not done what its operator does without the HPA controller's help.
fn keda_stalled(row: &Row, clock: &Clock) -> Option<Finding> {
    let autoscaler = &row.autoscaler;
    if autoscaler.keda().is_none() || keda::rejection(row).is_some() {
        return None;
    }
    let (bounds, target) = (autoscaler.bounds(), &autoscaler.target);
    let (severity, message) = if let Some(real) = keda::differing_hpa_bounds(row) {
        if keda::is_ignoring_bounds(row, clock) {
            (Severity::Critical, format!("Its HPA still has {real}, not {bounds}, so an edit will not take effect."))
        } else {
            (Severity::Info, format!("Its HPA still has {real}, so {bounds} will not take effect until KEDA acts."))
        }
    } else if row.count() == Some(0) && row.state == State::ScalingUp && !keda::rests_at_zero(row, bounds) {
        let count_set = row.evidence.workload.as_ref()?.count_set?;
        let since = autoscaler.writers.last_write().map_or(count_set, |written| written.max(count_set));
        if clock.is_within(PATIENCE, since) {
            return None;
        }
        (Severity::Critical, format!("{target} has been at zero for over 3 minutes, and KEDA has not restored min."))
    } else {
        return None;
    };
    Some(Finding::new("controller-stalled", severity, message, "Check that the KEDA operator is running, and its log."))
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
