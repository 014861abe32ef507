//! What other objects in the cluster say about an autoscaler.

use super::{Key, TargetKey, Text, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RelatedKind {
    Rescales,
    KedaEvents,
    Vpas,
    ClusterAutoscalers,
}

/// The object that a clue came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RelatedName {
    pub kind: RelatedKind,
    pub namespace: Text,
    pub name: Text,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Related {
    Rescale(Rescale),
    /// `KEDAScalerFailed`: a trigger could not be read.
    ScalerFailure(KedaEvent),
    /// `KEDAScaleTargetDeactivated`: KEDA took the target to zero.
    Deactivation(KedaEvent),
    Vpa(Vpa),
    ClusterAutoscaler {
        /// `enforceNodeGroupMinSize`: a group below its min grows though no pod is waiting.
        enforces_min: bool,
    },
}

/// What a clue bears on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum About {
    Autoscaler(Key),
    Target(TargetKey),
    NodeGroups,
}

/// A `SuccessfulRescale` event. Identical ones merge, which keeps only the first and last time.
#[derive(Clone, Debug, PartialEq)]
pub struct Rescale {
    pub hpa: Key,
    pub size: u32,
    pub reason: Text,
    pub first: Time,
    pub last: Time,
    pub count: u32,
}

/// An event about a ScaledObject.
#[derive(Clone, Debug, PartialEq)]
pub struct KedaEvent {
    pub scaled_object: Key,
    /// When it was last seen.
    pub time: Time,
    pub message: Text,
}

/// A VerticalPodAutoscaler that acts, and does not only recommend.
#[derive(Clone, Debug, PartialEq)]
pub struct Vpa {
    pub name: Text,
    pub target: TargetKey,
    /// The resources it controls in each named container; `*` is any other.
    pub policies: Vec<(Text, Vec<Text>)>,
}

impl Related {
    pub fn about(&self) -> About {
        match self {
            Self::Rescale(rescale) => About::Autoscaler(rescale.hpa.clone()),
            Self::Vpa(vpa) => About::Target(vpa.target.clone()),
            Self::ScalerFailure(event) | Self::Deactivation(event) => About::Autoscaler(event.scaled_object.clone()),
            Self::ClusterAutoscaler { .. } => About::NodeGroups,
        }
    }
}

impl Vpa {
    pub fn controls(&self, container: &str, resource: &str) -> bool {
        let policy = |name: &str| self.policies.iter().find(|(own, _)| *own == name);
        let by_default = ["cpu", "memory"].contains(&resource);
        policy(container)
            .or_else(|| policy("*"))
            .map_or(by_default, |(_, resources)| resources.iter().any(|own| *own == resource))
    }
}
