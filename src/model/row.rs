use std::sync::Arc;

use serde::Serialize;

use super::{Autoscaler, Key, Metric, TargetStatus, Time, or_unknown};

/// An autoscaler together with its target's counts and the verdict on them.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub autoscaler: Arc<Autoscaler>,
    pub target: TargetStatus,
    /// Other autoscalers with the same target.
    pub rivals: Vec<Key>,
    pub state: State,
    /// When a problem began, if that can be known.
    pub since: Option<Time>,
    /// When its bounds were last seen to change.
    pub rebounded: Option<Time>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(into = "&str")]
pub enum State {
    Capped,
    Failing,
    NoMetrics,
    Disabled,
    ScalingUp,
    ScalingDown,
    Holding,
    AtMax,
    New,
    Paused,
    Pinned,
    Idle,
    Steady,
}

/// How much attention something deserves. Themes give each tone a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Quiet,
    Plain,
    Good,
    Active,
    Warning,
    Critical,
}

impl State {
    /// Most pressing first, as are the variants. `capped` leads: it is short of replicas right now.
    pub const ALL: [Self; 13] = [
        Self::Capped,
        Self::Failing,
        Self::NoMetrics,
        Self::Disabled,
        Self::ScalingUp,
        Self::ScalingDown,
        Self::Holding,
        Self::AtMax,
        Self::New,
        Self::Paused,
        Self::Pinned,
        Self::Idle,
        Self::Steady,
    ];

    fn traits(self) -> (&'static str, char, Tone, &'static str) {
        match self {
            Self::Failing => ("failing", '✕', Tone::Critical, "cannot read or scale its target, or shares it"),
            Self::NoMetrics => ("no-metrics", '✕', Tone::Critical, "no metric can be read"),
            Self::Capped => ("capped", '▲', Tone::Warning, "at max and wanting more"),
            Self::Disabled => ("disabled", '■', Tone::Warning, "its target was set to zero by hand"),
            Self::ScalingUp => ("scaling-up", '↑', Tone::Active, "on its way up to the desired count"),
            Self::ScalingDown => ("scaling-down", '↓', Tone::Active, "on its way down to the desired count"),
            Self::Holding => ("holding", '◆', Tone::Active, "a window, a policy or a dead metric holds it"),
            Self::AtMax => ("at-max", '△', Tone::Plain, "at max and satisfied"),
            Self::New => ("new", '◌', Tone::Plain, "no status yet"),
            Self::Paused => ("paused", '‖', Tone::Quiet, "paused in KEDA"),
            Self::Pinned => ("pinned", '=', Tone::Quiet, "min equals max"),
            Self::Idle => ("idle", '○', Tone::Quiet, "at zero by design"),
            Self::Steady => ("steady", '●', Tone::Good, "nothing to do"),
        }
    }

    pub fn name(self) -> &'static str {
        self.traits().0
    }

    pub fn glyph(self) -> char {
        self.traits().1
    }

    pub fn tone(self) -> Tone {
        self.traits().2
    }

    pub fn meaning(self) -> &'static str {
        self.traits().3
    }

    pub fn is_problem(self) -> bool {
        self.tone() >= Tone::Warning
    }
}

impl From<State> for &str {
    fn from(state: State) -> Self {
        state.name()
    }
}
