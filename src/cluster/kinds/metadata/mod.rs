//! An autoscaler's `metadata`. Only the labels and annotations named here are decoded at all.

mod old_writers;
mod owner;

use serde::Deserialize;

use crate::{
    cluster::{
        managed::{LastApplied, ManagedFields, Owned},
        timestamp,
    },
    model::{Autoscaler, Key, Kind, TargetKey, Text, Time, Writer, Writers, WrittenBounds},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    name: Text,
    pub namespace: Text,
    uid: Text,
    resource_version: Text,
    #[serde(deserialize_with = "timestamp::read")]
    creation_timestamp: Option<Time>,
    labels: Labels,
    pub annotations: Annotations,
    owner_references: Vec<OwnerReference>,
    managed_fields: Vec<ManagedFields>,
}

#[derive(Default, Deserialize)]
struct Labels {
    #[serde(rename = "app.kubernetes.io/instance")]
    instance: Option<Text>,
    #[serde(rename = "argocd.argoproj.io/instance")]
    argo_instance: Option<Text>,
    #[serde(rename = "kustomize.toolkit.fluxcd.io/name")]
    kustomization: Option<Text>,
    #[serde(rename = "kustomize.toolkit.fluxcd.io/reconcile")]
    flux_reconcile: Option<Text>,
    #[serde(rename = "kustomize.toolkit.fluxcd.io/ssa")]
    flux_apply: Option<Text>,
    #[serde(rename = "helm.toolkit.fluxcd.io/name")]
    helm_release: Option<Text>,
    #[serde(rename = "helm.toolkit.fluxcd.io/driftDetection")]
    drift_detection: Option<Text>,
}

#[derive(Default, Deserialize)]
pub struct Annotations {
    // JSON for what an older HPA version has no field for.
    #[serde(rename = "autoscaling.alpha.kubernetes.io/metrics")]
    pub metrics: Option<String>,
    #[serde(rename = "autoscaling.alpha.kubernetes.io/current-metrics")]
    pub current_metrics: Option<String>,
    #[serde(rename = "autoscaling.alpha.kubernetes.io/conditions")]
    pub conditions: Option<String>,
    #[serde(rename = "autoscaling.alpha.kubernetes.io/behavior")]
    pub behavior: Option<String>,

    #[serde(rename = "autoscaling.keda.sh/paused")]
    pub paused: Option<Text>,
    #[serde(rename = "autoscaling.keda.sh/paused-replicas")]
    pub paused_replicas: Option<Text>,
    #[serde(rename = "autoscaling.keda.sh/paused-scale-in")]
    pub paused_scale_in: Option<Text>,
    #[serde(rename = "autoscaling.keda.sh/paused-scale-out")]
    pub paused_scale_out: Option<Text>,
    #[serde(rename = "autoscaling.keda.sh/force-activation")]
    pub force_activation: Option<Text>,

    #[serde(default, rename = "kubectl.kubernetes.io/last-applied-configuration")]
    last_applied: LastApplied,
    #[serde(rename = "argocd.argoproj.io/tracking-id")]
    argo_tracking_id: Option<Text>,
    #[serde(rename = "kustomize.toolkit.fluxcd.io/reconcile")]
    flux_reconcile: Option<Text>,
    #[serde(rename = "kustomize.toolkit.fluxcd.io/ssa")]
    flux_apply: Option<Text>,
    #[serde(rename = "helm.toolkit.fluxcd.io/driftDetection")]
    drift_detection: Option<Text>,
    #[serde(rename = "meta.helm.sh/release-name")]
    helm_release: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OwnerReference {
    kind: Text,
    name: Text,
    controller: Option<bool>,
}

impl Metadata {
    /// An autoscaler with what every kind has, and nothing else yet.
    pub fn into_autoscaler(
        self,
        kind: Kind,
        api_version: &'static str,
        target: TargetKey,
        written: WrittenBounds,
    ) -> Autoscaler {
        Autoscaler {
            owner: self.owner(kind, written).map(Box::new),
            writers: Writers { min: self.writer(|owns| owns.min), max: self.writer(|owns| owns.max) },
            old_writers: self.old_writers(),
            uid: self.uid,
            revision: self.resource_version.parse().ok(),
            api_version,
            created: self.creation_timestamp,
            ..Autoscaler::new(Key::new(kind, self.namespace, self.name), target, written)
        }
    }

    fn writer(&self, of: fn(&Owned) -> bool) -> Option<Writer> {
        let latest = self.managed_fields.iter().filter(|fields| of(&fields.owns)).max_by_key(|fields| fields.time)?;
        Some(Writer { manager: latest.manager.clone(), time: latest.time })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    pub fn metadata(mut fields: Value) -> Metadata {
        (fields["namespace"], fields["name"]) = ("shop".into(), "web".into());
        serde_json::from_str(&fields.to_string()).unwrap()
    }

    #[test]
    fn each_bound_has_its_own_writer() {
        let metadata = metadata(json!({"managedFields": [
            {"manager": "helm", "time": "2027-01-01T00:00:00Z", "fieldsV1": {"f:spec": {"f:minReplicas": {}}}},
            {"manager": "kubectl", "time": "2027-01-01T01:00:00Z", "fieldsV1": {"f:spec": {"f:maxReplicas": {}}}},
            {"manager": "controller", "time": "2027-01-01T02:00:00Z", "fieldsV1": {"f:status": {}}},
        ]}));
        assert_eq!(
            [metadata.writer(|owns| owns.min), metadata.writer(|owns| owns.max)].map(|writer| writer.unwrap().manager),
            ["helm", "kubectl"]
        );
    }
}
