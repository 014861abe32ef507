//! What is wrong with a row. Each finding is one function, and a healthy row has none.

mod conflicts;
mod flapping;
mod metrics;
mod requests;
mod scaling;
mod unexplained;

use std::cmp::Reverse;

use chrono::TimeDelta;

pub use metrics::down_api;
pub(super) use metrics::is_warming_up;
pub use requests::needs_pods;

use super::{clock::Clock, removals};
use crate::model::{Finding, Row};

/// How long something may be out of step before it is a finding.
const PATIENCE: TimeDelta = TimeDelta::minutes(3);
/// How far back repeated changes are counted.
pub(super) const RECENT: TimeDelta = TimeDelta::minutes(30);

const RULES: [fn(&Row, &Clock) -> Option<Finding>; 13] = [
    scaling::target_missing,
    conflicts::duplicate_target,
    scaling::controller_stalled,
    scaling::no_cluster_autoscaler,
    requests::missing_request,
    metrics::metric_unavailable,
    scaling::not_ready,
    unexplained::unexplained_count,
    scaling::capped,
    conflicts::replica_conflict,
    flapping::flapping,
    conflicts::vpa_conflict,
    |row, _| removals::of_writers(row),
];

/// Gives the row its findings, the gravest first. A rule may read those of the rules before it.
pub(super) fn add_to(row: &mut Row, clock: &Clock) {
    for rule in RULES {
        if let Some(finding) = rule(row, clock) {
            row.findings.push(finding);
        }
    }
    row.findings.sort_by_key(|finding| Reverse(finding.severity));
}

/// The controller opens its errors with a clause that only repeats the state.
pub(super) fn without_preamble(message: &str) -> &str {
    let cause = message.split_once(": ").filter(|(opening, _)| opening.starts_with("the HPA "));
    cause.map_or(message, |(_, cause)| cause).trim_end_matches('.')
}

#[cfg(test)]
mod tests;
