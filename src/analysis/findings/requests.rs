//! Utilisation that cannot be worked out, because a container has no request.

use itertools::Itertools;

use super::metrics::{consequence, dead, reported};
use crate::{
    analysis::clock::Clock,
    model::{Aim, Finding, ForeignPod, Metric, MissingRequest, Row, Severity},
};

/// The controller's `missing request for cpu in container X of Pod Y`. Old controllers stop after the resource.
pub(super) struct Reported<'a> {
    resource: &'a str,
    container: Option<&'a str>,
    pod: Option<&'a str>,
}

pub(super) fn reported_missing(row: &Row) -> Option<Reported<'_>> {
    let (_, rest) = reported(row)?.split_once("missing request for ")?;
    let mut words = rest.split(' ');
    Some(Reported { resource: words.next()?, container: words.nth(2), pod: words.nth(2) })
}

/// Whether a missing request may be why a metric is dead, so that the pods are worth reading.
pub fn needs_pods(row: &Row) -> bool {
    let has_another_cause = |metric: &Metric| {
        reported_missing(row).is_none()
            && reported(row).is_some_and(|cause| {
                cause.contains(&format!("for resource {}", metric.name)) || cause.contains("resource metrics API")
            })
    };
    dead(row).any(|metric| metric.aim == Aim::Utilization && !has_another_cause(metric))
}

/// Whether a missing request is why this metric cannot be read.
pub(super) fn lacks_request(row: &Row, metric: &Metric) -> bool {
    let is_reported = reported_missing(row).is_some_and(|reported| metric.name == reported.resource);
    metric.aim == Aim::Utilization && (is_reported || seen_in_pods(row, metric).next().is_some())
}

fn seen_in_pods<'a>(row: &'a Row, metric: &'a Metric) -> impl Iterator<Item = &'a MissingRequest> {
    let all = row.evidence.examination.iter().flat_map(|examination| &examination.missing_requests);
    all.filter(|missing| {
        missing.resource == metric.name && metric.subject.as_ref().is_none_or(|only| *only == missing.container)
    })
}

pub fn missing_request(row: &Row, _: &Clock) -> Option<Finding> {
    let stopped = dead(row).filter(|metric| lacks_request(row, metric)).collect_vec();
    if stopped.is_empty() {
        return None;
    }
    let seen = stopped.iter().flat_map(|metric| seen_in_pods(row, metric)).collect_vec();
    let reported_container = reported_missing(row).and_then(|reported| reported.container);
    let containers = seen.iter().map(|missing| missing.container.as_str()).chain(reported_container).unique();
    let who = match &containers.collect_vec()[..] {
        [] => "A container has".to_owned(),
        [one] => format!("Container {one} has"),
        several => format!("Containers {} have", several.join(" and ")),
    };
    let resources = stopped.iter().map(|metric| &metric.name).unique().join(" or ");
    let mut message = format!("{who} no {resources} request, so utilisation cannot be read{}.", consequence(row));

    let mut next_step = "Give it a request (a sidecar's, where it is injected), or use a ContainerResource metric.";
    if let Some(ForeignPod { name, owner }) = foreign_pod(row, &seen) {
        let of_owner = owner.map(|owner| format!(" of {owner}")).unwrap_or_default();
        let target = &row.autoscaler.target;
        message +=
            &format!(" Pod {name}{of_owner} lacks it, and matches the selector of {target} without being its pod.");
        next_step = "Give that pod labels that the selector does not match, or a request.";
    }
    Some(Finding::new("missing-request", Severity::Critical, message, next_step))
}

/// A pod of another workload that lacks the request.
fn foreign_pod(row: &Row, seen: &[&MissingRequest]) -> Option<ForeignPod> {
    if !seen.is_empty() {
        return seen.iter().find_map(|missing| missing.foreign_pod.clone());
    }
    // The pods have not been read. A target's own are called `web-0`, `web-x2x7q` or `web-6d4b9-x2x7q`.
    let name = reported_missing(row)?.pod?;
    let suffix = name.strip_prefix(row.autoscaler.target.name.as_str()).and_then(|rest| rest.strip_prefix('-'));
    let is_own = suffix.is_some_and(|suffix| suffix.split('-').count() <= 2);
    if is_own { None } else { Some(ForeignPod { name: name.into(), owner: None }) }
}
