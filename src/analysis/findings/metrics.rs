//! Metrics that cannot be read.

use chrono::TimeDelta;
use itertools::Itertools;

use super::without_preamble;
use crate::{
    analysis::clock::Clock,
    model::{Aim, Condition, Finding, Metric, MetricSource, Row, Severity},
};

/// New pods have no metrics for about this long.
const WARM_UP: TimeDelta = TimeDelta::minutes(1);

/// The metrics that the last sync tried and failed to read.
fn dead(row: &Row) -> impl Iterator<Item = &Metric> {
    let status = &row.autoscaler.status;
    let failed = status.stopped_at().map_or(status.some_metric_failed, Condition::is_metric_failure)
        && !row.autoscaler.is_paused();
    row.metrics().filter(move |metric| failed && metric.current.is_none())
}

/// The controller's words. It reports only the first failure, and none if it could go on.
fn reported(row: &Row) -> Option<&str> {
    row.autoscaler
        .status
        .stopped_at()
        .filter(|stop| stop.is_metric_failure())
        .map(|stop| without_preamble(&stop.message))
}

/// The resource of `missing request for cpu in container X of Pod Y`. Old controllers name no container.
fn reported_missing(row: &Row) -> Option<(&str, Option<&str>)> {
    let mut words = reported(row)?.split_once("missing request for ")?.1.split(' ');
    Some((words.next()?, words.nth(2)))
}

/// Whether a missing request may be why a metric is dead, so that the pods are worth reading.
pub fn needs_pods(row: &Row) -> bool {
    let explained = |metric: &Metric| {
        reported_missing(row).is_none()
            && reported(row).is_some_and(|cause| {
                cause.contains(&format!("for resource {}", metric.name)) || cause.contains("resource metrics API")
            })
    };
    dead(row).any(|metric| metric.aim == Aim::Utilization && !explained(metric))
}

/// The containers whose lack of a request stops this metric.
fn lacking<'a>(row: &'a Row, metric: &'a Metric) -> Option<Vec<&'a str>> {
    let examined = row.evidence.examination.iter().flat_map(|examination| &examination.missing_requests);
    let counted = examined.filter(|(container, resource)| {
        *resource == metric.name && metric.subject.as_ref().is_none_or(|only| only == container)
    });
    let reported = reported_missing(row).filter(|(resource, _)| metric.name == *resource);
    let containers = counted
        .map(|(container, _)| container.as_str())
        .chain(reported.and_then(|(_, container)| container))
        .unique()
        .collect_vec();
    (metric.aim == Aim::Utilization && (reported.is_some() || !containers.is_empty())).then_some(containers)
}

pub fn missing_request(row: &Row, _: &Clock) -> Option<Finding> {
    let stopped = dead(row).filter_map(|metric| Some((metric, lacking(row, metric)?))).collect_vec();
    let resources = stopped.iter().map(|(metric, _)| &metric.name).unique().join(" or ");
    let who = match &stopped.iter().flat_map(|(_, containers)| containers).unique().collect_vec()[..] {
        _ if stopped.is_empty() => return None,
        [] => "A container has".to_owned(),
        [one] => format!("Container {one} has"),
        several => format!("Containers {} have", several.iter().join(" and ")),
    };
    let message = format!("{who} no {resources} request, so utilisation cannot be read{}.", consequence(row));
    let next_step = "Give it a request (a sidecar's, where it is injected), or use a ContainerResource metric.";
    Some(Finding::new("missing-request", Severity::Critical, message, next_step))
}

pub fn metric_unavailable(row: &Row, clock: &Clock) -> Option<Finding> {
    let autoscaler = &row.autoscaler;
    // KEDA makes no HPA for triggers that it cannot set up.
    if let Some(unready) = autoscaler
        .status
        .failed(Condition::READY)
        .filter(|_| autoscaler.status.condition(Condition::ACTIVE).is_none() && !autoscaler.is_paused())
    {
        let message = format!("KEDA cannot use it: {}.", unready.message.trim_end_matches('.'));
        return Some(Finding::new(
            "metric-unavailable",
            Severity::Critical,
            message,
            "Check its triggers, and the KEDA operator's log.",
        ));
    }
    let unexplained = dead(row).filter(|metric| lacking(row, metric).is_none()).collect_vec();
    let first = unexplained.first()?;
    let cause = reported(row)
        .filter(|_| reported_missing(row).is_none())
        .map(|cause| format!(": {}", without_wrapping(cause)))
        .unwrap_or_default();
    let message = format!(
        "{} cannot be read{}{cause}.",
        unexplained.iter().map(|metric| metric.label()).unique().join(" and "),
        consequence(row)
    );
    let (severity, next_step) =
        if unexplained.iter().all(|metric| metric.source.is_per_pod()) && is_warming_up(row, clock) {
            (Severity::Info, "Wait a minute: new pods have no metrics yet.")
        } else {
            let next_step = match first.source {
                MetricSource::Resource => "Check metrics-server, and that the pods are running.",
                MetricSource::ContainerResource => {
                    "Check that the pods have a container of that name, and then metrics-server."
                }
                _ => "Check the metric's name and selector, and the adapter that serves it.",
            };
            (if is_wholly_blind(row) { Severity::Critical } else { Severity::Warning }, next_step)
        };
    Some(Finding::new("metric-unavailable", severity, message, next_step))
}

/// What comes before the API's own words repeats the metric's name, and dumps its selector as Go.
fn without_wrapping(cause: &str) -> &str {
    cause.split_once(" metrics API: ").map_or(cause, |(_, cause)| cause)
}

fn is_wholly_blind(row: &Row) -> bool {
    row.metrics().all(|metric| metric.current.is_none())
}

fn consequence(row: &Row) -> &'static str {
    if is_wholly_blind(row) { ", which blocks scaling down and up" } else { ", which blocks scaling down" }
}

/// The failure is young and came with a rollout, or the pods that have no samples have just started.
fn is_warming_up(row: &Row, clock: &Clock) -> bool {
    let Some(workload) = &row.evidence.workload else { return false };
    let unsampled = reported(row)
        .is_some_and(|cause| cause.contains("no metrics returned") || cause.contains("did not receive metrics"));
    if unsampled && workload.started.is_some_and(|time| clock.is_within(WARM_UP, time)) {
        return true;
    }
    let began = row.autoscaler.status.stopped_at().and_then(|stop| stop.since).or(row.memory.blind);
    began.is_some_and(|began| clock.is_within(WARM_UP, began))
        && workload.rolled.map_or(workload.rolling, |rolled| clock.is_within(WARM_UP, rolled))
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
