//! Objects that bear on autoscalers: events, VPAs and OpenShift's ClusterAutoscaler.

use chrono::{TimeDelta, Utc};
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    api::Api,
    event::WireEvent,
    kinds::Reference,
    resource::{Resource, Selection},
    stream::Head,
    watcher::{Extent, Seen, Watcher},
};
use crate::{
    fleet::{Feed, Subject, Update},
    model::{Autoscaler, Kind, Related, RelatedKind, RelatedName, Text, Vpa},
    source::Sink,
};

pub const VPA_VERSION: &str = "autoscaling.k8s.io/v1";

pub async fn follow(api: &Api, kind: RelatedKind, mut selection: Selection, extent: Extent, sink: &Sink) {
    match kind {
        RelatedKind::Rescales => {
            selection.fields.extend([
                ("reason", "SuccessfulRescale".into()),
                ("involvedObject.kind", Kind::HorizontalPodAutoscaler.name().into()),
            ]);
            let read = |event: WireEvent| (event.metadata.clone(), event.into_rescale().map(Related::Rescale));
            relay(api, kind, Resource::new("v1", "events"), selection, extent, sink, read).await;
        }
        RelatedKind::KedaEvents => {
            selection.fields.push(("involvedObject.kind", Kind::ScaledObject.name().into()));
            let read = |event: WireEvent| (event.metadata.clone(), event.into_keda_clue());
            relay(api, kind, Resource::new("v1", "events"), selection, extent, sink, read).await;
        }
        RelatedKind::Vpas => {
            let resource = Resource::new(VPA_VERSION, "verticalpodautoscalers");
            relay(api, kind, resource, selection, extent, sink, WireVpa::read).await;
        }
        RelatedKind::ClusterAutoscalers => {
            let resource = Resource::new("autoscaling.openshift.io/v1", "clusterautoscalers");
            relay(api, kind, resource, selection, extent, sink, WireClusterAutoscaler::read).await;
        }
    }
}

/// KEDA's events give a failing trigger's error, and tell a return to zero from flapping.
pub fn needs_keda_events(autoscaler: &Autoscaler) -> bool {
    const EVENTS_LAST: TimeDelta = TimeDelta::hours(1);
    let Some(keda) = autoscaler.keda() else { return false };
    let may_rest = autoscaler.bounds().min == 0 || keda.idle == Some(0);
    let was_active = keda.last_active.is_some_and(|time| Utc::now() - time < EVENTS_LAST);
    autoscaler.has_failing_trigger() || (may_rest && was_active)
}

async fn relay<W: DeserializeOwned>(
    api: &Api,
    kind: RelatedKind,
    resource: Resource,
    selection: Selection,
    extent: Extent,
    sink: &Sink,
    read: impl Fn(W) -> (Head, Option<Related>),
) {
    let feed = Feed { subject: Subject::Related(kind), namespace: selection.namespace.clone() };
    let named = |(head, clue): (Head, _)| (RelatedName { kind, namespace: head.namespace, name: head.name }, clue);
    let mut watcher = Watcher::new(api, vec![resource], selection, extent);
    while let Some(seen) = watcher.next().await {
        let update = match seen {
            Seen::Items(items) => Update::Related(
                items
                    .into_iter()
                    .map(|item| item.map_or_else(|undecodable| (undecodable.head, None), &read))
                    .map(named)
                    .collect(),
            ),
            Seen::Gone(head) => Update::Related(vec![named((head, None))]),
            Seen::Progress(progress) => Update::Feed(feed.clone(), progress),
        };
        sink.send(update).await;
    }
}

#[derive(Deserialize)]
struct WireClusterAutoscaler {
    metadata: Head,
    spec: Option<ClusterAutoscalerSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClusterAutoscalerSpec {
    enforce_node_group_min_size: Text,
}

impl WireClusterAutoscaler {
    fn read(Self { metadata, spec }: Self) -> (Head, Option<Related>) {
        let enforces_min = spec.is_some_and(|spec| spec.enforce_node_group_min_size == "Enabled");
        // The operator acts on one name only.
        let clue = (metadata.name == "default").then_some(Related::ClusterAutoscaler { enforces_min });
        (metadata, clue)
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

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerPolicy {
    container_name: Text,
    mode: Text,
    controlled_resources: Option<Vec<Text>>,
}

impl WireVpa {
    fn read(Self { metadata, spec }: Self) -> (Head, Option<Related>) {
        let policy = |policy: ContainerPolicy| {
            let resources = policy.controlled_resources.unwrap_or_else(|| vec!["cpu".into(), "memory".into()]);
            (policy.container_name, if policy.mode == "Off" { Vec::new() } else { resources })
        };
        let vpa = Vpa {
            name: metadata.name.clone(),
            target: spec.target_ref.into_target(&metadata.namespace, ["", ""]),
            policies: spec.resource_policy.container_policies.into_iter().map(policy).collect(),
        };
        (metadata, (spec.update_policy.update_mode != "Off").then_some(Related::Vpa(vpa)))
    }
}
