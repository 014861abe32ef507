//! What is wrong with a node group.

use super::cluster_autoscaler;
use crate::{
    analysis::{
        Clock,
        findings::{self, Flapping, Rule, duplicate_target, not_ready, replica_conflict, target_missing},
    },
    model::{Finding, FindingId, Row, Severity},
};

pub const RULES: &[Rule] =
    &[target_missing, duplicate_target, no_cluster_autoscaler, not_ready, replica_conflict, flapping];

fn no_cluster_autoscaler(row: &Row, _: &Clock) -> Option<Finding> {
    if !cluster_autoscaler::is_absent(row) {
        return None;
    }
    let message = "There is no ClusterAutoscaler, so nothing acts on these bounds.";
    let next_step = "Create a ClusterAutoscaler named default.";
    Some(Finding::new(FindingId::NoClusterAutoscaler, Severity::Critical, message, next_step))
}

fn flapping(row: &Row, clock: &Clock) -> Option<Finding> {
    let next_step = "Lengthen the ClusterAutoscaler's scaleDown delays, or raise min.";
    findings::flapping(row, clock, Flapping { next_step, parked_unseen: false, last_parked: None })
}
