//! KEDA's ScaledObject. Its counts and metric values are on the HPA that it owns; `fleet` joins them.

use serde::Deserialize;

use super::{Condition, Reference, Wire, conditions, metadata::Metadata};
use crate::model::{self, Aim, Autoscaler, Kind, Metric, MetricSource, Particulars, TargetKind, Text, WrittenBounds};

#[derive(Deserialize)]
pub struct ScaledObject {
    metadata: Metadata,
    spec: Spec,
    status: Option<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    scale_target_ref: Reference,
    min_replica_count: Option<u32>,
    max_replica_count: Option<u32>,
    idle_replica_count: Option<u32>,
    triggers: Option<Vec<Trigger>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trigger {
    r#type: Text,
    name: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    conditions: Option<Vec<Condition>>,
    hpa_name: Option<Text>,
    #[serde(rename = "scaleTargetGVKR")]
    resolved: Option<Resolved>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resolved {
    group: Text,
    kind: Text,
}

impl Wire for ScaledObject {
    fn into_model(self, api_version: &'static str) -> Autoscaler {
        let Self { metadata, spec, status } = self;
        let status = status.unwrap_or_default();
        let says_kind = !spec.scale_target_ref.kind.is_empty() && !spec.scale_target_ref.api_version.is_empty();
        let mut target = spec.scale_target_ref.into_target(&metadata.namespace, ["apps/v1", "Deployment"]);
        if let Some(Resolved { group, kind }) =
            status.resolved.filter(|resolved| !says_kind && !resolved.kind.is_empty())
        {
            target.kind = TargetKind { group, name: kind };
        }

        // KEDA takes anything but one of Go's spellings of false as a pause.
        let annotations = &metadata.annotations;
        let paused = annotations.paused_replicas.is_some()
            || annotations
                .paused
                .as_deref()
                .is_some_and(|value| !["0", "f", "F", "false", "False", "FALSE"].contains(&value));
        let written = WrittenBounds { min: spec.min_replica_count, max: spec.max_replica_count };
        Autoscaler {
            metrics: spec.triggers.iter().flatten().map(Trigger::to_metric).collect(),
            status: model::Status { conditions: conditions(status.conditions), ..model::Status::default() },
            particulars: Particulars::ScaledObject { paused, idle: spec.idle_replica_count, hpa: status.hpa_name },
            ..metadata.into_autoscaler(Kind::ScaledObject, api_version, target, written)
        }
    }
}

impl Trigger {
    /// Each scaler keeps its threshold under a name of its own, so only the HPA can tell us that.
    fn to_metric(&self) -> Metric {
        match self.r#type.as_str() {
            "cpu" | "memory" => Metric::new(MetricSource::Resource, &self.r#type, Aim::Utilization, None),
            _ => {
                let name = self.name.as_ref().filter(|name| !name.is_empty()).unwrap_or(&self.r#type);
                Metric::new(MetricSource::External, name, Aim::AverageValue, None)
            }
        }
    }
}
