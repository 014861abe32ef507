//! The kinds of target whose counts are always in the same fields.

use crate::{cluster::resource::Resource, model::TargetKind};

pub fn well_known(kind: &TargetKind) -> Option<Resource> {
    let (api_version, plural) = match (kind.group.as_str(), kind.name.as_str()) {
        ("apps", "Deployment") => ("apps/v1", "deployments"),
        ("apps", "StatefulSet") => ("apps/v1", "statefulsets"),
        ("apps", "ReplicaSet") => ("apps/v1", "replicasets"),
        ("", "ReplicationController") => ("v1", "replicationcontrollers"),
        ("machine.openshift.io", "MachineSet") => ("machine.openshift.io/v1beta1", "machinesets"),
        _ => return None,
    };
    Some(Resource::new(api_version, plural))
}
