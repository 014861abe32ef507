//! The target is missing, shared, or short of replicas.

use chrono::TimeDelta;
use itertools::Itertools;

use crate::{
    analysis::Clock,
    model::{Finding, FindingId, Key, Row, Severity, TargetStatus, plural},
};

/// How long something may be out of step before it is a finding.
pub const GRACE: TimeDelta = TimeDelta::minutes(3);

pub fn target_missing(row: &Row, _: &Clock) -> Option<Finding> {
    if row.target != TargetStatus::Missing {
        return None;
    }
    let message = format!("{} does not exist.", row.autoscaler.target_label());
    let next_step = "Create it, correct scaleTargetRef, or delete the autoscaler.";
    Some(Finding::new(FindingId::TargetMissing, Severity::Critical, message, next_step))
}

pub fn duplicate_target(row: &Row, _: &Clock) -> Option<Finding> {
    if row.evidence.rivals.is_empty() {
        return None;
    }
    let rivals = row.evidence.rivals.iter().map(Key::typed_name).join(" and ");
    let message = format!("Shares {} with {rivals}.", row.autoscaler.target_label());
    let next_step = "Keep one autoscaler for these pods, or give each workload a selector of its own.";
    Some(Finding::new(FindingId::DuplicateTarget, Severity::Critical, message, next_step))
}

pub fn not_ready(row: &Row, clock: &Clock) -> Option<Finding> {
    let seen = row.memory.shortfall?.since;
    let workload = row.evidence.workload.as_ref();
    let since = workload.and_then(|workload| workload.short_since).map_or(seen, |known| known.min(seen));
    if clock.is_within(GRACE, since) {
        return None;
    }
    let (requested, ready, unit) = (row.requested()?, row.ready()?, row.kind().unit);
    let few = if ready == 0 { "None".to_owned() } else { format!("Only {ready}") };
    let reported = workload.and_then(|workload| workload.error.as_ref());
    let examined = row.evidence.examination.as_ref().and_then(|examination| examination.unready.as_ref());
    let cause = reported.or(examined).map(|cause| format!(": {}", cause.trim_end_matches('.'))).unwrap_or_default();
    let message = format!("{few} of {} ready for over 3 minutes{cause}.", plural(requested, unit));
    let next_step = format!("Mend the {unit}s first: a higher max will not help.");
    Some(Finding::new(FindingId::NotReady, Severity::Warning, message, next_step))
}

/// Why the replicas that are already requested have not come, as a sentence.
pub fn shortage(row: &Row) -> Option<String> {
    if let Some(finding) = row.finding(FindingId::NotReady) {
        return Some(finding.message.clone());
    }
    let counts = row.target.replicas().filter(|counts| counts.existing < counts.requested)?;
    let error = row.evidence.workload.as_ref()?.error.as_ref()?.trim_end_matches('.');
    Some(format!("Only {} of {} could be made: {error}.", counts.existing, plural(counts.requested, row.kind().unit)))
}
