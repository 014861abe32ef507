use super::{Bounds, Key, Metric, State, TargetKey};

/// What the store kept of an autoscaler at a moment in the past: its numbers, but nothing to judge it by.
#[derive(Clone, Debug, PartialEq)]
pub struct PastRow {
    pub key: Key,
    pub target: Option<TargetKey>,
    pub bounds: Bounds,
    pub requested: Option<u32>,
    pub ready: Option<u32>,
    pub state: State,
    /// The metric that was furthest over its target.
    pub metric: Option<Metric>,
}
