//! Other projects' kinds, as CRDs that take any fields. No controller acts on them.

use serde_json::{Value, json};

use crate::lab::objects::Kind;
use crate::lab::{Cluster, eventually};

pub const VPA: Kind = Kind::new("autoscaling.k8s.io/v1", "VerticalPodAutoscaler");
pub const SCALED_OBJECT: Kind = Kind::new("keda.sh/v1alpha1", "ScaledObject");
pub const MACHINE_AUTOSCALER: Kind = Kind::new("autoscaling.openshift.io/v1beta1", "MachineAutoscaler");
pub const MACHINE_SET: Kind = Kind::new("machine.openshift.io/v1beta1", "MachineSet");
pub const MACHINE: Kind = Kind::new("machine.openshift.io/v1beta1", "Machine");
pub const CLUSTER_AUTOSCALER: Kind = Kind::new("autoscaling.openshift.io/v1", "ClusterAutoscaler");
pub const CLUSTER_VERSION: Kind = Kind::new("config.openshift.io/v1", "ClusterVersion");
pub const API_REQUEST_COUNT: Kind = Kind::new("apiserver.openshift.io/v1", "APIRequestCount");

/// Returns once the kind is served and can be discovered.
pub fn install(cluster: &Cluster, kind: Kind) {
    let outside_namespaces = [CLUSTER_AUTOSCALER, CLUSTER_VERSION, API_REQUEST_COUNT];
    let scope = if outside_namespaces.iter().any(|other| other.name == kind.name) { "Cluster" } else { "Namespaced" };
    let (group, version) = kind.api_version.split_once('/').expect("a group and a version");
    let definition = json!({
        "metadata": {
            "name": format!("{}.{group}", kind.plural()),
            // A group under k8s.io is refused without it.
            "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"},
        },
        "spec": {
            "group": group, "scope": scope, "names": {"kind": kind.name, "plural": kind.plural()},
            "versions": [{
                "name": version, "served": true, "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            }],
        },
    });
    cluster.api.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", Some(&definition));
    eventually(&format!("{} to be served", kind.name), || {
        cluster.api.try_send("GET", &cluster_path(kind), None)?;
        let groups = cluster.api.try_send("GET", "/apis", None)?.to_string();
        groups.contains(&format!("\"{}\"", kind.api_version)).then_some(()).ok_or(groups)
    });
}

pub fn cluster_path(kind: Kind) -> String {
    format!("/apis/{}/{}", kind.api_version, kind.plural())
}

/// `fields` are those beside `metadata`, such as `spec` and `status`.
pub fn object(kind: Kind, name: &str, mut fields: Value) -> Value {
    (fields["apiVersion"], fields["kind"]) = (json!(kind.api_version), json!(kind.name));
    fields["metadata"]["name"] = json!(name);
    fields
}
