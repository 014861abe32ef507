//! OpenShift's MachineAutoscaler. It has no counts or conditions; its MachineSet has them.

use serde::Deserialize;

use super::{Reference, Wire, metadata::Metadata};
use crate::model::{Autoscaler, Kind, Particulars, WrittenBounds};

const MACHINE_SET: [&str; 2] = ["machine.openshift.io/v1beta1", "MachineSet"];

#[derive(Deserialize)]
pub struct MachineAutoscaler {
    metadata: Metadata,
    spec: Spec,
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    scale_target_ref: Reference,
    min_replicas: Option<u32>,
    max_replicas: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    last_target_ref: Option<Reference>,
}

impl Wire for MachineAutoscaler {
    fn into_model(self, api_version: &'static str) -> Autoscaler {
        let Self { metadata, spec, status } = self;
        let target = spec.scale_target_ref.into_target(&metadata.namespace, MACHINE_SET);
        let last = status
            .and_then(|status| status.last_target_ref)
            .map(|last| last.into_target(&metadata.namespace, MACHINE_SET));
        let previous_target = last.filter(|last| *last != target).map(|last| last.to_string().into());
        let written = WrittenBounds { min: spec.min_replicas, max: Some(spec.max_replicas) };
        Autoscaler {
            particulars: Particulars::MachineAutoscaler { previous_target },
            ..metadata.into_autoscaler(Kind::MachineAutoscaler, api_version, target, written)
        }
    }
}
