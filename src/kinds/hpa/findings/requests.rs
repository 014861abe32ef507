//! Utilisation that cannot be worked out, because a container has no request.

use itertools::Itertools;

use super::metrics::consequence;
use crate::{
    analysis::Clock,
    kinds::hpa::dead_metrics::{dead, lacks_request, missing_in_pods, reported_request},
    model::{Finding, FindingId, ForeignPod, MissingRequest, Row, Severity},
};

pub fn missing_request(row: &Row, _: &Clock) -> Option<Finding> {
    let stopped = dead(row).filter(|metric| lacks_request(row, metric)).collect_vec();
    if stopped.is_empty() {
        return None;
    }
    let seen = stopped.iter().flat_map(|metric| missing_in_pods(row, metric)).collect_vec();
    let reported_container = reported_request(row).and_then(|reported| reported.container);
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
        let target = row.autoscaler.target_label();
        message +=
            &format!(" Pod {name}{of_owner} lacks it, and matches the selector of {target} without being its pod.");
        next_step = "Give that pod labels that the selector does not match, or a request.";
    }
    Some(Finding::new(FindingId::MissingRequest, Severity::Critical, message, next_step))
}

/// A pod of another workload that lacks the request.
fn foreign_pod(row: &Row, seen: &[&MissingRequest]) -> Option<ForeignPod> {
    if !seen.is_empty() {
        return seen.iter().find_map(|missing| missing.foreign_pod.clone());
    }
    // The pods have not been read. A target's own are called `web-0`, `web-x2x7q` or `web-6d4b9-x2x7q`.
    let name = reported_request(row)?.pod?;
    let suffix =
        name.strip_prefix(row.autoscaler.target.as_ref()?.name.as_str()).and_then(|rest| rest.strip_prefix('-'));
    let is_own = suffix.is_some_and(|suffix| suffix.split('-').count() <= 2);
    if is_own { None } else { Some(ForeignPod { name: name.into(), owner: None }) }
}
