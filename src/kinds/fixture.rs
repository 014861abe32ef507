//! A builder for the rows that unit tests judge.

use std::sync::Arc;

use super::{assess, samples::*};
use crate::{analysis::Before, model::*};

pub const NOW: Time = Time::from_timestamp_nanos(1_798_900_000_000_000_000);

pub struct Hpa {
    pub autoscaler: Autoscaler,
    pub target: TargetStatus,
    pub evidence: Evidence,
}

impl Hpa {
    /// A healthy HPA for 2 to 10 replicas, settled at `count` with CPU on its 60% target.
    pub fn at(count: u32) -> Self {
        let key = Key::new(HPA, "shop", "web");
        let target =
            TargetKey { kind: TargetKind::new("apps/v1", "Deployment"), namespace: "shop".into(), name: "web".into() };
        let autoscaler = Autoscaler {
            uid: "uid".into(),
            revision: Some(1),
            api_version: "autoscaling/v2",
            metrics: vec![Metric::utilization("cpu", 60)],
            status: Status { current: count, desired: count, ..Status::default() },
            ..Autoscaler::new(key, Some(target), WrittenBounds { min: Some(2), max: Some(10) })
        };
        Self { autoscaler, target: TargetStatus::Unknown, evidence: Evidence::default() }
            .target(count, count)
            .cpu(60)
            .condition(Condition::ABLE, true, "ReadyForNewScale")
            .condition(Condition::ACTIVE, true, "ValidMetricFound")
            .condition(Condition::LIMITED, false, "DesiredWithinRange")
    }

    pub fn with(mut self, change: impl FnOnce(&mut Autoscaler)) -> Self {
        change(&mut self.autoscaler);
        self
    }

    pub fn named(self, kind: Kind, name: &str) -> Self {
        self.with(|hpa| {
            hpa.key = Key::new(kind, "shop", name);
            hpa.target.as_mut().unwrap().name = name.into();
        })
    }

    pub fn bounds(self, min: u32, max: u32) -> Self {
        self.with(|hpa| hpa.written = WrittenBounds { min: Some(min), max: Some(max) })
    }

    pub fn cpu(self, percent: impl Into<Option<u32>>) -> Self {
        self.with(|hpa| hpa.metrics[0].current = percent.into().map(Quantity::whole))
    }

    pub fn metric(self, metric: Metric) -> Self {
        self.with(|hpa| hpa.metrics.push(metric))
    }

    pub fn desired(self, desired: u32) -> Self {
        self.with(|hpa| hpa.status.desired = desired)
    }

    pub fn target(self, requested: u32, ready: u32) -> Self {
        Self { target: TargetStatus::Found(Replicas { requested, existing: requested, ready: Some(ready) }), ..self }
    }

    pub fn condition(self, kind: &str, holds: bool, reason: &str) -> Self {
        self.with(|hpa| {
            hpa.status.conditions.retain(|condition| condition.kind != kind);
            let (kind, reason, message) = (kind.into(), reason.into(), Arc::new("the controller's words".into()));
            hpa.status.conditions.push(Condition { kind, holds: Some(holds), reason, message, since: None });
        })
    }

    /// The controller says that this limit applied.
    pub fn limited(self, reason: &str) -> Self {
        self.condition(Condition::LIMITED, true, reason)
    }

    pub fn counts(self, requested: u32, existing: u32, ready: u32) -> Self {
        Self { target: TargetStatus::Found(Replicas { requested, existing, ready: Some(ready) }), ..self }
    }

    pub fn keda(self, keda: Keda) -> Self {
        self.named(SCALED_OBJECT, "web").with(|so| so.details = Details::new(keda))
    }

    pub fn workload(mut self, workload: Workload) -> Self {
        self.evidence.workload = Some(Arc::new(workload));
        self
    }

    pub fn row(self) -> Row {
        self.following(None, NOW)
    }

    pub fn following(self, before: Option<&Row>, now: Time) -> Row {
        assess(
            Arc::new(self.autoscaler),
            self.target,
            self.evidence,
            before.map(|row| Before { row, watched: true }),
            now,
        )
    }
}
