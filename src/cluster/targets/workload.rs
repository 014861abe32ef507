//! A target as the API sends it.

use serde::Deserialize;

use crate::{
    cluster::{
        managed::{LastApplied, ManagedFields},
        timestamp,
    },
    model::{self, Applied, Replicas, Text, Time},
};

/// One of the well-known kinds, or any target's `Scale`. Go leaves out a count of zero.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub namespace: Text,
    pub name: Text,
    resource_version: Text,
    generation: Option<i64>,
    #[serde(deserialize_with = "timestamp::read")]
    creation_timestamp: Option<Time>,
    annotations: Annotations,
    managed_fields: Vec<ManagedFields>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "kubectl.kubernetes.io/last-applied-configuration")]
    last_applied: LastApplied,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Spec {
    pub replicas: Option<u32>,
    template: Option<Template>,
}

#[derive(Deserialize)]
struct Template {
    spec: Option<PodSpec>,
}

#[derive(Deserialize)]
struct PodSpec {
    containers: Option<Vec<Container>>,
}

#[derive(Deserialize)]
struct Container {
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub replicas: Option<u32>,
    ready_replicas: Option<u32>,
    updated_replicas: Option<u32>,
    observed_generation: Option<i64>,
    conditions: Option<Vec<Condition>>,
    /// A MachineSet's.
    error_message: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: Text,
    status: Text,
    message: Text,
    #[serde(deserialize_with = "timestamp::read")]
    last_update_time: Option<Time>,
    #[serde(deserialize_with = "timestamp::read")]
    last_transition_time: Option<Time>,
}

impl Workload {
    pub fn counts(&self) -> Replicas {
        let (existing, ready) = (self.status.replicas.unwrap_or(0), self.status.ready_replicas.unwrap_or(0));
        Replicas { requested: self.spec.replicas.unwrap_or(1), existing, ready: Some(ready) }
    }

    pub fn facts(&self, counts: Option<Replicas>) -> model::Workload {
        let Self { metadata, spec, status } = self;
        let condition = |kind: &str, holds: &str| {
            status.conditions.iter().flatten().find(|own| own.r#type == kind && own.status == holds)
        };
        let failure = condition("ReplicaFailure", "True");
        let owners = || metadata.managed_fields.iter().filter(|fields| fields.owns.replicas);

        // A write through `/scale` has no time, but the status write that answered it does.
        let last_write = metadata.managed_fields.iter().filter_map(|fields| fields.time).max();
        let answered = last_write.filter(|_| status.observed_generation == metadata.generation);
        let count_set = owners().filter_map(|fields| fields.time).max().or(answered);
        let unavailable = [failure, condition("Available", "False")]
            .into_iter()
            .flatten()
            .filter_map(|condition| condition.last_transition_time);

        let server_side = owners()
            .find(|fields| fields.operation == "Apply")
            .zip(counts)
            .map(|(fields, counts)| (fields.manager.clone(), counts.requested));
        let client_side =
            metadata.annotations.last_applied.replicas.map(|replicas| (Text::literal("kubectl"), replicas));
        let containers =
            spec.template.iter().filter_map(|template| template.spec.as_ref()?.containers.as_ref()).flatten();
        model::Workload {
            revision: metadata.resource_version.parse().ok(),
            generation: metadata.generation,
            containers: containers.map(|container| container.name.clone()).collect(),
            count_set,
            short_since: unavailable.chain(count_set.and(last_write)).min(),
            error: failure.map(|failure| failure.message.clone()).or_else(|| status.error_message.clone()),
            rolled: condition("Progressing", "True")
                .and_then(|progress| progress.last_update_time)
                .or(metadata.creation_timestamp.filter(|_| !self.is_rolling())),
            started: condition("Available", "True")
                .or(condition("Available", "False"))
                .and_then(|own| own.last_transition_time),
            rolling: self.is_rolling(),
            applied: server_side.or(client_side).map(|(by, replicas)| Box::new(Applied { by, replicas })),
        }
    }

    fn is_rolling(&self) -> bool {
        self.status.updated_replicas.is_some_and(|updated| Some(updated) < self.status.replicas)
    }
}
