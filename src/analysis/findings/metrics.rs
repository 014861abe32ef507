//! Metrics that cannot be read.

use chrono::TimeDelta;
use itertools::Itertools;

use super::{
    requests::{lacks_request, reported_missing},
    without_preamble,
};
use crate::{
    analysis::{clock::Clock, headroom::overflowed_metric, keda},
    model::{Condition, Finding, Metric, MetricSource, Row, Severity, TargetStatus},
};

const ID: &str = "metric-unavailable";
/// New pods have no metrics for about this long.
const WARM_UP: TimeDelta = TimeDelta::minutes(1);

/// The metrics that the last sync tried and failed to read.
pub(super) fn dead(row: &Row) -> impl Iterator<Item = &Metric> {
    let status = &row.autoscaler.status;
    let failed = status.stopped_at().map_or(status.some_metric_failed, Condition::is_metric_failure)
        && !row.autoscaler.is_paused();
    row.metrics().filter(move |metric| failed && metric.current.is_none() && !metric.out_of_range)
}

/// The controller's words. It reports only the first failure, and none if it could go on.
pub(super) fn reported(row: &Row) -> Option<&str> {
    row.autoscaler
        .status
        .stopped_at()
        .filter(|stop| stop.is_metric_failure())
        .map(|stop| without_preamble(&stop.message))
}

pub fn metric_unavailable(row: &Row, clock: &Clock) -> Option<Finding> {
    rejected_spec(row)
        .or_else(|| failing_trigger(row))
        .or_else(|| absurd_value(row))
        .or_else(|| dead_metric(row, clock))
}

fn rejected_spec(row: &Row) -> Option<Finding> {
    // KEDA rejects a spec for a missing target too, which has a finding of its own.
    if row.target == TargetStatus::Missing {
        return None;
    }
    let mut message = format!("KEDA cannot use it: {}.", keda::rejection(row)?);
    if let Some(bounds) = keda::differing_hpa_bounds(row) {
        message += &format!(" Its HPA still has {bounds}, and no edit takes effect.");
    }
    Some(Finding::new(ID, Severity::Critical, message, "Correct its spec. The KEDA operator's log may say more."))
}

fn failing_trigger(row: &Row) -> Option<Finding> {
    let autoscaler = &row.autoscaler;
    let keda = autoscaler.keda().filter(|_| autoscaler.has_failing_trigger())?;
    let triggers = row.metrics().filter(|metric| metric.source == MetricSource::External).collect_vec();
    let dead = dead(row).filter(|metric| metric.source == MetricSource::External).collect_vec();
    let who = if !keda.in_fallback.is_empty() {
        keda.in_fallback.iter().join(" and ")
    } else if !dead.is_empty() {
        dead.iter().map(|metric| &metric.name).join(" and ")
    } else if let [only] = triggers[..] {
        only.name.to_string()
    } else {
        "A trigger".to_owned()
    };
    let effect = if row.count() == Some(0) {
        ", so work there cannot wake it"
    } else if !keda.in_fallback.is_empty() && dead.is_empty() {
        ", so KEDA's fallback sets the count"
    } else {
        consequence(row)
    };
    let cause =
        keda::trigger_error(row).map(|error| error.trim_end_matches('.')).or(reported(row).map(without_wrapping));
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    let message = format!("{who} cannot be read{effect}{cause}.");
    let next_step = "Check the trigger's source and its credentials. The KEDA operator's log has each error.";
    Some(Finding::new(ID, severity(row), message, next_step))
}

fn absurd_value(row: &Row) -> Option<Finding> {
    let next_step = "Mend the query or the adapter: many report -1 for an error. A higher max would only run away.";
    if let Some(metric) = overflowed_metric(row) {
        let message = format!(
            "{} is negative or has overflowed, and the controller takes it for the largest value there is.",
            metric.label()
        );
        return Some(Finding::new(ID, Severity::Critical, message, next_step));
    }
    let metric = row.metrics().find(|metric| metric.current.is_some_and(|value| value.millis() < 0))?;
    let message = format!("{} is negative, which the controller takes for no load.", metric.label());
    Some(Finding::new(ID, Severity::Warning, message, "Mend the query or the adapter: many report -1 for an error."))
}

