//! The event loop: input first, then a frame if one is due, then news from the cluster.

use std::{io, mem, pin::pin, sync::Arc, time::Duration};

use chrono::Utc;
use crossterm::event::Event;
use futures::{
    FutureExt, Stream, StreamExt,
    future::{BoxFuture, pending},
    stream::FuturesUnordered,
};
use tokio::{
    sync::{Semaphore, mpsc},
    time::{Instant, interval, sleep, sleep_until},
};

use super::{App, Command, Drawn, EditReply, EditRequest, Reply};
use crate::{
    analysis::calendar::Calendar,
    edit::Desk,
    fleet::Link,
    model::{FaultKind, Text, Time},
    source::{EXAMINATIONS_AT_ONCE, Query, Sink, examine},
};

/// News is drawn at once, but no oftener than this. Keys never wait.
const BETWEEN_FRAMES: Duration = Duration::from_millis(50);
/// A row that is selected for less than this is only being passed over, and its pods are not read.
const PASSING_OVER: Duration = Duration::from_millis(150);
const BETWEEN_PRUNINGS: Duration = Duration::from_secs(600);

/// The terminal, as the loop sees it.
pub trait Screen {
    fn draw(&mut self, app: &App, now: Time) -> io::Result<Drawn>;

    fn copy(&mut self, text: &str) -> io::Result<()>;
}

/// A job that runs until it is replaced, and what it sends.
struct Subscription<T> {
    job: BoxFuture<'static, ()>,
    news: mpsc::Receiver<T>,
}

impl<T> Subscription<T> {
    fn new(job: impl Future<Output = ()> + Send + 'static, news: mpsc::Receiver<T>) -> Self {
        Self { job: job.then(|()| pending()).boxed(), news }
    }

    fn none() -> Self {
        Self::new(async {}, mpsc::channel(1).1)
    }

    async fn next(&mut self) -> T {
        tokio::select! {
            biased;
            Some(news) = self.news.recv() => news,
            () = &mut self.job => pending().await,
        }
    }
}

