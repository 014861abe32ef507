//! What other objects in the cluster say about an autoscaler.

use super::{Key, TargetKey, Text, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ClueKind {
    Rescales,
    Vpas,
    ClusterAutoscalers,
}

/// The object that a clue came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClueName {
    pub kind: ClueKind,
    pub namespace: Text,
    pub name: Text,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clue {
    Rescale(Rescale),
    Vpa(Vpa),
    ClusterAutoscaler,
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

/// A VerticalPodAutoscaler that acts, and does not only recommend.
#[derive(Clone, Debug, PartialEq)]
pub struct Vpa {
    pub name: Text,
    pub target: TargetKey,
    /// The resources it controls in each named container; `*` is any other.
    pub policies: Vec<(Text, Vec<Text>)>,
}

/// What was learnt from a target's pods, which are read only for rows that need it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Examination {
    /// Each container that lacks a request, and the resource.
    pub missing_requests: Vec<(Text, Text)>,
    /// Why replicas are not ready, or why that could not be learnt.
    pub unready: Option<Text>,
}

impl Clue {
    pub fn about(&self) -> About {
        match self {
            Self::Rescale(rescale) => About::Autoscaler(rescale.hpa.clone()),
            Self::Vpa(vpa) => About::Target(vpa.target.clone()),
            Self::ClusterAutoscaler => About::NodeGroups,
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
