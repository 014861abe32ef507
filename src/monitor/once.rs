//! Reads a cluster once, for a command that does not watch it.

use chrono::Utc;
use futures::{StreamExt, stream};

use super::{
    Monitor,
    pods::{self, EXAMINATIONS_AT_ONCE, examine},
};
use crate::{
    fleet::{Fleet, Update},
    model::Time,
    source::{Query, Sink, Source},
    store::Batch,
};

/// What the query matches now, with the pods that its findings need.
pub async fn snapshot(source: &dyn Source, query: Query) -> Fleet {
    let is_named = query.name.is_some();
    let mut fleet = Fleet::default();
    read_once(source, query, |time, update| {
        fleet.apply(update, time);
    })
    .await;

    let examined = |target| async move { (examine(source, &target).await, target) };
    let targets = pods::for_snapshot(&fleet, is_named);
    let mut examinations = stream::iter(targets).map(examined).buffer_unordered(EXAMINATIONS_AT_ONCE);
    while let Some((examination, target)) = examinations.next().await {
        fleet.apply(Update::Examined(target, examination), Utc::now());
    }
    fleet
}

/// What a recording of the query's first updates would give the store.
pub async fn record_once(source: &dyn Source, query: Query) -> Batch {
    let mut monitor = Monitor::new(query.labels.is_some());
    read_once(source, query, |time, update| {
        monitor.apply(update, time, |_| {});
    })
    .await;
    monitor.take_batch()
}

/// Runs a query to its end, and hands over each update.
async fn read_once(source: &dyn Source, query: Query, mut on_update: impl FnMut(Time, Update)) {
    let (sink, mut receiver) = Sink::channel();
    let collect = async {
        while let Some(updates) = receiver.recv().await {
            for (time, update) in updates {
                on_update(time, update);
            }
        }
    };
    tokio::join!(source.follow(Query { live: false, ..query }, sink), collect);
}
