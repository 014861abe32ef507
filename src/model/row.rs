use std::sync::Arc;

use super::{
    Autoscaler, Examination, Finding, Key, Metric, Minor, ParkedBy, Related, Rescale, Severity, State, TargetStatus,
    Time, Tone, Workload, or_unknown,
};

/// An autoscaler, all else that is known about it, and the verdict on them.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub autoscaler: Arc<Autoscaler>,
    pub target: TargetStatus,
    pub evidence: Evidence,
    pub memory: Memory,
    pub state: State,
    /// When a problem began, if that can be known.
    pub since: Option<Time>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// When the verdict would change with no news at all.
    pub expires: Option<Time>,
}

/// What objects other than the autoscaler have to say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    pub workload: Option<Arc<Workload>>,
    pub examination: Option<Arc<Examination>>,
    /// Who keeps the target at zero on purpose.
    pub parked_by: Option<Box<ParkedBy>>,
    /// Other autoscalers with the same target.
    pub rivals: Vec<Key>,
    pub related: Vec<Arc<Related>>,
    /// The cluster is known to have no ClusterAutoscaler.
    pub no_cluster_autoscaler: bool,
    pub kubernetes: Option<Minor>,
    /// The version that removals are judged against, if not the next.
    pub upgrade_to: Option<Minor>,
}

/// What has been seen of a row over time, which no object records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// When its bounds last changed.
    pub rebounded: Option<Time>,
    /// Since when too few replicas have been ready, and how many were requested then.
    pub short: Option<(Time, u32)>,
    /// Since when the autoscaler's status has disagreed with its target's count.
    pub unnoticed: Option<Time>,
    /// Since when some metric has been unreadable.
    pub blind: Option<Time>,
    /// When a ScaledObject and its HPA were seen to come to have different bounds.
    pub hpa_differs: Option<Time>,
    /// Whether the count's last move was up, and when it has turned round, since it was last at zero.
    pub rising: Option<bool>,
    pub turns: Vec<Time>,
    /// When the controller has found a count that it did not set.
    pub overruled: Vec<Time>,
}

impl Row {
    pub fn key(&self) -> &Key {
        &self.autoscaler.key
    }

    pub fn requested(&self) -> Option<u32> {
        self.target.replicas().map(|replicas| replicas.requested)
    }

    pub fn ready(&self) -> Option<u32> {
        self.target.replicas()?.ready
    }

    /// The requested count; failing that, what it was as of the controller's last sync.
    pub fn count(&self) -> Option<u32> {
        let status = &self.autoscaler.status;
        match (self.target, status.stopped_at()) {
            (TargetStatus::Found(replicas), _) => Some(replicas.requested),
            (TargetStatus::Missing, _) => None,
            (TargetStatus::Unknown, Some(stop)) => (stop.reason != "FailedGetScale").then_some(status.current),
            (TargetStatus::Unknown, None) => (status.desired > 0).then_some(status.desired),
        }
    }

    pub fn severity(&self) -> Option<Severity> {
        self.findings.first().map(|finding| finding.severity)
    }

    /// Its state is a problem, or a finding says that there is one.
    pub fn is_troubled(&self) -> bool {
        self.state.is_problem() || self.severity() >= Some(Severity::Warning)
    }

    /// Its state's, or its gravest finding's if that is graver.
    pub fn tone(&self) -> Tone {
        self.severity()
            .filter(|_| self.is_troubled())
            .map_or(self.state.tone(), |severity| severity.tone().max(self.state.tone()))
    }

    pub fn finding(&self, id: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.id == id)
    }

    pub fn rescales(&self) -> impl Iterator<Item = &Rescale> {
        self.evidence
            .related
            .iter()
            .filter_map(|clue| if let Related::Rescale(rescale) = &**clue { Some(rescale) } else { None })
    }

    /// Whether OpenShift's ClusterAutoscaler grows a node group to its min, if that could be read.
    pub fn enforces_min(&self) -> Option<bool> {
        self.evidence.related.iter().find_map(|clue| match **clue {
            Related::ClusterAutoscaler { enforces_min } => Some(enforces_min),
            _ => None,
        })
    }

    /// Ready over requested: `9/10`, or `?/~10` when only the autoscaler's word is to be had.
    pub fn readiness(&self) -> String {
        let estimate = || self.count().map(|count| format!("~{count}"));
        format!(
            "{}/{}",
            or_unknown(self.ready()),
            or_unknown(self.requested().map(|count| count.to_string()).or_else(estimate))
        )
    }

    /// The metrics with CPU first, which reads the same through every API version.
    pub fn metrics(&self) -> impl Iterator<Item = &Metric> {
        let metrics = &self.autoscaler.metrics;
        let cpu = metrics.iter().filter(|metric| metric.is_cpu_utilization());
        cpu.chain(metrics.iter().filter(|metric| !metric.is_cpu_utilization()))
    }
}