fn dead_metric(row: &Row, clock: &Clock) -> Option<Finding> {
    let dead = dead(row).filter(|metric| !lacks_request(row, metric)).collect_vec();
    let first = dead.first()?;
    let cause = match reported(row) {
        Some(cause) if reported_missing(row).is_none() => format!(": {}", without_wrapping(cause)),
        _ => String::new(),
    };
    let names = dead.iter().map(|metric| metric.label()).unique().join(" and ");
    let message = format!("{names} cannot be read{}{cause}.", consequence(row));
    if is_warming_up(row, clock) {
        return Some(Finding::new(ID, Severity::Info, message, "Wait a minute: new pods have no metrics yet."));
    }
    let next_step = match first.source {
        MetricSource::Resource => "Check metrics-server, and that the pods are running.",
        MetricSource::ContainerResource => {
            "Check that the pods have a container of that name, and then metrics-server."
        }
        _ if row.autoscaler.keda().is_some() => "Check that KEDA's metrics adapter and its operator are running.",
        _ => "Check the metric's name and selector, and the adapter that serves it.",
    };
    Some(Finding::new(ID, severity(row), message, next_step))
}

fn severity(row: &Row) -> Severity {
    if is_wholly_blind(row) { Severity::Critical } else { Severity::Warning }
}

/// What comes before the API's own words repeats the metric's name, and dumps its selector as Go.
fn without_wrapping(cause: &str) -> &str {
    cause.split_once(" metrics API: ").map_or(cause, |(_, cause)| cause)
}

fn is_wholly_blind(row: &Row) -> bool {
    row.metrics().all(|metric| metric.current.is_none())
}

pub(super) fn consequence(row: &Row) -> &'static str {
    if is_wholly_blind(row) { ", which blocks scaling down and up" } else { ", which blocks scaling down" }
}

/// Only new pods' samples are lacking: the failure is young and came with a rollout, or the pods have just started.
pub fn is_warming_up(row: &Row, clock: &Clock) -> bool {
    let Some(workload) = &row.evidence.workload else { return false };
    let waiting_would_mend = |metric| !lacks_request(row, metric) && metric.source.is_per_pod();
    if dead(row).next().is_none() || !dead(row).all(waiting_would_mend) {
        return false;
    }
    let unsampled = reported(row)
        .is_some_and(|cause| cause.contains("no metrics returned") || cause.contains("did not receive metrics"));
    if unsampled && workload.started.is_some_and(|time| clock.is_within(WARM_UP, time)) {
        return true;
    }
    let began = row.autoscaler.status.stopped_at().and_then(|stop| stop.since).or(row.memory.blind);
    began.is_some_and(|began| clock.is_within(WARM_UP, began))
        && (workload.rolling || workload.rolled.is_some_and(|rolled| clock.is_within(WARM_UP, rolled)))
}

/// The metrics API that this row's failure shows to be down as a whole.
pub fn down_api(row: &Row) -> Option<&'static str> {
    let cause = reported(row)?;
    let apis =
        [("resource", "metrics.k8s.io"), ("custom", "custom.metrics.k8s.io"), ("external", "external.metrics.k8s.io")];
    let (name, group) = apis.into_iter().find(|(name, _)| cause.contains(&format!("from {name} metrics API")))?;
    // An adapter answers "could not find" for one metric that it lacks, but every cluster has pods.
    let signs = [
        "currently unable to handle the request",
        "no custom metrics API",
        if name == "resource" { "could not find the requested resource" } else { "no known available metric versions" },
    ];
    signs.iter().any(|sign| cause.contains(sign)).then_some(group)
}
