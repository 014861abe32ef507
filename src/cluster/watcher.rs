//! One list and its watch, kept going through every kind of failure.
//!
//! kube's own watcher holds each page whole, fails a page for one odd object, and hides a dead
//! connection for five minutes. This one streams, and reports everything that happens to it.

use chrono::Utc;
use std::{mem, ops::Range, time::Duration};

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokio::{
    sync::{OwnedMutexGuard, watch},
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{
    api::{Answer, Api, Timeout},
    resource::{Resource, Selection, escape},
    stream::{Item, ListDecoder, WatchDecoder, WatchEvent},
};
use crate::{
    fleet::Progress,
    model::{Fault, FaultKind, Text},
    wire::{Head, Parsed, parse},
};

/// Enough to fill a screen, and for most clusters the whole list.
const FIRST_PAGE: usize = 100;
/// A server sends a list in pieces of about one object, too small to be worth decoding alone.
const BATCH: usize = 64 << 10;
/// The server ends each watch after this long, so longer silence means a dead connection.
const WATCH_SECONDS: u64 = 290;
/// Changes this far apart keep coming, but leave time to sleep between them.
const GATHER: Range<Duration> = Duration::from_millis(2)..Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How long a whole list waits for another to finish.
const LONGEST_QUEUE: Duration = Duration::from_secs(2);
pub const PAUSE_AFTER_DENIAL: Duration = Duration::from_secs(60);

/// Fires whenever open connections can no longer be trusted, and again when the server is back.
pub type Reconnect = watch::Receiver<()>;

/// Decodes the object at the start of some JSON. It is told the position of the version in use.
pub type Decoder<W> = Box<dyn Fn(&[u8], usize) -> serde_json::Result<Parsed<W>> + Send + Sync>;

pub enum Seen<W> {
    Items(Vec<Item<W>>),
    Gone(Head),
    Progress(Progress),
}

/// How much of a resource to read.
#[derive(Clone)]
pub enum Extent {
    /// At most one page, and no `Live` unless that was everything.
    FirstPage,
    Once,
    Live(Reconnect),
}

enum State {
    /// Ask for a small page. It shows rows at once, and finds the newest version that is served.
    Start,
    /// Ask for the whole list.
    Rest,
    Listing(Answer, ListDecoder),
    /// The list's last items have been delivered.
    Listed(Head),
    /// Open a watch, which continues from `Watcher::version`.
    Resume,
    Watching(Answer, WatchDecoder, Instant),
    /// Wait, then go on.
    Pause(Duration, Box<State>),
    Done,
}

pub struct Watcher<W> {
    api: Api,
    /// The versions to try, newest first.
    resources: Vec<Resource>,
    served: usize,
    selection: Selection,
    extent: Extent,
    state: State,
    /// The last resource version seen; empty before the first whole list.
    version: Text,
    failures: u32,
    /// A failure has been reported, and no recovery yet.
    interrupted: bool,
    /// Held while a whole list is being read.
    turn: Option<OwnedMutexGuard<()>>,
    decode: Decoder<W>,
}

impl<W: DeserializeOwned> Watcher<W> {
    pub fn new(api: &Api, resources: Vec<Resource>, selection: Selection, extent: Extent) -> Self {
        Self::with_decoder(api, resources, selection, extent, Box::new(|json, _| parse(json)))
    }
}

impl<W> Watcher<W> {
    pub fn with_decoder(
        api: &Api,
        resources: Vec<Resource>,
        selection: Selection,
        extent: Extent,
        decode: Decoder<W>,
    ) -> Self {
        let (api, state, version) = (api.clone(), State::Start, Text::default());
        Self {
            api,
            resources,
            served: 0,
            selection,
            extent,
            state,
            version,
            failures: 0,
            interrupted: false,
            turn: None,
            decode,
        }
    }

    /// The position, among the versions given, of the one in use.
    pub fn served(&self) -> usize {
        self.served
    }

    fn resource(&self) -> &Resource {
        &self.resources[self.served]
    }

    /// The next thing that happens. A live watcher never returns `None`.
    pub async fn next(&mut self) -> Option<Seen<W>> {
        loop {
            let state = mem::replace(&mut self.state, State::Done);
            let can_resume = matches!(state, State::Resume | State::Watching(..));
            let step = match state {
                State::Done => return None,
                State::Start => self.start().await,
                State::Rest => self.rest().await,
                State::Listing(answer, decoder) => self.read_list(answer, decoder).await,
                State::Listed(head) => Ok(self.listed(head)),
                State::Resume => self.resume().await,
                State::Watching(answer, decoder, opened) => self.read_watch(answer, decoder, opened).await,
                State::Pause(pause, next) => {
                    unless_reconnect(&mut self.extent, sleep(pause)).await;
                    Ok((*next, None))
                }
            };
            let (state, seen) = step.unwrap_or_else(|fault| self.failed(fault, can_resume));
            self.turn.take_if(|_| !matches!(state, State::Listing(..)));
            self.state = state;
            if seen.is_some() {
                return seen;
            }
        }
    }

    /// Everything that a watcher which is not live has to give.
    pub async fn collect(&mut self) -> Result<Vec<Item<W>>, Fault> {
        let mut all = Vec::new();
        while let Some(seen) = self.next().await {
            match seen {
                Seen::Progress(Progress::Listing) => all.clear(),
                Seen::Items(items) => all.extend(items),
                Seen::Progress(Progress::Failed { fault, .. }) => return Err(fault),
                Seen::Gone(_) | Seen::Progress(Progress::Live) => {}
            }
        }
        Ok(all)
    }

    async fn start(&mut self) -> Step<W> {
        self.served = 0;
        loop {
            let url = self.resource().list(&self.selection, format_args!("limit={FIRST_PAGE}"));
            match self.api.open(&url, Timeout::Short).await {
                Err(fault) if fault.kind == FaultKind::NotFound && self.served + 1 < self.resources.len() => {
                    self.served += 1
                }
                Err(fault) if fault.kind == FaultKind::Forbidden && !matches!(self.extent, Extent::Live(_)) => {
                    return self.get_alone().await.ok_or(fault);
                }
                answer => {
                    return Ok((
                        State::Listing(answer?, ListDecoder::new(BATCH)),
                        Some(Seen::Progress(Progress::Listing)),
                    ));
                }
            }
        }
    }

    /// A role may allow `get` and not `list`, which is enough for one object by name.
    async fn get_alone(&mut self) -> Option<(State, Option<Seen<W>>)> {
        let [("metadata.name", name)] = &self.selection.fields[..] else { return None };
        for (index, resource) in self.resources.iter().enumerate() {
            match self.api.get::<Box<RawValue>>(&resource.object(self.selection.namespace.as_ref(), name)).await {
                Err(fault) if fault.kind == FaultKind::NotFound => {}
                object => {
                    let object = (self.decode)(object.ok()?.get().as_bytes(), index).ok()?.value;
                    self.served = index;
                    return Some((State::Listed(Head::default()), Some(Seen::Items(vec![Ok(object)]))));
                }
            }
        }
        Some((State::Listed(Head::default()), None))
    }

    async fn rest(&mut self) -> Step<W> {
        // Side by side, two large lists both end late. In turn, the rows come first and their targets as soon as before.
        if matches!(self.extent, Extent::Live(_)) {
            self.turn = timeout(LONGEST_QUEUE, self.api.whole_lists.clone().lock_owned()).await.ok();
        }
        // The watch cache answers several times faster than etcd, and the watch makes up any lag.
        // After a failure it is not trusted: another server's cache may be behind what was shown.
        let parameters = if self.version.is_empty() { "resourceVersion=0" } else { "" };
        let answer = self.api.open(&self.resource().list(&self.selection, parameters), Timeout::Long).await?;
        Ok((State::Listing(answer, ListDecoder::new(BATCH)), Some(Seen::Progress(Progress::Listing))))
    }

    async fn read_list(&mut self, mut answer: Answer, mut decoder: ListDecoder) -> Step<W> {
        let chunk = answer.chunk().await?;
        let items = decoder.push(chunk.as_deref(), &|json| (self.decode)(json, self.served))?;
        let next = if chunk.is_some() { State::Listing(answer, decoder) } else { State::Listed(decoder.finish()?) };
        Ok((next, (!items.is_empty()).then_some(Seen::Items(items))))
    }

    fn listed(&mut self, head: Head) -> (State, Option<Seen<W>>) {
        if head.r#continue.is_some_and(|token| !token.is_empty()) {
            return (if matches!(self.extent, Extent::FirstPage) { State::Done } else { State::Rest }, None);
        }
        self.version = head.resource_version;
        self.interrupted = false;
        (
            if matches!(self.extent, Extent::Live(_)) { State::Resume } else { State::Done },
            Some(Seen::Progress(Progress::Live)),
        )
    }

    async fn resume(&mut self) -> Step<W> {
        let parameters = format!(
            "watch=true&allowWatchBookmarks=true&timeoutSeconds={WATCH_SECONDS}&resourceVersion={}",
            escape(&self.version)
        );
        let url = self.resource().list(&self.selection, parameters);
        if let Extent::Live(reconnect) = &mut self.extent {
            reconnect.mark_unchanged();
        }
        let Some(answer) = unless_reconnect(&mut self.extent, self.api.open(&url, Timeout::Short)).await else {
            return Ok(self.reconnect());
        };
        let answer = answer?.wait_for(Duration::from_secs(WATCH_SECONDS + 10));
        let recovered = mem::take(&mut self.interrupted).then_some(Seen::Progress(Progress::Live));
        Ok((State::Watching(answer, WatchDecoder::default(), Instant::now()), recovered))
    }

    async fn read_watch(&mut self, mut answer: Answer, mut decoder: WatchDecoder, opened: Instant) -> Step<W> {
        if opened.elapsed() > LONGEST_PAUSE {
            self.failures = 0;
        }
        let mut seen = None;
        let event = decoder.next(&|json| (self.decode)(json, self.served))?;
        if let Some((event, version)) = event {
            self.version = version;
            seen = match event {
                WatchEvent::Present(item) => Some(Seen::Items(vec![item])),
                WatchEvent::Gone(head) => Some(Seen::Gone(head)),
                WatchEvent::Bookmark => None,
            };
        } else {
            let Some(chunk) = unless_reconnect(&mut self.extent, gathered(answer.chunk())).await else {
                return Ok(self.reconnect());
            };
            match chunk? {
                Some(chunk) => decoder.push(&chunk)?,
                // An ordinary end, but a proxy that ends every watch at once must not make us spin.
                None => {
                    return Ok((
                        State::Pause(Duration::from_secs(1).saturating_sub(opened.elapsed()), State::Resume.into()),
                        None,
                    ));
                }
            }
        }
        Ok((State::Watching(answer, decoder, opened), seen))
    }

    fn reconnect(&mut self) -> (State, Option<Seen<W>>) {
        let news = !mem::replace(&mut self.interrupted, true);
        (
            State::Resume,
            news.then(|| {
                Seen::Progress(Progress::Failed {
                    fault: Fault::new(FaultKind::NoAnswer, "the connection was lost"),
                    since: Utc::now(),
                })
            }),
        )
    }

    fn failed(&mut self, fault: Fault, can_resume: bool) -> (State, Option<Seen<W>>) {
        if !matches!(self.extent, Extent::Live(_)) {
            return (State::Done, Some(Seen::Progress(Progress::Failed { fault, since: Utc::now() })));
        }
        self.failures += 1;
        self.interrupted = true;
        let backoff = (Duration::from_millis(100) * (1 << self.failures.min(8))).min(LONGEST_PAUSE);
        let (pause, next, fault) = match fault.kind {
            // An upgrade may have removed this version. Look for another before calling the kind gone.
            FaultKind::NotFound if can_resume => (backoff, State::Start, Fault { kind: FaultKind::Expired, ..fault }),
            // A server that is starting forbids everything until it has read its roles.
            FaultKind::Forbidden if !self.version.is_empty() && self.failures < 6 => {
                (backoff, State::Start, Fault { kind: FaultKind::Busy, ..fault })
            }
            FaultKind::Forbidden | FaultKind::NotFound => (PAUSE_AFTER_DENIAL, State::Start, fault),
            FaultKind::Expired | FaultKind::Garbled => (backoff, State::Start, fault),
            _ => (backoff, if can_resume { State::Resume } else { State::Start }, fault),
        };
        (
            State::Pause(pause.mul_f64(0.5 + fastrand::f64() / 2.0), next.into()),
            Some(Seen::Progress(Progress::Failed { fault, since: Utc::now() })),
        )
    }
}

type Step<W> = Result<(State, Option<Seen<W>>), Fault>;

/// Waking costs more than a change does, so changes that keep coming are left to gather for a moment.
/// A lone change does not wait, and nor does a backlog.
async fn gathered<T>(news: impl Future<Output = T>) -> T {
    let asked = Instant::now();
    let news = news.await;
    if GATHER.contains(&asked.elapsed()) {
        sleep_until(asked + GATHER.end).await;
    }
    news
}

async fn unless_reconnect<T>(extent: &mut Extent, work: impl Future<Output = T>) -> Option<T> {
    let Extent::Live(reconnect) = extent else { return Some(work.await) };
    tokio::select! {
        result = work => Some(result),
        Ok(()) = reconnect.changed() => None,
    }
}
