//! Finds one autoscaler by name, in a time that does not depend on the size of the cluster.

use futures::future::{join, join_all};
use itertools::Itertools;

use super::{
    api::{Api, Patience},
    follow::report,
    kinds,
    resource::Selection,
    server::Groups,
    stream::garbled,
    targets,
    watcher::{Extent, Seen},
};
use crate::{
    fleet::{Feed, Progress, Subject, Update},
    model::{Autoscaler, Fault, Key, Kind, Particulars, Text},
    source::{Name, Query, Sink},
};

pub async fn run(api: &Api, name: &Name, query: &Query, sink: &Sink) {
    sink.send(Update::Scope(query.scope.clone(), None)).await;
    for namespace in query.scope.parts().into_iter().flatten() {
        let add_ons = async {
            let groups = Groups::read(api, Patience::Brief).await.unwrap_or_default();
            let served = |kind: &Kind| kinds::versions(*kind).iter().any(|version| groups.serves(version));
            let kinds = Kind::ALL.into_iter().filter(|kind| *kind != Kind::HorizontalPodAutoscaler).filter(served);
            join_all(kinds.map(|kind| find(api, kind, &namespace, &name.name, sink))).await
        };
        let (hpa, add_ons) =
            join(find(api, Kind::HorizontalPodAutoscaler, &namespace, &name.name, sink), add_ons).await;
        let wanted = |found: &Autoscaler| name.kind.is_none_or(|kind| kind == found.key.kind());
        let found: Vec<_> = add_ons.into_iter().chain([hpa]).flatten().filter(wanted).collect();

        let mut targets: Vec<_> = found.iter().map(|found| found.target.clone()).collect();
        for partner in found.iter().filter_map(partner).collect::<Vec<_>>() {
            if let Ok(Some(partner)) = read(api, &partner).await {
                targets.push(partner.target.clone());
                sink.send(Update::Autoscalers(vec![partner])).await;
            }
        }
        for target in targets.into_iter().unique().collect::<Vec<_>>() {
            targets::follow(api, &target.kind, Selection::named(&target.namespace, &target.name), Extent::Once, sink)
                .await;
        }
    }
}

/// The other half of a ScaledObject and its HPA.
fn partner(autoscaler: &Autoscaler) -> Option<Key> {
    let key = &autoscaler.key;
    match &autoscaler.particulars {
        Particulars::ScaledObject { hpa, .. } => {
            let name = hpa.clone().unwrap_or_else(|| format!("keda-hpa-{}", key.name()).into());
            Some(Key::new(Kind::HorizontalPodAutoscaler, key.namespace().clone(), name))
        }
        _ => autoscaler.scaled_object(),
    }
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
            Some(Progress::Failed { fault, .. }) if fault.kind == crate::model::FaultKind::Forbidden => {}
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
            Seen::Items(mut items) => found = items.pop().transpose().map_err(|odd| garbled(odd.cause))?,
            Seen::Progress(Progress::Failed { fault, .. }) => return Err(fault),
            Seen::Gone(_) | Seen::Progress(_) => {}
        }
    }
    Ok(found)
}
