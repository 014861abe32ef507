//! Reads one target's pods, or machines, to learn what its counts cannot tell.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use tokio::sync::mpsc::Sender;

use super::{custom, well_known};
use crate::{
    cluster::{
        api::Api,
        event::WireEvent,
        resource::{Resource, Selection},
        selector::Selector,
        watcher::{Extent, Seen, Watcher},
    },
    fleet::Progress,
    model::{Event, Examination, Fault, FaultKind, TargetKey, Text},
};

/// A pod, or one of a MachineSet's machines.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Member {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Text,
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
#[serde(default)]
struct Verdict {
    r#type: Text,
    status: Text,
    reason: Text,
    message: Text,
}

pub async fn examine(api: &Api, target: &TargetKey, extent: Extent, sink: &Sender<Examination>) {
    if let Err(fault) = watch_members(api, target, extent, sink).await {
        let unready = Some(format!("the cause is unknown, as {}", fault.message).into());
        let _ = sink.send(Examination { missing_requests: Vec::new(), unready }).await;
    }
}

async fn watch_members(api: &Api, target: &TargetKey, extent: Extent, sink: &Sender<Examination>) -> Result<(), Fault> {
    let resource = if target.kind.name == "MachineSet" {
        Resource::new("machine.openshift.io/v1beta1", "machines")
    } else {
        Resource::new("v1", "pods")
    };
    let selection = Selection {
        namespace: Some(target.namespace.clone()),
        labels: Some(selector(api, target).await?.to_string()),
        fields: Vec::new(),
    };
    let mut watcher = Watcher::<Member>::new(api, vec![resource], selection, extent);
    let (mut members, mut whole, mut refusal) = (BTreeMap::new(), false, None);
    while let Some(seen) = watcher.next().await {
        match seen {
            Seen::Items(items) => {
                members.extend(items.into_iter().flatten().map(|member| (member.metadata.name.clone(), member)))
            }
            Seen::Gone(head) => drop(members.remove(&head.name)),
            Seen::Progress(Progress::Listing) => (members, whole) = (BTreeMap::new(), false),
            Seen::Progress(Progress::Live) => (whole, refusal) = (true, refused_creation(api, target).await),
            Seen::Progress(Progress::Failed { fault, .. }) if whole && !fault.is_denial() => {}
            Seen::Progress(Progress::Failed { fault, .. }) => return Err(fault),
        }
        if whole {
            let causes = members.values().filter_map(Member::trouble).counts();
            let commonest =
                causes.into_iter().max_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0))).map(|(cause, _)| cause.into());
            let missing_requests = members.values().flat_map(Member::missing_requests).unique().collect();
            let _ = sink.send(Examination { missing_requests, unready: commonest.or_else(|| refusal.clone()) }).await;
        }
    }
    Ok(())
}

/// The target's selector. With none, nothing is read: it would be every pod in the namespace.
async fn selector(api: &Api, target: &TargetKey) -> Result<Text, Fault> {
    let selector = match well_known(&target.kind) {
        Some(resource) => {
            let mut watcher = Watcher::<Value>::new(
                api,
                vec![resource],
                Selection::named(&target.namespace, &target.name),
                Extent::Once,
            );
            let selector =
                watcher.collect().await?.into_iter().flatten().next().unwrap_or_default()["spec"]["selector"].clone();
            let plain = target.kind.name == "ReplicationController";
            if plain {
                serde_json::from_value(selector).map(Selector::of_labels)
            } else {
                serde_json::from_value(selector)
            }
            .ok()
            .and_then(|selector| selector.text())
        }
        None => {
            let url =
                custom::discover(api, &target.kind).await?.object(Some(&target.namespace), &target.name) + "/scale";
            api.get::<Value>(&url).await?["status"]["selector"].as_str().filter(|text| !text.is_empty()).map(Text::from)
        }
    };
    selector.ok_or_else(|| Fault::new(FaultKind::NotFound, format!("{target} has no selector")))
}

/// A StatefulSet has no condition for a pod that it may not create, only an event.
async fn refused_creation(api: &Api, target: &TargetKey) -> Option<Text> {
    let fields = vec![
        ("reason", "FailedCreate".into()),
        ("involvedObject.kind", target.kind.name.clone()),
        ("involvedObject.name", target.name.clone()),
    ];
    let selection = Selection { namespace: Some(target.namespace.clone()), labels: None, fields };
    let mut watcher = (target.kind.name == "StatefulSet")
        .then(|| Watcher::<WireEvent>::new(api, vec![Resource::new("v1", "events")], selection, Extent::Once))?;
    watcher
        .collect()
        .await
        .ok()?
        .into_iter()
        .flatten()
        .map(Event::from)
        .max_by_key(|event| event.last_seen)
        .map(|event| event.message)
}

impl Member {
    /// Sidecars that are init containers count too.
    fn missing_requests(&self) -> impl Iterator<Item = (Text, Text)> {
        let sidecars = self.spec.init_containers.iter().filter(|container| container.restart_policy == "Always");
        let pairs = self.spec.containers.iter().chain(sidecars).cartesian_product(["cpu", "memory"]);
        let lacks = |resources: &Resources, name: &str| !resources.requests.contains_key(name);
        pairs
            .filter(move |(container, name)| lacks(&container.resources, name) && lacks(&self.spec.resources, name))
            .map(|(container, name)| (container.name.clone(), name.into()))
    }

    fn trouble(&self) -> Option<String> {
        let status = &self.status;
        let condition = |kind: &str| status.conditions.iter().find(|condition| condition.r#type == kind);
        if let Some(error) = &status.error_message {
            return Some(format!("machine error ({error})"));
        }
        let is_pod = !self.spec.containers.is_empty();
        if self.metadata.deletion_timestamp.is_some()
            || condition("Ready").is_some_and(|ready| ready.status == "True")
            || !is_pod && status.phase == "Running"
        {
            return None;
        }
        if let Some(unscheduled) = condition("PodScheduled").filter(|scheduled| scheduled.status == "False") {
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
