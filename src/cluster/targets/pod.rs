//! A pod or a machine as the API sends it, and what it shows.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use itertools::Itertools;
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    model::{ForeignPod, PodCounts, TargetKey, Text, Time},
    wire::{OwnerReference, timestamp},
};

/// The controller's default for `--horizontal-pod-autoscaler-cpu-initialization-period`.
const CPU_INITIALIZATION: TimeDelta = TimeDelta::minutes(5);
/// Its default for `--horizontal-pod-autoscaler-initial-readiness-delay`.
const INITIAL_READINESS_DELAY: TimeDelta = TimeDelta::seconds(30);

/// A pod, or one of a MachineSet's machines.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Member {
    pub metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: Text,
    owner_references: Vec<OwnerReference>,
    deletion_timestamp: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    /// From 1.34, requests for the whole pod stand in for its containers'.
    resources: Resources,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: Text,
    resources: Resources,
    restart_policy: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    requests: BTreeMap<Text, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: Text,
    #[serde(deserialize_with = "timestamp::read")]
    start_time: Option<Time>,
    conditions: Vec<Verdict>,
    container_statuses: Vec<ContainerStatus>,
    init_container_statuses: Vec<ContainerStatus>,
    error_message: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerStatus {
    name: Text,
    state: BTreeMap<Text, Verdict>,
}

/// A condition, or a container's state.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Verdict {
    r#type: Text,
    status: Text,
    reason: Text,
    message: Text,
    #[serde(deserialize_with = "timestamp::read")]
    last_transition_time: Option<Time>,
}

impl Member {
    fn condition(&self, kind: &str) -> Option<&Verdict> {
        self.status.conditions.iter().find(|condition| condition.r#type == kind)
    }

    fn is_ready(&self) -> bool {
        self.condition("Ready").is_some_and(|ready| ready.status == "True")
    }

    /// Adds it to the class that the HPA controller puts it in.
    pub fn count_into(&self, counts: &mut PodCounts, now: Time) {
        if self.metadata.deletion_timestamp.is_some() {
            counts.terminating += u32::from(self.is_ready());
            return;
        }
        match self.status.phase.as_str() {
            "Failed" => {}
            "Succeeded" => counts.finished += 1,
            "Pending" => counts.pending += 1,
            _ if self.is_ready() => counts.ready += 1,
            _ if self.is_starting(now) => counts.starting += 1,
            _ => counts.unready += 1,
        }
    }

    /// The controller's rule for setting aside the CPU sample of a pod that is not ready.
    fn is_starting(&self, now: Time) -> bool {
        let (Some(ready), Some(started)) = (self.condition("Ready"), self.status.start_time) else { return true };
        let is_young = now - started < CPU_INITIALIZATION;
        let was_never_ready = ready.last_transition_time.is_none_or(|time| time - started < INITIAL_READINESS_DELAY);
        ready.status == "False" && (is_young || was_never_ready)
    }

    /// Its name and owner, unless the target made it.
    pub fn as_foreign_to(&self, target: &TargetKey) -> Option<ForeignPod> {
        let owner = self.metadata.owner_references.iter().find(|owner| owner.controller == Some(true));
        let is_own = owner.is_some_and(|owner| match target.kind.name.as_str() {
            // These work through ReplicaSets, each named after them and a hash.
            "Deployment" | "Rollout" => {
                let made_for = owner.name.rsplit_once('-').map(|(name, _)| name);
                owner.kind == "ReplicaSet" && made_for == Some(&target.name)
            }
            "StatefulSet" | "ReplicaSet" | "ReplicationController" => {
                owner.kind == target.kind.name && owner.name == target.name
            }
            // How another kind makes its pods is not known.
            _ => owner.name.starts_with(target.name.as_str()),
        });
        if is_own {
            return None;
        }
        let owner = owner.map(|owner| format!("{}/{}", owner.kind, owner.name).into());
        Some(ForeignPod { name: self.metadata.name.clone(), owner })
    }

    /// Sidecars that are init containers count too.
    pub fn missing_requests(&self) -> impl Iterator<Item = (Text, Text)> {
        let sidecars = self.spec.init_containers.iter().filter(|container| container.restart_policy == "Always");
        let pairs = self.spec.containers.iter().chain(sidecars).cartesian_product(["cpu", "memory"]);
        let lacks = |resources: &Resources, name: &str| !resources.requests.contains_key(name);
        pairs
            .filter(move |(container, name)| lacks(&container.resources, name) && lacks(&self.spec.resources, name))
            .map(|(container, name)| (container.name.clone(), name.into()))
    }

    pub fn trouble(&self) -> Option<String> {
        let status = &self.status;
        if let Some(error) = &status.error_message {
            return Some(format!("machine error ({error})"));
        }
        let is_pod = !self.spec.containers.is_empty();
        if self.metadata.deletion_timestamp.is_some() || self.is_ready() || !is_pod && status.phase == "Running" {
            return None;
        }
        if let Some(unscheduled) = self.condition("PodScheduled").filter(|scheduled| scheduled.status == "False") {
            return Some(format!("unschedulable ({})", unscheduled.message.trim_end_matches('.')));
        }
        let containers = status.init_container_statuses.iter().chain(&status.container_statuses);
        let mut waiting = containers.filter_map(|container| Some((&container.name, container.state.get("waiting")?)));
        Some(match waiting.find(|(_, wait)| wait.reason != "PodInitializing") {
            Some((name, wait)) if wait.reason == "CrashLoopBackOff" => {
                format!("container {name} is in a crash loop (CrashLoopBackOff)")
            }
            Some((name, wait)) if wait.reason.contains("Image") => {
                format!("image pull fails for container {name} ({})", wait.reason)
            }
            Some((name, wait)) => format!("container {name} is waiting ({})", wait.reason),
            None if status.phase == "Running" => "pods run, but do not report ready".to_owned(),
            None => format!(
                "{} are {}",
                if is_pod { "pods" } else { "machines" },
                if status.phase.is_empty() { "new" } else { &status.phase }
            ),
        })
    }
}
