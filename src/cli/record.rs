//! `scaletop record`: history with no screen, for a service or a pod.

use std::{pin::pin, time::Duration};

use anyhow::{Context, ensure};
use chrono::Utc;
use futures::{FutureExt, future::try_join_all};
use tokio::{
    sync::oneshot,
    time::{MissedTickBehavior, interval},
};

use super::{
    connect::{Connector, Recording},
    errors::warn,
    namespaces::{self, Search},
    signals,
};
use crate::{
    fleet::Link,
    model::{FaultKind, plural},
    monitor::{Connection, Monitor},
    source::Sink,
};

const TICK: Duration = Duration::from_secs(1);

pub async fn run(connector: &Connector) -> anyhow::Result<()> {
    let connections = connector.connect_all(&connector.chosen()?, Recording::Service)?;
    let stop = signals::stop(connector.console.clone())?.shared();
    let (listed, first_lists): (Vec<_>, Vec<_>) = connections.iter().map(|_| oneshot::channel()).unzip();
    let alone = connections.len() == 1;
    let recordings =
        connections.iter().zip(listed).map(|(connection, listed)| record(connection, alone, listed, stop.clone()));
    let namespaces_exist = async {
        let searches = try_join_all(first_lists).await.unwrap_or_default();
        namespaces::require(&searches).await
    };
    let outcomes = tokio::select! {
        outcomes = try_join_all(recordings) => outcomes?,
        Err(missing) = namespaces_exist => return Err(missing),
    };
    let unreached = outcomes.iter().filter(|reached| !**reached).count();
    ensure!(unreached == 0, "{} could never be asked", plural(unreached, "cluster"));
    Ok(())
}

/// Records one cluster until `stop`. Returns whether it was ever reached.
///
/// `listed` is told what the first list found.
async fn record<'a>(
    connection: &'a Connection,
    alone: bool,
    listed: oneshot::Sender<Search<'a>>,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<bool> {
    let Connection { source, store_handle, query, .. } = connection;
    let (sink, mut updates) = Sink::channel();
    let mut following = pin!(connection.follow(query.clone(), sink));
    let mut monitor = Monitor::new(query.labels.is_some());
    let (mut stop, mut ticks, mut said, mut reached) = (pin!(stop), interval(TICK), Vec::new(), false);
    let mut listed = Some(listed);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let stopping = tokio::select! {
            () = &mut stop => true,
            _ = ticks.tick() => false,
            _ = &mut following => true,
            Some(updates) = updates.recv() => {
                for (time, update) in updates {
                    monitor.apply(update, time, |_| {});
                }
                continue;
            }
        };
        let now = Utc::now();
        monitor.tick(now, |_| {});
        if stopping {
            monitor.stop_recording(now);
        }
        let fleet = monitor.fleet();

        let mut news: Vec<_> = match fleet.link() {
            // An outage passes, but these would not. They end the command, so that somebody notices.
            Link::Failed(fault)
                if alone
                    && !reached
                    && !matches!(fault.kind, FaultKind::Unreachable | FaultKind::NoAnswer | FaultKind::Busy) =>
            {
                return Err(fault.clone().into());
            }
            Link::Failed(fault) | Link::Stale { fault, .. } => vec![format!("not recording: {}", fault.message)],
            Link::Loading => said.clone(),
            Link::Live => [format!("recording {}", fleet.scope())].into_iter().chain(fleet.notices()).collect(),
        };
        reached |= fleet.link() == Link::Live;
        if reached && let Some(listed) = listed.take() {
            // Nobody is waiting once the recording is over.
            let _ = listed.send(Search::of_fleet(&**source, fleet));
        }
        if store_handle.is_started() {
            let batch = monitor.take_batch();
            let (same_store, on_disk, notice) =
                store_handle.ask(|store| Ok((store.write(batch)?, store.require_disk(), store.notice.clone()))).await?;
            on_disk.context("cannot record")?;
            if !same_store {
                monitor.stop_recording(now);
            }
            news.extend(notice.map(|notice| notice.to_string()).filter(|notice| !news.contains(notice)));
        }
        news.iter()
            .filter(|line| !said.contains(*line))
            .for_each(|line| warn(format!("{}: {line}", source.identity().context)));
        said = news;
        if stopping {
            return Ok(reached);
        }
    }
}