/// Runs the dashboard until the user quits or the input ends.
///
/// It fails if the first list cannot be had: a message in the shell beats an empty dashboard.
pub async fn run(
    desk: Desk,
    query: Query,
    calendar: Calendar,
    screen: &mut impl Screen,
    input: impl Stream<Item = io::Result<Event>>,
) -> anyhow::Result<()> {
    let desk = Arc::new(desk);
    let mut app = App::new(desk.source.identity().clone(), query.labels.as_deref().map(Text::from), calendar);
    let mut updates = follow(&desk, query.clone());
    let mut inspected = Subscription::none();
    let mut pods = Subscription::none();
    let examinations = Arc::new(Semaphore::new(EXAMINATIONS_AT_ONCE));
    let mut replies = FuturesUnordered::new();
    let mut ledger: Subscription<Reply> = Subscription::none();
    let mut input = pin!(input);
    let mut prunings = interval(BETWEEN_PRUNINGS);
    let mut next_frame = Instant::now();
    let mut connected = false;

    loop {
        for command in mem::take(&mut app.commands) {
            let desk = desk.clone();
            match command {
                Command::Quit => return Ok(()),
                Command::Follow(scope) => updates = follow(&desk, Query { scope, fallback: None, ..query.clone() }),
                Command::Inspect(None) => inspected = Subscription::none(),
                Command::Inspect(Some(key)) => {
                    let ((sink, news), worker) = (mpsc::channel(8), app.fleet.worker(&key).cloned());
                    inspected =
                        Subscription::new(async move { desk.source.inspect(&key, worker.as_ref(), sink).await }, news);
                }
                Command::Examine(target) => {
                    let turns = examinations.clone();
                    replies.push(
                        async move {
                            let _turn = turns.acquire().await;
                            let examination = examine(&*desk.source, &target).await;
                            Reply::Examined(target, examination)
                        }
                        .boxed(),
                    );
                }
                Command::WatchPods(None) => pods = Subscription::none(),
                Command::WatchPods(Some(target)) => {
                    let (sink, news) = mpsc::channel(8);
                    let watch = async move {
                        sleep(PASSING_OVER).await;
                        desk.source.examine(&target, true, sink).await;
                    };
                    pods = Subscription::new(watch, news);
                }
                Command::AskApiUsage => {
                    replies.push(async move { Reply::ApiUsage(desk.source.api_usage().await) }.boxed())
                }
                // A newer load replaces one under way, whose answer would be older.
                Command::LoadLedger => {
                    let (sink, news) = mpsc::channel(1);
                    let load = async move { desk.ledger().await.map_err(|error| format!("{error:#}").into()) };
                    ledger =
                        Subscription::new(load.map(move |ledger| drop(sink.try_send(Reply::Ledger(ledger)))), news);
                }
                // Without the right to list them, the picker still takes a typed name.
                Command::ListNamespaces => replies
                    .push(async move { Reply::Namespaces(desk.source.namespaces().await.unwrap_or_default()) }.boxed()),
                Command::Edit(ticket, request) => {
                    replies.push(async move { Reply::Edit(ticket, edit(&desk, request).await) }.boxed())
                }
                Command::Copy(text) => screen.copy(&text)?,
            }
        }

        let wants_frame = app.dirty || app.listing.is_touched();
        let due = app.drawn.expires.into_iter().chain(app.fleet.next_recheck()).min();
        let due = due.map(|time| Instant::now() + (time - Utc::now()).to_std().unwrap_or_default());
        tokio::select! {
            // Waiting input is always taken before a frame, so a key that was typed before the
            // review was drawn is also handled before it.
            biased;
            event = input.next() => {
                // The terminal is gone.
                let Some(Ok(event)) = event else { return Ok(()) };
                app.on_input(event, Utc::now());
                next_frame = Instant::now();
            }
            () = until(next_frame), if wants_frame => {
                if app.refresh() {
                    let drawn = screen.draw(&app, Utc::now())?;
                    app.on_drawn(drawn);
                    // An empty table has nothing to keep still, and its first rows should not wait.
                    next_frame = Instant::now() + if app.listing.total() == 0 { Duration::ZERO } else { BETWEEN_FRAMES };
                }
            }
            Some(reply) = replies.next() => {
                app.on_reply(reply, Utc::now());
                next_frame = Instant::now();
            }
            reply = ledger.next() => app.on_reply(reply, Utc::now()),
            examination = pods.next() => app.on_pods(examination, Utc::now()),
            news = inspected.next() => app.on_inspected(news),
            () = until(due.unwrap_or(next_frame)), if due.is_some() && !app.dirty => app.on_time(Utc::now()),
            (time, update) = updates.next() => {
                app.on_update(update, time);
                match app.fleet.link() {
                    Link::Failed(fault) if !connected && fault.kind != FaultKind::Busy => return Err(fault.clone().into()),
                    Link::Live => connected = true,
                    _ => {}
                }
            }
            _ = prunings.tick() => app.history.prune(Utc::now()),
        }
    }
}

/// tokio's timers wait for the next millisecond even when their time has passed.
async fn until(deadline: Instant) {
    if deadline > Instant::now() {
        sleep_until(deadline).await;
    }
}

fn follow(desk: &Desk, query: Query) -> Subscription<(Time, crate::fleet::Update)> {
    let ((sink, news), source) = (Sink::channel(), desk.source.clone());
    Subscription::new(async move { source.follow(query, sink).await }, news)
}

async fn edit(desk: &Desk, request: EditRequest) -> EditReply {
    match request {
        EditRequest::CheckRights(keys) => EditReply::Forbidden(desk.forbidden(keys).await),
        EditRequest::Check(changes) => {
            EditReply::Checked(desk.check(changes.into_iter().map(|change| (change, None)).collect()).await)
        }
        EditRequest::CheckUndo(only) => {
            desk.check_undo(only).await.map_or_else(|error| EditReply::NoUndo(error.to_string()), EditReply::Checked)
        }
        EditRequest::Apply(plan) => EditReply::Applied(desk.apply(plan).await),
    }
}
