//! The ClusterAutoscaler, which deploys the autoscaler that acts on every MachineAutoscaler.

use serde::Deserialize;

use super::info::MACHINE_AUTOSCALER;
use crate::{
    kinds::related::{RelatedObject, RelatedResource, Wanted},
    model::{About, Details, Related, RelatedKind, Row, Text},
    wire::{Head, parse},
};

const KIND: RelatedKind = RelatedKind { name: "ClusterAutoscalers", needed_for: "no-cluster-autoscaler" };

pub static RESOURCES: [RelatedResource; 1] = [RelatedResource {
    kind: KIND,
    api_version: "autoscaling.openshift.io/v1",
    plural: "clusterautoscalers",
    namespaced: false,
    fields: &[],
    name_field: None,
    wanted: Wanted::For(|_, _| true),
    decode: |json| Ok(parse(json)?.map(read)),
}];

#[derive(Deserialize)]
struct Object {
    metadata: Head,
    spec: Option<Spec>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    enforce_node_group_min_size: Text,
}

fn read(Object { metadata, spec }: Object) -> RelatedObject {
    // The operator acts on one name only.
    if metadata.name != "default" {
        return RelatedObject { head: metadata, says: None };
    }
    let related =
        Related::Other { about: About::Every(MACHINE_AUTOSCALER), details: Details::new(spec.unwrap_or_default()) };
    RelatedObject { head: metadata, says: Some(related) }
}

/// Whether a node group below its min grows though no pod is waiting. `None` if there is no telling.
pub fn enforces_min(row: &Row) -> Option<bool> {
    Some(row.related::<Spec>().next()?.enforce_node_group_min_size == "Enabled")
}

/// The cluster is known to have none.
pub fn is_absent(row: &Row) -> bool {
    row.evidence.read_whole.contains(&KIND) && row.related::<Spec>().next().is_none()
}
