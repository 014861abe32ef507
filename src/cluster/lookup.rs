//! Finds one autoscaler by name, in a time that does not depend on the size of the cluster.

use std::sync::Arc;

use futures::{
    FutureExt,
    future::{OptionFuture, join, join_all},
};

use super::{
    Cluster,
    api::{Api, Timeout},
    follow::report,
    kinds, related,
    resource::Selection,
    server::{Groups, identify},
    stream::garbled,
    targets,
    watcher::{Extent, Seen},
};
use crate::{
    fleet::{Feed, Progress, Subject, Update},
    model::{Autoscaler, Condition, Fault, FaultKind, Key, Kind, RelatedKind, Text},
    source::{Name, Query, Sink},
};

pub async fn run(cluster: &Cluster, name: &Name, query: &Query, sink: &Sink) {
    let api = &cluster.api;
    sink.send(Update::Scope(query.scope.clone(), None)).await;
    let Some(namespace) = query.scope.parts().into_iter().flatten().next() else { return };
    let groups = Groups::read(api, Timeout::Short).map(|groups| Arc::new(groups.unwrap_or_default())).shared();
    let of_kind = async |kind| {
        let served = kind == Kind::HorizontalPodAutoscaler || groups.clone().await.serves_kind(kind);
        let found = if served { find(api, kind, &namespace, &name.name, sink).await } else { None };
        if let Some(found) = found.filter(|_| name.kind.is_none_or(|wanted| wanted == kind)) {
            surroundings(api, found, sink).await;
        }
    };
    let server = async {
        let groups = groups.clone().await;
        let selection = Selection { namespace: Some(namespace.clone()), ..Selection::default() };
        let vpas = OptionFuture::from(
            groups
                .serves(related::VPA_VERSION)
                .then(|| related::follow(api, RelatedKind::Vpas, selection, Extent::Once, sink)),
        );
        if let (Ok(server), _) = join(identify(cluster, &groups), vpas).await {
            sink.send(Update::Server(server)).await;
        }
    };
    join(join_all(Kind::ALL.map(&of_kind)), server).await;
}

/// Sends what else the row is judged by.
async fn surroundings(api: &Api, found: Autoscaler, sink: &Sink) {
    let partner = OptionFuture::from(found.partner().map(|key| async move { read(api, &key).await })).await;
    let partner = partner.and_then(Result::ok).flatten();
    let halves = || partner.iter().chain([&found]);
    let mut wanted = Vec::new();
    for half in halves() {
        let fields = vec![("involvedObject.name", half.key.name().clone())];
        let its_events = Selection { namespace: Some(half.key.namespace().clone()), labels: None, fields };
        match half.key.kind() {
            Kind::HorizontalPodAutoscaler => wanted.push((RelatedKind::Rescales, its_events)),
            Kind::ScaledObject if related::needs_keda_events(half) => {
                wanted.push((RelatedKind::KedaEvents, its_events))
            }
            Kind::ScaledObject => {}
            Kind::MachineAutoscaler => wanted.push((RelatedKind::ClusterAutoscalers, Selection::default())),
        }
    }
    let related = wanted.into_iter().map(|(kind, selection)| related::follow(api, kind, selection, Extent::Once, sink));

    let is_off = halves().any(|half| half.status.reason(Condition::ACTIVE) == "ScalingDisabled");
    let target = &found.target;
    let targets = async {
        targets::follow(api, &target.kind, Selection::named(&target.namespace, &target.name), Extent::Once, sink).await;
        // A target at zero may be one that Flagger has parked, which only its copy shows.
        if is_off {
            targets::add(api, &target.primary(), sink).await;
        }
    };
    sink.send(Update::Autoscalers(partner.iter().cloned().collect())).await;
    join(targets, join_all(related)).await;
}

/// Sends the namespace's first page of this kind, and the named one if the page does not reach it.
///
/// The neighbours show whether its target is shared. Past one page that is left to the
/// controller's own `AmbiguousSelector` condition.
async fn find(api: &Api, kind: Kind, namespace: &Text, name: &Text, sink: &Sink) -> Option<Autoscaler> {
    let feed = Feed { subject: Subject::Autoscalers(kind), namespace: Some(namespace.clone()) };
    let neighbours = Selection { namespace: Some(namespace.clone()), ..Selection::default() };
    sink.send(Update::Feed(feed.clone(), Progress::Listing)).await;
    let (mut found, mut outcome) = (None, None);
    for selection in [neighbours, Selection::named(namespace, name)] {
        let mut watcher = kinds::watch(api, kind, selection, Extent::FirstPage);
        while let Some((seen, _)) = watcher.next().await {
            match seen {
                Seen::Progress(Progress::Listing) => outcome = None,
                Seen::Progress(progress) => outcome = Some(progress),
                seen => {
                    if let Seen::Items(items) = &seen {
                        found = found.or_else(|| items.iter().flatten().find(|item| item.key.name() == name).cloned());
                    }
                    report(&feed, kind, seen, sink).await;
                }
            }
        }
        match &outcome {
            // A role may grant one name and not its neighbours.
            Some(Progress::Failed { fault, .. }) if fault.kind == FaultKind::Forbidden => {}
            None if found.is_none() => {}
            _ => break,
        }
    }
    sink.send(Update::Feed(feed, outcome.unwrap_or(Progress::Live))).await;
    found
}

/// Reads through a list of one. That needs only the rights that the dashboard needs, and its 404
/// means "no such version", never "no such object".
pub async fn read(api: &Api, key: &Key) -> Result<Option<Autoscaler>, Fault> {
    let mut watcher = kinds::watch(api, key.kind(), Selection::named(key.namespace(), key.name()), Extent::Once);
    let mut found = None;
    while let Some((seen, _)) = watcher.next().await {
        match seen {
            Seen::Items(mut items) => {
                found = items.pop().transpose().map_err(|undecodable| garbled(undecodable.cause))?
            }
            Seen::Progress(Progress::Failed { fault, .. }) => return Err(fault),
            Seen::Gone(_) | Seen::Progress(_) => {}
        }
    }
    Ok(found)
}
