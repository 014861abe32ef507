//! What is wrong with a row. Each finding is one function, and a healthy row has none.

mod conflicts;
mod metrics;
mod scaling;

use std::cmp::Reverse;

use chrono::TimeDelta;

pub use metrics::{down_api, needs_pods};

use super::{clock::Clock, removals};
use crate::model::{Finding, Row};

/// How long something may be out of step before it is a finding.
const PATIENCE: TimeDelta = TimeDelta::minutes(3);
/// How far back repeated changes are counted.
pub(super) const RECENT: TimeDelta = TimeDelta::minutes(30);

const RULES: [fn(&Row, &Clock) -> Option<Finding>; 12] = [
    scaling::target_missing,
    conflicts::duplicate_target,
    scaling::controller_stalled,
    scaling::no_cluster_autoscaler,
    metrics::missing_request,
    metrics::metric_unavailable,
    scaling::not_ready,
    scaling::capped,
    conflicts::replica_conflict,
    conflicts::flapping,
    conflicts::vpa_conflict,
    |row, _| removals::of_writers(row),
];

pub(super) fn of(row: &Row, clock: &Clock) -> Vec<Finding> {
    let mut findings: Vec<_> = RULES.iter().filter_map(|rule| rule(row, clock)).collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}

/// The controller opens its errors with a clause that only repeats the state.
pub(super) fn without_preamble(message: &str) -> &str {
    let cause = message.split_once(": ").filter(|(opening, _)| opening.starts_with("the HPA "));
    cause.map_or(message, |(_, cause)| cause).trim_end_matches('.')
}

#[cfg(test)]
mod tests;
