//! What is wrong with an HPA.

pub mod metrics;
pub mod requests;
pub mod scaling;
pub mod unexplained;
pub mod vpa;

use crate::analysis::{
    findings::{Rule, not_ready, replica_conflict},
    removals,
};

/// `capped` follows the findings that change its advice.
pub const RULES: &[Rule] = &[
    scaling::cannot_scale,
    scaling::shares_pods,
    scaling::controller_stalled,
    requests::missing_request,
    metrics::metric_unavailable,
    not_ready,
    unexplained::unexplained_count,
    scaling::capped,
    replica_conflict,
    scaling::flapping,
    vpa::vpa_conflict,
    removals::of_writers,
];

#[cfg(test)]
mod tests;
