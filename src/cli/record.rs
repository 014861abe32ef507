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
    fleet::{Fleet, Link},
    model::{Fault, FaultKind, Time, plural},
    monitor::{Connection, Monitor},
    source::Sink,
    store::Store,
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
    let (sink, mut updates) = Sink::channel();
    let mut following = pin!(connection.follow(connection.query.clone(), sink));
    let mut stop = pin!(stop);
    let mut ticks = interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut monitor = Monitor::new(connection.query.labels.is_some());
    // This is taken when the cluster is first reached.
    let mut listed = Some(listed);
    let mut last_status = Vec::new();
    loop {
        let stopping = tokio::select! {
            () = &mut stop => true,
            _ = ticks.tick() => false,
            () = &mut following => true,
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
        match fleet.link() {
            // An outage passes, but these would not. They end the command, so that somebody notices.
            Link::Failed(fault) if alone && listed.is_some() && !is_outage(fault) => return Err(fault.clone().into()),
            Link::Live => {
                if let Some(listed) = listed.take() {
                    // Nobody is waiting once the recording is over.
                    let _ = listed.send(Search::of_fleet(&*connection.source, fleet));
                }
            }
            _ => {}
        }
        let mut status = status(fleet).unwrap_or_else(|| last_status.clone());
        if let Some(notice) = write_batch(connection, &mut monitor, now).await?
            && !status.contains(&notice)
        {
            status.push(notice);
        }
        for line in status.iter().filter(|line| !last_status.contains(*line)) {
            warn(format!("{}: {line}", connection.source.identity().context));
        }
        last_status = status;
        if stopping {
            return Ok(listed.is_none());
        }
    }
}

fn is_outage(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::Unreachable | FaultKind::NoAnswer | FaultKind::Busy)
}

/// What is being recorded and what is not, a line each. `None` while a list is on its way.
fn status(fleet: &Fleet) -> Option<Vec<String>> {
    match fleet.link() {
        Link::Failed(fault) | Link::Stale { fault, .. } => Some(vec![format!("not recording: {}", fault.message)]),
        Link::Loading => None,
        Link::Live => Some([format!("recording {}", fleet.scope())].into_iter().chain(fleet.notices()).collect()),
    }
}

/// Gives the store what has been recorded, once it is open. Returns what the store has to say, if anything.
async fn write_batch(connection: &Connection, monitor: &mut Monitor, now: Time) -> anyhow::Result<Option<String>> {
    if !connection.store_handle.is_started() {
        return Ok(None);
    }
    let batch = monitor.take_batch();
    let write = |store: &mut Store| {
        let is_same_store = store.write(batch)?;
        store.require_disk().context("cannot record")?;
        Ok((is_same_store, store.notice.clone()))
    };
    let (is_same_store, notice) = connection.store_handle.ask(write).await?;
    if !is_same_store {
        monitor.stop_recording(now);
    }
    Ok(notice.map(|notice| notice.to_string()))
}
