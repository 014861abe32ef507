//! Carries out the app's requests.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use chrono::Utc;
use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, ready},
    stream::{self, BoxStream, FuturesUnordered},
};
use tokio::{
    sync::{Semaphore, mpsc},
    time::{Instant, sleep, sleep_until},
};
use tokio_stream::{StreamMap, wrappers::ReceiverStream};

use super::{
    charts::Want,
    messages::{EditReply, EditRequest, News, Request},
};
use crate::{
    edit::{Patcher, Stop},
    fleet::Update,
    history::{Series, prometheus::Prometheus, read_series},
    model::{Examination, Key, TargetKey, Text},
    source::{EXAMINATIONS_AT_ONCE, Query, Sink, examine},
    store::Store,
};

/// A row that is selected for less than this is only being passed over, and nothing is asked for it.
const PASSING_OVER: Duration = Duration::from_millis(150);

/// Clusters that all start at once all finish late. So until there are rows on screen, each starts
/// this long after the one before, whatever has become of that.
const HEAD_START: Duration = Duration::from_millis(8);

/// One cluster, and all that goes with it.
pub struct Connection {
    pub patcher: Patcher,
    pub query: Query,
    pub prometheus: Option<Prometheus>,
}

/// A job of which each site has one at most. A new one ends the old, and drops what it had not said.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Follow,
    Inspect,
    Pods,
    Journal,
    Remote,
}

pub struct Jobs {
    connections: Vec<Arc<Connection>>,
    lasting: StreamMap<(usize, Slot), BoxStream<'static, News>>,
    single: FuturesUnordered<BoxFuture<'static, (usize, News)>>,
    examinations: Arc<Semaphore>,
    /// The sites that have yet to be asked for anything, and when the next one will be.
    waiting: VecDeque<usize>,
    next_start: Instant,
    pub stop_edits: Stop,
}

impl Jobs {
    pub fn start(connections: Vec<Connection>) -> Self {
        let mut jobs = Self {
            waiting: (0..connections.len()).collect(),
            next_start: Instant::now(),
            stop_edits: Stop::default(),
            connections: connections.into_iter().map(Arc::new).collect(),
            lasting: StreamMap::new(),
            single: FuturesUnordered::new(),
            examinations: Semaphore::new(EXAMINATIONS_AT_ONCE).into(),
        };
        jobs.start_sites(1);
        jobs
    }

    /// Starts this many of the sites that are waiting for their turn.
    pub fn start_sites(&mut self, count: usize) {
        for site in self.waiting.iter().copied().take(count).collect::<Vec<_>>() {
            self.follow(site, self.connections[site].query.clone());
            self.next_start = Instant::now() + HEAD_START;
        }
    }

    pub async fn next(&mut self) -> (usize, News) {
        loop {
            tokio::select! {
                biased;
                Some(answer) = self.single.next() => return answer,
                Some(((site, _), news)) = self.lasting.next() => return (site, news),
                () = sleep_until(self.next_start), if !self.waiting.is_empty() => self.start_sites(1),
                else => std::future::pending().await,
            }
        }
    }

    /// Waits for the store to have done all that it has been given.
    pub async fn settle(&self) {
        for connection in self.connections.iter().filter(|connection| connection.patcher.store_handle.is_started()) {
            let _ = connection.patcher.store_handle.ask(|_| Ok(())).await;
        }
    }

    fn follow(&mut self, site: usize, query: Query) {
        self.waiting.retain(|waiting| *waiting != site);
        let ((sink, updates), connection) = (Sink::channel(), self.connections[site].clone());
        let job = async move {
            let Patcher { source, store_handle, .. } = &connection.patcher;
            tokio::join!(source.follow(query, sink), store_handle.start(&**source, true));
        };
        self.subscribe(site, Slot::Follow, job, updates, News::Updates);
    }

