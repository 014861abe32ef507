//! What is wrong with a ScaledObject. Each of its own rules tries KEDA's causes first, and then its HPA's.

use itertools::Itertools;

use super::{
    events::{last_deactivation, trigger_error},
    operator::{
        contested_idle_count, differing_hpa_bounds, has_failing_trigger, has_no_status, is_ignoring_bounds, rejection,
        rests_at_zero, settings, why_active,
    },
    task::{Task, overdue},
};
use crate::{
    analysis::{
        Clock,
        findings::{self, Flapping, Rule, not_ready},
    },
    kinds::hpa::{
        dead_metrics::{dead, reported_cause},
        findings::{metrics, requests, scaling, unexplained, vpa},
    },
    model::{Finding, FindingId, MetricSource, Row, Severity, TargetStatus},
};

pub const RULES: &[Rule] = &[
    scaling::cannot_scale,
    scaling::shares_pods,
    controller_stalled,
    requests::missing_request,
    metric_unavailable,
    not_ready,
    unexplained::unexplained_count,
    scaling::capped,
    replica_conflict,
    flapping,
    vpa::vpa_conflict,
];

/// A pause deletes the HPA, so nothing is expected of the controller or the metrics.
pub const RULES_WHILE_PAUSED: &[Rule] = &[
    scaling::cannot_scale,
    scaling::shares_pods,
    rejected_spec,
    not_ready,
    findings::replica_conflict,
    vpa::vpa_conflict,
];

fn controller_stalled(row: &Row, clock: &Clock) -> Option<Finding> {
    if rejection(row).is_none()
        && let Some(finding) = stale_hpa(row, clock).or_else(|| overdue_task(row, clock))
    {
        return Some(finding);
    }
    let message =
        if has_no_status(row) { scaling::no_status(row, clock)? } else { scaling::count_unnoticed(row, clock)? };
    let next_step = "Check that the KEDA operator and kube-controller-manager are running.";
    Some(Finding::new(FindingId::ControllerStalled, Severity::Critical, message, next_step))
}

fn stale_hpa(row: &Row, clock: &Clock) -> Option<Finding> {
    let (real, bounds) = (differing_hpa_bounds(row)?, row.autoscaler.bounds());
    Some(if is_ignoring_bounds(row, clock) {
        let message = format!("Its HPA still has {real}, not {bounds}, so an edit will not take effect.");
        operator_stalled(Severity::Critical, message)
    } else {
        let message = format!("Its HPA still has {real}, so {bounds} will not take effect until KEDA acts.");
        operator_stalled(Severity::Info, message)
    })
}

fn overdue_task(row: &Row, clock: &Clock) -> Option<Finding> {
    let task = overdue(row, clock)?;
    let target = row.autoscaler.target_label();
    let message = match task {
        Task::CreateHpa => format!("It has no HPA, and KEDA has not made one, so {target} does not follow its load."),
        Task::ScaleFromZero if !rests_at_zero(&row.autoscaler, row.autoscaler.bounds()) => {
            format!("{target} has been at zero for over 3 minutes, and KEDA has not restored min.")
        }
        Task::ScaleFromZero => {
            format!(
                "{target} has been at zero for over 3 minutes, and KEDA has not woken it, though {}.",
                why_active(row)
            )
        }
        Task::ScaleToZero => {
            format!("Its cooldown ended over 3 minutes ago, and KEDA has not taken {target} to zero.")
        }
    };
    Some(operator_stalled(Severity::Critical, message))
}

fn operator_stalled(severity: Severity, message: String) -> Finding {
    Finding::new(
        FindingId::ControllerStalled,
        severity,
        message,
        "Check that the KEDA operator is running, and its log.",
    )
}

fn metric_unavailable(row: &Row, clock: &Clock) -> Option<Finding> {
    rejected_spec(row, clock)
        .or_else(|| failing_trigger(row))
        .or_else(|| metrics::absurd_value(row))
        .or_else(|| metrics::dead_metric(row, clock, "Check that KEDA's metrics adapter and its operator are running."))
}

fn rejected_spec(row: &Row, _: &Clock) -> Option<Finding> {
    // KEDA rejects a spec for a missing target too, which has a finding of its own.
    if row.target == TargetStatus::Missing {
        return None;
    }
    let mut message = format!("KEDA cannot use it: {}.", rejection(row)?);
    if let Some(bounds) = differing_hpa_bounds(row) {
        message += &format!(" Its HPA still has {bounds}, and no edit takes effect.");
    }
    let next_step = "Correct its spec. The KEDA operator's log may say more.";
    Some(Finding::new(FindingId::MetricUnavailable, Severity::Critical, message, next_step))
}

fn failing_trigger(row: &Row) -> Option<Finding> {
    if !has_failing_trigger(&row.autoscaler) {
        return None;
    }
    let in_fallback = &settings(row).in_fallback;
    let triggers = row.metrics().filter(|metric| metric.source == MetricSource::External).collect_vec();
    let dead = dead(row).filter(|metric| metric.source == MetricSource::External).collect_vec();
    let who = if !in_fallback.is_empty() {
        in_fallback.iter().join(" and ")
    } else if !dead.is_empty() {
        dead.iter().map(|metric| &metric.name).join(" and ")
    } else if let [only] = triggers[..] {
        only.name.to_string()
    } else {
        "A trigger".to_owned()
    };
    let is_forced_awake = settings(row).forced_active && !settings(row).scale_out_paused;
    let effect = if row.count() == Some(0) && is_forced_awake {
        ", so once force-activation has woken it, the count will not follow the work there"
    } else if row.count() == Some(0) {
        ", so work there cannot wake it"
    } else if !in_fallback.is_empty() && dead.is_empty() {
        ", so KEDA's fallback sets the count"
    } else {
        metrics::consequence(row)
    };
    let cause = trigger_error(row).map(|error| error.trim_end_matches('.')).or(reported_cause(row));
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    let message = format!("{who} cannot be read{effect}{cause}.");
    let next_step = "Check the trigger's source and its credentials. The KEDA operator's log has each error.";
    Some(Finding::new(FindingId::MetricUnavailable, metrics::severity(row), message, next_step))
}

fn replica_conflict(row: &Row, clock: &Clock) -> Option<Finding> {
    let Some(idle) = contested_idle_count(row) else { return findings::replica_conflict(row, clock) };
    let min = row.autoscaler.bounds().min;
    let message =
        format!("While no trigger is active, KEDA sets {idle} and its HPA sets min {min} again, at every sync.");
    let next_step = "Set idleReplicaCount to 0, the only value that works, or remove it.";
    Some(Finding::new(FindingId::ReplicaConflict, Severity::Warning, message, next_step))
}

fn flapping(row: &Row, clock: &Clock) -> Option<Finding> {
    // Then the turns are KEDA's doing, and no window would stop them.
    if contested_idle_count(row).is_some() {
        return None;
    }
    let parked_unseen = rests_at_zero(&row.autoscaler, row.autoscaler.bounds());
    findings::flapping(row, clock, Flapping { parked_unseen, last_parked: last_deactivation(row), ..scaling::FLAPPING })
}
