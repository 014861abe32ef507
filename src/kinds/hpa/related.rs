//! The objects that bear on an HPA: its rescale events, and VPAs with the same target.

use serde::Deserialize;

use super::info::HPA;
use crate::{
    kinds::related::{RelatedObject, RelatedResource, Wanted},
    model::{About, Details, Event, Key, Related, RelatedKind, Rescale, Text},
    wire::{Head, Reference, WireEvent, parse},
};

pub const RESCALE_EVENTS: RelatedKind = RelatedKind { name: "rescale events", needed_for: "past flapping" };

pub static RESOURCES: [RelatedResource; 2] = [
    RelatedResource {
        kind: RESCALE_EVENTS,
        api_version: "v1",
        plural: "events",
        namespaced: true,
        fields: &[("reason", "SuccessfulRescale"), ("involvedObject.kind", "HorizontalPodAutoscaler")],
        name_field: Some("involvedObject.name"),
        wanted: Wanted::For(|_, _| true),
        decode: |json| Ok(parse(json)?.map(read_event)),
    },
    RelatedResource {
        kind: RelatedKind { name: "VerticalPodAutoscalers", needed_for: "vpa-conflict" },
        api_version: "autoscaling.k8s.io/v1",
        plural: "verticalpodautoscalers",
        namespaced: true,
        fields: &[],
        name_field: None,
        wanted: Wanted::IfServed,
        decode: |json| Ok(parse(json)?.map(read_vpa)),
    },
];

fn read_event(event: WireEvent) -> RelatedObject {
    RelatedObject { head: event.metadata.clone(), says: rescale(event).map(Related::Rescale) }
}

/// Reads `New size: 8; reason: cpu … above target`.
fn rescale(wire: WireEvent) -> Option<Rescale> {
    let hpa = Key::new(HPA, wire.metadata.namespace.clone(), wire.involved_object.name.clone());
    let first = wire.first_seen();
    let event = Event::from(wire);
    let (prefix, rest) = event.message.split_once("New size: ")?;
    let (size, reason) = rest.split_once("; reason: ").unwrap_or((rest, ""));
    let last = event.last_seen?;
    // "(combined from similar events)" counts other sizes too. Only the last is this one.
    let (first, count) = if prefix.is_empty() { (first.unwrap_or(last), event.count) } else { (last, 1) };
    Some(Rescale { hpa, size: size.parse().ok()?, reason: reason.into(), first, last, count })
}

/// A VerticalPodAutoscaler that acts, and does not only recommend.
#[derive(Debug, PartialEq)]
pub struct Vpa {
    pub name: Text,
    pub policies: Vec<ContainerPolicy>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerPolicy {
    /// `*` is any container that no other policy names.
    pub container_name: Text,
    pub mode: Text,
    pub controlled_resources: Option<Vec<Text>>,
}

impl Vpa {
    pub fn controls(&self, container: &str, resource: &str) -> bool {
        let policy = |name: &str| self.policies.iter().find(|policy| policy.container_name == name);
        match policy(container).or_else(|| policy("*")) {
            Some(policy) if policy.mode == "Off" => false,
            Some(ContainerPolicy { controlled_resources: Some(resources), .. }) => {
                resources.iter().any(|own| *own == resource)
            }
            _ => matches!(resource, "cpu" | "memory"),
        }
    }
}

#[derive(Deserialize)]
struct WireVpa {
    metadata: Head,
    spec: VpaSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VpaSpec {
    target_ref: Reference,
    #[serde(default)]
    update_policy: UpdatePolicy,
    #[serde(default)]
    resource_policy: ResourcePolicy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UpdatePolicy {
    update_mode: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourcePolicy {
    container_policies: Vec<ContainerPolicy>,
}

fn read_vpa(WireVpa { metadata, spec }: WireVpa) -> RelatedObject {
    if spec.update_policy.update_mode == "Off" {
        return RelatedObject { head: metadata, says: None };
    }
    let about = About::Target(spec.target_ref.into_target(&metadata.namespace));
    let vpa = Vpa { name: metadata.name.clone(), policies: spec.resource_policy.container_policies };
    RelatedObject { head: metadata, says: Some(Related::Other { about, details: Details::new(vpa) }) }
}
