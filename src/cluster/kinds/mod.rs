//! The kinds of autoscaler, one file each.

mod hpa;
mod keda;
mod machine;
mod metadata;

use async_trait::async_trait;
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    api::Api,
    resource::{Resource, Selection},
    timestamp,
    watcher::{Extent, Seen, Watcher},
};
use crate::model::{Autoscaler, Kind, TargetKey, TargetKind, Text, Time};

/// An autoscaler as the API sends it.
trait Wire: DeserializeOwned + Send + 'static {
    fn into_model(self, api_version: &'static str) -> Autoscaler;
}

/// The versions that a kind is read through, best first.
///
/// Discovery's "preferred" version is no guide: servers up to 1.22 prefer `autoscaling/v1`.
pub fn versions(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::HorizontalPodAutoscaler => {
            &["autoscaling/v2", "autoscaling/v2beta2", "autoscaling/v2beta1", "autoscaling/v1"]
        }
        Kind::ScaledObject => &["keda.sh/v1alpha1"],
        Kind::MachineAutoscaler => &["autoscaling.openshift.io/v1beta1"],
    }
}

pub fn resources(kind: Kind) -> Vec<Resource> {
    versions(kind).iter().map(|version| Resource::new(version, kind.plural())).collect()
}

/// A watcher of any one kind, giving the model.
#[async_trait]
pub trait Autoscalers: Send {
    /// The next thing that happens, and the API version in use.
    async fn next(&mut self) -> Option<(Seen<Autoscaler>, &'static str)>;
}

pub fn watch(api: &Api, kind: Kind, selection: Selection, extent: Extent) -> Box<dyn Autoscalers> {
    let resources = resources(kind);
    match kind {
        Kind::HorizontalPodAutoscaler => Box::new((kind, Watcher::<hpa::Hpa>::new(api, resources, selection, extent))),
        Kind::ScaledObject => Box::new((kind, Watcher::<keda::ScaledObject>::new(api, resources, selection, extent))),
        Kind::MachineAutoscaler => {
            Box::new((kind, Watcher::<machine::MachineAutoscaler>::new(api, resources, selection, extent)))
        }
    }
}

#[async_trait]
impl<W: Wire> Autoscalers for (Kind, Watcher<W>) {
    async fn next(&mut self) -> Option<(Seen<Autoscaler>, &'static str)> {
        let (kind, watcher) = self;
        let seen = watcher.next().await?;
        let version = versions(*kind)[watcher.served()];
        let seen = match seen {
            Seen::Items(items) => {
                Seen::Items(items.into_iter().map(|item| item.map(|wire| wire.into_model(version))).collect())
            }
            Seen::Gone(head) => Seen::Gone(head),
            Seen::Progress(progress) => Seen::Progress(progress),
        };
        Some((seen, version))
    }
}

/// A `scaleTargetRef`, or any other reference to an object in the same namespace.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    api_version: Text,
    kind: Text,
    pub name: Text,
}

impl Reference {
    /// The target that this names, given what its kind of autoscaler assumes for an empty field.
    pub fn into_target(self, namespace: &Text, [api_version, kind]: [&str; 2]) -> TargetKey {
        let api_version = if self.api_version.is_empty() { api_version } else { &self.api_version };
        let kind = if self.kind.is_empty() { kind } else { &self.kind };
        TargetKey { kind: TargetKind::new(api_version, kind), namespace: namespace.clone(), name: self.name }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Condition {
    r#type: Text,
    #[serde(default)]
    status: Text,
    #[serde(default)]
    reason: Text,
    #[serde(default)]
    message: Text,
    #[serde(default, deserialize_with = "timestamp::read")]
    last_transition_time: Option<Time>,
}

fn conditions(wire: Option<Vec<Condition>>) -> Vec<crate::model::Condition> {
    let convert = |wire: Condition| crate::model::Condition {
        kind: wire.r#type,
        holds: [("True", true), ("False", false)]
            .into_iter()
            .find(|(word, _)| wire.status == *word)
            .map(|(_, holds)| holds),
        reason: wire.reason,
        message: wire.message.into(),
        since: wire.last_transition_time,
    };
    wire.into_iter().flatten().map(convert).collect()
}
