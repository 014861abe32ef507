//! Decides which lists and watches a query needs, and runs them side by side.
//!
//! The HPAs are asked for at once, without discovery. Every other kind is read only once something
//! shows that it is there: a target's kind by an autoscaler naming it, an add-on by the probe.

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use chrono::{TimeDelta, Utc};
use itertools::Itertools;
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{
    Cluster,
    api::Timeout,
    kinds, related,
    resource::Selection,
    server::{self, Groups},
    targets,
    watcher::{Extent, Seen},
};
use crate::{
    fleet::{Feed, Progress, Subject, Update},
    model::{Autoscaler, Fault, FaultKind, Key, Kind, RelatedKind, Scope, Text, Time},
    source::{Query, Sink},
};

/// The time between probes, and the time each may take: silence shows within twice this.
const PROBE: Duration = Duration::from_secs(5);
/// A pause between probes this long means that the machine slept, and its connections may be dead.
const SLEPT: TimeDelta = TimeDelta::seconds(15);

/// Behind a load balancer, a server can be upgraded without a single request failing.
const VERSION_KEEPS: TimeDelta = TimeDelta::minutes(5);

struct Follower {
    cluster: Cluster,
    query: Query,
    sink: Sink,
    running: Mutex<HashSet<Feed>>,
    start: mpsc::UnboundedSender<Feed>,
    /// A connection has broken, so the server may have come back upgraded.
    may_be_upgraded: AtomicBool,
}

/// The query's scope is forbidden, and it has a fallback.
struct FallBack(Scope);

pub async fn run(cluster: &Cluster, mut query: Query, sink: Sink) {
    let mut notice = None;
    while let Err(FallBack(scope)) = run_in_scope(cluster, query.clone(), notice, sink.clone()).await {
        notice = Some(format!("Showing {scope}: you may not list autoscalers in {}.", query.scope).into());
        query = Query { scope, fallback: None, ..query };
    }
}

async fn run_in_scope(cluster: &Cluster, query: Query, notice: Option<Text>, sink: Sink) -> Result<(), FallBack> {
    sink.send(Update::Scope(query.scope.clone(), notice)).await;
    let (start, mut wanted) = mpsc::unbounded_channel();

    let follower = Arc::new(Follower {
        cluster: cluster.clone(),
        query,
        sink,
        running: Mutex::default(),
        start,
        may_be_upgraded: false.into(),
    });
    follower.want_in_scope(Subject::Autoscalers(Kind::HorizontalPodAutoscaler)).await;
    follower.want(Feed::SERVER).await;

    let mut tasks = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            Some(feed) = wanted.recv() => drop(tasks.spawn(follower.clone().run(feed))),
            ended = tasks.join_next() => match ended {
                None => return Ok(()),
                Some(Ok(Ok(()))) => {}
                Some(Ok(Err(fall_back))) => {
                    tasks.shutdown().await;
                    return Err(fall_back);
                }
                // A feed that died must not leave its rows on screen as if they were live.
                Some(Err(error)) => std::panic::resume_unwind(error.into_panic()),
            },
        }
    }
}

