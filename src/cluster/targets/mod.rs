//! The counts of the things that autoscalers scale.
//!
//! The scale subresource cannot be watched and has no ready count, so the targets themselves are.

mod custom;

use serde::Deserialize;

use super::{
    api::Api,
    resource::{Resource, Selection},
    stream::Head,
    watcher::{Extent, Seen, Watcher},
};
use crate::{
    fleet::{Feed, Progress, Subject, Update},
    model::{Replicas, TargetKey, TargetKind},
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

/// A workload, or any target's `Scale`. Go leaves out a count of zero.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Workload {
    metadata: Head,
    spec: Counts,
    status: Counts,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    replicas: Option<u32>,
    ready_replicas: Option<u32>,
}

/// Where one kind's news goes.
struct Reporter<'a> {
    kind: &'a TargetKind,
    feed: Feed,
    sink: &'a Sink,
}

pub async fn follow(api: &Api, kind: &TargetKind, selection: Selection, extent: Extent, sink: &Sink) {
    let feed = Feed { subject: Subject::Targets(kind.clone()), namespace: selection.namespace.clone() };
    let reporter = Reporter { kind, feed, sink };
    let Some([api_version, _, plural]) =
        WELL_KNOWN.iter().find(|[api_version, name, _]| TargetKind::new(api_version, name) == *kind)
    else {
        return custom::follow(api, &reporter, selection, extent).await;
    };
    let mut watcher = Watcher::<Workload>::new(api, vec![Resource::new(api_version, plural)], selection, extent);
    while let Some(seen) = watcher.next().await {
        reporter.report(seen, Workload::into_counts).await;
    }
}

impl Workload {
    fn into_counts(self) -> (Head, Option<Replicas>) {
        let Self { metadata, spec, status } = self;
        let (existing, ready) = (status.replicas.unwrap_or(0), status.ready_replicas.unwrap_or(0));
        (metadata, Some(Replicas { requested: spec.replicas.unwrap_or(1), existing, ready: Some(ready) }))
    }
}

impl Reporter<'_> {
    async fn report<W>(&self, seen: Seen<W>, counts: impl Fn(W) -> (Head, Option<Replicas>)) {
        let key = |head: Head| TargetKey { kind: self.kind.clone(), namespace: head.namespace, name: head.name };
        let update = match seen {
            Seen::Items(items) => {
                let items = items.into_iter().map(|item| item.map_or_else(|odd| (odd.head, None), &counts));
                Update::Targets(items.map(|(head, counts)| (key(head), counts)).collect())
            }
            Seen::Gone(head) => Update::TargetGone(key(head)),
            Seen::Progress(progress) => return self.progress(progress).await,
        };
        self.sink.send(update).await;
    }

    async fn progress(&self, progress: Progress) {
        self.sink.send(Update::Feed(self.feed.clone(), progress)).await;
    }
}
