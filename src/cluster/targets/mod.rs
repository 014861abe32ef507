//! The counts of the things that autoscalers scale.
//!
//! The scale subresource cannot be watched and has no ready count, so the targets themselves are.

mod custom;
mod examine;
mod pod;
mod workload;

pub use examine::examine;
use workload::Workload;

use super::{
    api::Api,
    resource::{Resource, Selection},
    stream::Item,
    watcher::{Extent, Seen, Watcher},
};
use crate::{
    fleet::{Feed, Progress, Subject, Update},
    model::{Replicas, Target, TargetKey, TargetKind},
    source::Sink,
};

/// The kinds that keep their counts where [`Workload`] looks: API version, kind and resource.
const WELL_KNOWN: [[&str; 3]; 5] = [
    ["apps/v1", "Deployment", "deployments"],
    ["apps/v1", "StatefulSet", "statefulsets"],
    ["apps/v1", "ReplicaSet", "replicasets"],
    ["v1", "ReplicationController", "replicationcontrollers"],
    ["machine.openshift.io/v1beta1", "MachineSet", "machinesets"],
];

/// Where one kind's news goes.
struct Reporter<'a> {
    kind: &'a TargetKind,
    feed: Feed,
    sink: &'a Sink,
}

pub async fn follow(api: &Api, kind: &TargetKind, selection: Selection, extent: Extent, sink: &Sink) {
    let feed = Feed { subject: Subject::Targets(kind.clone()), namespace: selection.namespace.clone() };
    let reporter = Reporter { kind, feed, sink };
    let Some(resource) = well_known(kind) else { return custom::follow(api, &reporter, selection, extent).await };
    let mut watcher = Watcher::new(api, vec![resource], selection, extent);
    while let Some(seen) = watcher.next().await {
        reporter.report(seen, |workload: Workload| (Some(workload.counts()), workload)).await;
    }
}

/// Sends one more target of a kind that has been listed already, if it exists and can be read.
pub async fn add(api: &Api, key: &TargetKey, sink: &Sink) {
    let Some(resource) = well_known(&key.kind) else { return };
    let selection = Selection::named(&key.namespace, &key.name);
    let Ok(items) = Watcher::new(api, vec![resource], selection, Extent::Once).collect().await else { return };
    let feed = Feed { subject: Subject::Targets(key.kind.clone()), namespace: Some(key.namespace.clone()) };
    let reporter = Reporter { kind: &key.kind, feed, sink };
    reporter.report(Seen::Items(items), |workload: Workload| (Some(workload.counts()), workload)).await;
}

fn well_known(kind: &TargetKind) -> Option<Resource> {
    let known = WELL_KNOWN.iter().find(|[api_version, name, _]| TargetKind::new(api_version, name) == *kind);
    known.map(|[api_version, _, plural]| Resource::new(api_version, plural))
}

impl Reporter<'_> {
    async fn report<W>(&self, seen: Seen<W>, read: impl Fn(W) -> (Option<Replicas>, Workload)) {
        let key = |namespace, name| TargetKey { kind: self.kind.clone(), namespace, name };
        let target = |item: Item<W>| match item.map(&read) {
            Ok((counts, wire)) => Target {
                workload: wire.facts(counts).into(),
                counts,
                key: key(wire.metadata.namespace, wire.metadata.name),
            },
            Err(undecodable) => Target {
                key: key(undecodable.head.namespace, undecodable.head.name),
                counts: None,
                workload: Default::default(),
            },
        };
        let update = match seen {
            Seen::Items(items) => Update::Targets(items.into_iter().map(target).collect()),
            Seen::Gone(head) => Update::TargetGone(key(head.namespace, head.name)),
            Seen::Progress(progress) => return self.progress(progress).await,
        };
        self.sink.send(update).await;
    }

    async fn progress(&self, progress: Progress) {
        self.sink.send(Update::Feed(self.feed.clone(), progress)).await;
    }
}