impl Follower {
    fn running(&self) -> MutexGuard<'_, HashSet<Feed>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn want(&self, feed: Feed) {
        if self.running().insert(feed.clone()) {
            self.sink.send(Update::Feed(feed.clone(), Progress::Listing)).await;
            let _ = self.start.send(feed);
        }
    }

    async fn want_in_scope(&self, subject: Subject) {
        for namespace in self.query.scope.parts() {
            self.want(Feed { subject: subject.clone(), namespace }).await;
        }
    }

    async fn run(self: Arc<Self>, feed: Feed) -> Result<(), FallBack> {
        let extent = self.cluster.extent(self.query.live);
        let selection = Selection { namespace: feed.namespace.clone(), ..Selection::default() };
        match &feed.subject {
            Subject::Server => self.probe().await,
            Subject::Targets(kind) => targets::follow(&self.cluster.api, kind, selection, extent, &self.sink).await,
            Subject::Related(kind) => related::follow(&self.cluster.api, *kind, selection, extent, &self.sink).await,
            Subject::Autoscalers(kind) => {
                let selection = Selection { labels: self.query.labels.clone(), ..selection };
                self.autoscalers(*kind, &feed, selection, extent).await?;
            }
        }
        Ok(())
    }

    async fn autoscalers(&self, kind: Kind, feed: &Feed, selection: Selection, extent: Extent) -> Result<(), FallBack> {
        let mut watcher = kinds::watch(&self.cluster.api, kind, selection, extent);
        let mut fallback = self.query.fallback.clone().filter(|_| !feed.is_add_on());
        while let Some((seen, version)) = watcher.next().await {
            match &seen {
                Seen::Items(items) => {
                    if kind == Kind::MachineAutoscaler {
                        self.want(Feed { subject: Subject::Related(RelatedKind::ClusterAutoscalers), namespace: None })
                            .await;
                    }
                    if items.iter().flatten().any(related::needs_keda_events) {
                        let namespace = feed.namespace.clone();
                        self.want(Feed { subject: Subject::Related(RelatedKind::KedaEvents), namespace }).await;
                    }
                    let kinds: Vec<_> =
                        items.iter().flatten().map(|autoscaler| &autoscaler.target.kind).dedup().collect();
                    for kind in kinds {
                        self.want(Feed { subject: Subject::Targets(kind.clone()), namespace: feed.namespace.clone() })
                            .await;
                    }
                }
                // Events are read from etcd, so they wait until the rows are on screen.
                Seen::Progress(Progress::Live) if !feed.is_add_on() => {
                    self.want(Feed {
                        subject: Subject::Related(RelatedKind::Rescales),
                        namespace: feed.namespace.clone(),
                    })
                    .await;
                }
                Seen::Progress(Progress::Listing) if !feed.is_add_on() => {
                    fallback = None;
                    self.sink.send(Update::HpaVersion(version)).await;
                }
                Seen::Progress(Progress::Failed { fault, .. }) => match (fault.kind, &fallback) {
                    (FaultKind::Forbidden, Some(scope)) => return Err(FallBack(scope.clone())),
                    // Its CRD is gone. The probe starts this feed again if it comes back.
                    (FaultKind::NotFound, _) if feed.is_add_on() => {
                        report(feed, kind, seen, &self.sink).await;
                        self.running().remove(feed);
                        break;
                    }
                    _ => self.may_be_upgraded.store(true, Relaxed),
                },
                Seen::Gone(_) | Seen::Progress(_) => {}
            }
            report(feed, kind, seen, &self.sink).await;
        }
        Ok(())
    }

    /// Asks for the API groups again and again: one small request that shows both that the server
    /// is there and which add-ons it has. A watch cannot tell a quiet cluster from a dead network.
    async fn probe(&self) {
        let (mut last_answer, mut healthy, mut identified): (_, _, Option<Time>) = (Utc::now(), false, None);
        let mut deadline = Timeout::Short;
        let mut was_down = false;
        loop {
            // A login that hangs is as silent as a dead network, but the first may wait for the user.
            let limit = if matches!(deadline, Timeout::Short) { Duration::MAX } else { PROBE + Duration::from_secs(1) };
            let read = timeout(limit, Groups::read(&self.cluster.api, deadline)).await;
            let answer = match read.unwrap_or_else(|_| Err(Fault::new(FaultKind::Login, "waiting for a login"))) {
                _ if healthy && Utc::now() - last_answer > SLEPT => {
                    Err(Fault::new(FaultKind::NoAnswer, "scaletop was not running"))
                }
                Err(fault) if fault.kind == FaultKind::Forbidden => Ok(Groups::default()),
                answer => answer,
            };
            match answer {
                Ok(groups) => {
                    last_answer = Utc::now();
                    if std::mem::take(&mut was_down) {
                        self.cluster.reconnect.send_replace(());
                    }
                    let kinds =
                        Kind::ALL.into_iter().filter(|kind| groups.serves_kind(*kind)).map(Subject::Autoscalers);
                    for subject in
                        kinds.chain(groups.serves(related::VPA_VERSION).then_some(Subject::Related(RelatedKind::Vpas)))
                    {
                        self.want_in_scope(subject).await;
                    }
                    if !std::mem::replace(&mut healthy, true) {
                        self.sink.send(Update::Feed(Feed::SERVER, Progress::Live)).await;
                    }
                    identified.take_if(|time| {
                        self.may_be_upgraded.swap(false, Relaxed) || last_answer - *time > VERSION_KEEPS
                    });
                    if identified.is_none()
                        && let Ok(server) = server::identify(&self.cluster, &groups).await
                    {
                        identified = Some(last_answer);
                        self.sink.send(Update::Server(server)).await;
                    }
                }
                Err(fault) => {
                    (healthy, identified, was_down) = (false, None, true);
                    let silent = fault.kind == FaultKind::NoAnswer;
                    self.sink.send(Update::Feed(Feed::SERVER, Progress::Failed { fault, since: last_answer })).await;
                    if silent {
                        self.cluster.reconnect.send_replace(());
                    }
                }
            }
            if !self.query.live {
                return;
            }
            deadline = Timeout::Exactly(PROBE);
            sleep(if healthy { PROBE } else { PROBE.mul_f64(0.2 + fastrand::f64() / 5.0) }).await;
        }
    }
}

/// Passes on what a watcher of autoscalers has seen.
pub async fn report(feed: &Feed, kind: Kind, seen: Seen<Autoscaler>, sink: &Sink) {
    match seen {
        Seen::Items(items) => {
            let (autoscalers, undecodable): (Vec<_>, Vec<_>) = items.into_iter().partition_result();
            sink.send(Update::Autoscalers(autoscalers)).await;
            for undecodable in undecodable {
                sink.send(Update::Unreadable(
                    Key::new(kind, undecodable.head.namespace, undecodable.head.name),
                    undecodable.cause,
                ))
                .await;
            }
        }
        Seen::Gone(head) => sink.send(Update::AutoscalerGone(Key::new(kind, head.namespace, head.name))).await,
        Seen::Progress(progress) => sink.send(Update::Feed(feed.clone(), progress)).await,
    }
}
