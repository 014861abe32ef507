use std::sync::Arc;

use super::{Behavior, Bounds, Keda, Key, Kind, Metric, Owner, OwnerKind, TargetKey, Text, Time, WrittenBounds};

/// An autoscaler of any kind, read through any API version.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    pub key: Key,
    pub uid: Text,
    /// Its resource version, which tells whether this copy is from before or after a write.
    pub revision: Option<u64>,
    /// The version it was read through, which is also the one to write through.
    pub api_version: &'static str,
    pub created: Option<Time>,
    pub target: TargetKey,
    pub written: WrittenBounds,
    pub writers: Writers,
    pub old_writers: Box<[OldWriter]>,
    /// In the spec's order.
    pub metrics: Vec<Metric>,
    pub behavior: Option<Box<Behavior>>,
    pub status: Status,
    pub owner: Option<Box<Owner>>,
    pub particulars: Particulars,
}

/// What the controller last reported. Parts of it can be stale; `analysis` knows which.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// The target's requested count when the last sync began.
    pub current: u32,
    pub desired: u32,
    pub last_scaled: Option<Time>,
    pub conditions: Vec<Condition>,
    /// The last sync could not read some metric. The conditions may still all look healthy.
    pub some_metric_failed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub kind: Text,
    pub holds: Option<bool>,
    pub reason: Text,
    pub message: Arc<Text>,
    /// When `holds` last changed. A new reason alone does not move it.
    pub since: Option<Time>,
}

/// Who last set each bound, from `managedFields`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Writers {
    pub min: Option<Writer>,
    pub max: Option<Writer>,
}

impl Writers {
    /// Neither bound has been set since then.
    pub fn last_write(&self) -> Option<Time> {
        self.min.iter().chain(&self.max).filter_map(|writer| writer.time).max()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Writer {
    pub manager: Text,
    pub time: Option<Time>,
}

/// Something that writes the spec through a beta version.
#[derive(Clone, Debug, PartialEq)]
pub struct OldWriter {
    pub by: Text,
    pub api_version: Text,
}

/// What only one kind has.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Particulars {
    #[default]
    None,
    ScaledObject(Box<Keda>),
    MachineAutoscaler {
        /// `lastTargetRef`, when the operator has not yet moved to the target in the spec.
        previous_target: Option<Text>,
    },
}

impl Autoscaler {
    /// One with what every autoscaler has, and nothing else yet.
    pub fn new(key: Key, target: TargetKey, written: WrittenBounds) -> Self {
        Self {
            key,
            uid: Text::default(),
            revision: None,
            api_version: "",
            created: None,
            target,
            written,
            writers: Writers::default(),
            old_writers: Box::default(),
            metrics: Vec::new(),
            behavior: None,
            status: Status::default(),
            owner: None,
            particulars: Particulars::None,
        }
    }

    pub fn bounds(&self) -> Bounds {
        self.written.in_force(self.key.kind())
    }

    /// The metric that is furthest over its target, among those that can be read.
    pub fn leading_metric(&self) -> Option<&Metric> {
        let readable = self.metrics.iter().filter_map(|metric| Some((metric, metric.pressure()?)));
        readable.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(metric, _)| metric)
    }

    pub fn keda(&self) -> Option<&Keda> {
        match &self.particulars {
            Particulars::ScaledObject(keda) => Some(keda),
            Particulars::None | Particulars::MachineAutoscaler { .. } => None,
        }
    }

    pub fn is_paused(&self) -> bool {
        self.keda().is_some_and(|keda| keda.paused)
    }

    /// KEDA says that it cannot read some trigger of this ScaledObject.
    pub fn has_failing_trigger(&self) -> bool {
        let Some(keda) = self.keda().filter(|keda| !keda.paused) else { return false };
        !keda.in_fallback.is_empty()
            || self.status.condition(Condition::READY).is_some_and(Condition::is_trigger_failure)
    }

    /// The other half of a ScaledObject and its HPA.
    pub fn partner(&self) -> Option<Key> {
        let Some(keda) = self.keda() else { return self.scaled_object() };
        let name = keda.hpa.clone().unwrap_or_else(|| format!("keda-hpa-{}", self.key.name()).into());
        Some(Key::new(Kind::HorizontalPodAutoscaler, self.key.namespace().clone(), name))
    }

    /// The ScaledObject that this HPA works for, if any.
    pub fn scaled_object(&self) -> Option<Key> {
        let owner = self.owner.as_ref()?;
        let by_keda = matches!(&owner.kind, OwnerKind::Controller(kind) if *kind == Kind::ScaledObject.name());
        (by_keda && self.key.kind() == Kind::HorizontalPodAutoscaler)
            .then(|| Key::new(Kind::ScaledObject, self.key.namespace().clone(), owner.name.clone()))
    }
}

impl Status {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// The condition of this kind, if it is `False`. A rescale that lost a race with another write
    /// does not count: before 1.34 the controller reports that too, and succeeds at its next sync.
    pub fn failed(&self, kind: &str) -> Option<&Condition> {
        let lost_a_race = |condition: &Condition| condition.message.contains("the object has been modified");
        self.condition(kind).filter(|condition| condition.holds == Some(false) && !lost_a_race(condition))
    }

    pub fn reason(&self, kind: &str) -> &str {
        self.condition(kind).map_or("", |condition| &condition.reason)
    }

    /// The condition at which the last sync gave up. All that follows it is left from an earlier sync.
    pub fn stopped_at(&self) -> Option<&Condition> {
        self.failed(Condition::ABLE).or_else(|| self.failed(Condition::ACTIVE))
    }
}

impl Condition {
    pub const ABLE: &str = "AbleToScale";
    pub const ACTIVE: &str = "ScalingActive";
    pub const LIMITED: &str = "ScalingLimited";
    /// KEDA's verdict on a ScaledObject.
    pub const READY: &str = "Ready";
    /// Whether any trigger of a ScaledObject has work.
    pub const TRIGGERED: &str = "Active";

    /// KEDA's `Ready` is `False` if no trigger is active as well, and `Unknown` if another is.
    pub fn is_trigger_failure(&self) -> bool {
        self.holds != Some(true) && matches!(self.reason.as_str(), "TriggerError" | "PartialTriggerError")
    }

    pub fn is_metric_failure(&self) -> bool {
        self.reason == "InvalidMetricSourceType"
            || self.reason.starts_with("FailedGet") && self.reason.ends_with("Metric")
    }
}