    fn subscribe<T: Send + 'static>(
        &mut self,
        site: usize,
        slot: Slot,
        job: impl Future<Output = ()> + Send + 'static,
        items: mpsc::Receiver<T>,
        news: impl FnMut(T) -> News + Send + 'static,
    ) {
        let silent = job.into_stream().filter_map(|()| ready(None));
        self.lasting.insert((site, slot), stream::select(ReceiverStream::new(items).map(news), silent).boxed());
    }

    fn once(&mut self, site: usize, job: impl Future<Output = News> + Send + 'static) {
        self.single.push(job.map(move |news| (site, news)).boxed());
    }

    pub fn serve(&mut self, site: usize, request: Request) {
        let connection = self.connections[site].clone();
        let source = connection.patcher.source.clone();
        match request {
            Request::Follow(scope) => self.follow(site, Query { scope, fallback: None, ..connection.query.clone() }),
            Request::Inspect(None) => drop(self.lasting.remove(&(site, Slot::Inspect))),
            Request::Inspect(Some((key, worker))) => {
                let (sink, items) = mpsc::channel(8);
                self.subscribe(
                    site,
                    Slot::Inspect,
                    async move { source.inspect(&key, worker.as_ref(), sink).await },
                    items,
                    News::Inspected,
                );
            }
            Request::Examine(target) => {
                let turns = self.examinations.clone();
                self.once(site, async move {
                    let _turn = turns.acquire().await;
                    examined(&target, examine(&*source, &target).await)
                });
            }
            Request::WatchPods(None) => drop(self.lasting.remove(&(site, Slot::Pods))),
            Request::WatchPods(Some(target)) => {
                let ((sink, items), watched) = (mpsc::channel(8), target.clone());
                let job = sleep(PASSING_OVER).then(async move |()| source.examine(&watched, true, sink).await);
                self.subscribe(site, Slot::Pods, job, items, move |examination| examined(&target, examination));
            }
            Request::ApiUsage => self.once(site, async move { News::ApiUsage(source.api_usage().await) }),
            // Without the right to list them, the picker still takes a typed name.
            Request::Namespaces => {
                self.once(site, async move { News::Namespaces(source.namespaces().await.unwrap_or_default()) })
            }
            Request::HasNamespace(name) => self.once(site, async move {
                let answer = source.has_namespace(&name).await;
                News::HasNamespace(name, answer)
            }),
            Request::LoadJournal => {
                let load = async move { News::Journal(connection.patcher.journal_entries().await.map_err(words)) };
                self.lasting.insert((site, Slot::Journal), load.into_stream().boxed());
            }
            Request::Edit(ticket, request) => {
                let stop = self.stop_edits.clone();
                self.once(site, async move { News::Edit(ticket, edit(&connection.patcher, request, &stop).await) })
            }
            Request::Remote(want, hpa) => {
                let ask = async move {
                    remote(&connection, want, &hpa).await.map(|answer| News::Remote(answer.map_err(words)))
                };
                self.lasting.insert((site, Slot::Remote), ask.into_stream().filter_map(ready).boxed());
            }
            request => {
                let news = connection.patcher.store_handle.ask(|store| Ok(consult(store, request)));
                self.once(
                    site,
                    news.map(|news| {
                        news.ok().flatten().unwrap_or(News::Stored {
                            notice: Some("History is not being kept.".into()),
                            changed_store: false,
                        })
                    }),
                );
            }
        }
    }
}

/// Answers a request that is for the store. What cannot be read is shown as not observed.
pub fn consult(store: &mut Store, request: Request) -> Option<News> {
    Some(match request {
        Request::Store(batch) => {
            let changed_store = !store.write(batch).unwrap_or(true);
            News::Stored { notice: store.notice.clone(), changed_store }
        }
        Request::Series(wants) => {
            let load = |want: Want| {
                let series = read_series(store, &want.key, want.span.start, want.span.end);
                (want, store.or_report(series))
            };
            News::Series(wants.into_iter().map(load).collect())
        }
        Request::RowsAt(moment, selection) => {
            let rows = store.or_report(store.rows_at(moment, &selection));
            News::RowsAt(moment, selection, rows)
        }
        Request::Moves(scope, before) => News::Moves(store.or_report(store.timeline(&scope, before))),
        _ => return None,
    })
}

async fn remote(connection: &Connection, Want { key, span }: Want, hpa: &Key) -> Option<anyhow::Result<Series>> {
    let prometheus = connection.prometheus.as_ref()?;
    sleep(PASSING_OVER).await;
    Some(prometheus.series(&*connection.patcher.source, &key, hpa, span.start, span.end.min(Utc::now())).await)
}

async fn edit(patcher: &Patcher, request: EditRequest, stop: &Stop) -> EditReply {
    match request {
        EditRequest::CheckRights(keys) => EditReply::Forbidden(patcher.forbidden(keys).await),
        EditRequest::Check(changes) => EditReply::Checked(patcher.check(changes).await),
        EditRequest::CheckUndo(undo) => {
            patcher.check_undo(undo).await.map_or_else(|error| EditReply::NoUndo(error.to_string()), EditReply::Checked)
        }
        EditRequest::Apply(plan) => EditReply::Applied(patcher.apply(plan, stop).await),
    }
}

fn examined(target: &TargetKey, examination: Examination) -> News {
    News::Updates(vec![(Utc::now(), Update::Examined(target.clone(), examination))])
}

fn words(error: anyhow::Error) -> Text {
    format!("{error:#}").into()
}
