//! The event loop: input first, then a frame if one is due, then news from the clusters.

use std::{io, mem, pin::pin, time::Duration};

use chrono::{TimeDelta, Utc};
use crossterm::event::Event;
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until, timeout},
};

use super::{
    App, Connection, Settings,
    messages::{Command, Drawn, News},
    serve::Jobs,
};
use crate::{
    console::Loans,
    fleet::{Link, Progress, Update},
    model::{FaultKind, Text, Time},
};

/// News is drawn at once, but no oftener than this. Keys never wait.
const BETWEEN_FRAMES: Duration = Duration::from_millis(50);
/// When news never lets up, frames slow to this, which is still faster than anyone reads.
const UNDER_STEADY_NEWS: Duration = Duration::from_millis(200);
/// The unused time that can be saved up for a burst of quicker frames.
const BURST: Duration = Duration::from_secs(1);
/// How often the store is sent what is new.
const TICK: Duration = Duration::from_secs(1);
/// The demo's updates of this age are its past being replayed, which is not drawn.
const REPLAYED: TimeDelta = TimeDelta::seconds(5);
const LAST_WRITE: Duration = Duration::from_secs(4);

/// The terminal, as the loop sees it.
pub trait Screen {
    fn input(&mut self) -> BoxStream<'static, io::Result<Event>>;

    /// Returns whether the event was the terminal's own answer to something, and not the user's.
    fn intercept(&mut self, event: &Event) -> bool;

    fn draw(&mut self, app: &App, now: Time) -> io::Result<Drawn>;

    fn copy(&mut self, text: &str) -> io::Result<()>;

    fn bell(&mut self) -> io::Result<()>;

    /// Gives the terminal back, until [`Self::resume`].
    fn leave(&mut self);

    /// Leaves, and stops the process until the shell continues it.
    fn suspend(&mut self);

    fn resume(&mut self) -> io::Result<()>;
}

pub enum Ending {
    Quit,
    Switch(Vec<Text>),
}

/// Runs the dashboard until the user leaves it, the input ends or `stop` comes.
///
/// Unless `patient`, it fails if the first list cannot be had: a message in the shell beats an empty
/// dashboard.
pub async fn run(
    connections: Vec<Connection>,
    settings: Settings,
    patient: bool,
    screen: &mut impl Screen,
    loans: &mut Loans,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<Ending> {
    let identities = connections.iter().map(|connection| connection.desk.source.identity().clone()).collect();
    let mut running =
        Running { app: App::new(identities, settings, Utc::now()), jobs: Jobs::start(connections), patient };
    let ending = tokio::select! {
        ending = running.run(screen, loans) => ending,
        () = stop => Ok(Ending::Quit),
    };
    running.app.finish(Utc::now());
    running.serve();
    let _ = timeout(LAST_WRITE, running.jobs.settle()).await;
    ending
}

struct Running {
    app: App,
    jobs: Jobs,
    patient: bool,
}

impl Running {
    fn serve(&mut self) {
        self.app.take_requests().into_iter().for_each(|(site, request)| self.jobs.serve(site, request));
    }

    async fn run(&mut self, screen: &mut impl Screen, loans: &mut Loans) -> anyhow::Result<Ending> {
        let mut input = screen.input();
        let (mut next_frame, mut next_tick) = (Instant::now(), Instant::now() + TICK);
        // While a login plugin has the terminal, this says when it is done.
        let mut lent: Option<oneshot::Receiver<()>> = None;
        let mut paid_until = Instant::now() - BURST;
        // The present must not break into a replay: to the recorder that would look like a sleep.
        let mut replayed: Option<Time> = None;
        let mut timer = pin!(sleep_until(next_tick));
        loop {
            self.serve();
            for command in mem::take(&mut self.app.commands) {
                match command {
                    Command::Quit => return Ok(Ending::Quit),
                    Command::Switch(contexts) => return Ok(Ending::Switch(contexts)),
                    Command::Copy(text) => screen.copy(&text)?,
                    Command::Bell => screen.bell()?,
                    Command::Suspend => {
                        screen.suspend();
                        screen.resume()?;
                    }
                }
            }

            let app = &mut self.app;
            let wants_frame = lent.is_none() && (app.dirty || app.listing.is_touched());
            let expires = app
                .drawn
                .expires
                .filter(|_| !app.dirty)
                .map(|time| Instant::now() + (time - Utc::now()).to_std().unwrap_or_default());
            let due = expires.map_or(next_tick, |time| time.min(next_tick));
            if due.max(timer.deadline()) - due.min(timer.deadline()) > Duration::from_millis(1) {
                timer.as_mut().reset(due);
            }
            tokio::select! {
                // Waiting input is always taken before a frame, so a key that was typed before the
                // review was drawn is also handled before it.
                biased;
                event = input.next() => {
                    // The terminal is gone.
                    let Some(Ok(event)) = event else { return Ok(Ending::Quit) };
                    if screen.intercept(&event) {
                        app.dirty = true;
                    } else {
                        // From here a failure may be of a namespace that the user chose, which must not end the dashboard.
                        self.patient |= app.sites.iter().any(|site| site.fleet.hpa_version().is_some());
                        app.on_input(event, Utc::now());
                    }
                    next_frame = Instant::now();
                }
                () = until(next_frame), if wants_frame => {
                    if app.refresh() {
                        let drawn = screen.draw(app, Utc::now())?;
                        app.on_drawn(drawn, Utc::now());
                        let now = Instant::now();
                        paid_until = paid_until.clamp(now - BURST, now) + UNDER_STEADY_NEWS;
                        next_frame = match app.listing.total() {
                            // An empty table has nothing to keep still, and its first rows should not wait.
                            0 => now,
                            _ if app.is_loading() => now + BETWEEN_FRAMES,
                            _ => paid_until.max(now + BETWEEN_FRAMES),
                        };
                    }
                }
                () = &mut timer, if replayed.is_none() => {
                    app.on_time(Utc::now());
                    next_tick = Instant::now() + TICK;
                }
                Some(loan) = loans.recv(), if lent.is_none() => {
                    input = stream::pending().boxed();
                    screen.leave();
                    lent = Some(loan.grant());
                }
                Some(_) = async { Some(lent.as_mut()?.await) } => {
                    screen.resume()?;
                    (lent, input, app.dirty) = (None, screen.input(), true);
                }
                (site, mut news) = self.jobs.next() => {
                    match &mut news {
                        News::Update(time, Update::Examined(..)) => *time = replayed.unwrap_or(*time),
                        News::Update(time, _) => replayed = Some(*time).filter(|time| app.sites[site].identity.is_demo && Utc::now() - *time > REPLAYED),
                        _ => {}
                    }
                    match &news {
                        News::Update(..) if replayed.is_some() => next_frame = Instant::now() + BETWEEN_FRAMES,
                        // The user is waiting for these.
                        News::Update(_, Update::Feed(_, Progress::Live)) if app.listing.is_touched() => next_frame = Instant::now(),
                        News::Edit(..) | News::RowsAt(..) | News::Inspected(_) | News::Moves(_) => next_frame = Instant::now(),
                        News::Series(answers) if answers.iter().any(|(want, _)| app.sites[site].charts.is_loading(want)) => next_frame = Instant::now(),
                        _ => {}
                    }
                    let was_loading = app.is_loading();
                    app.on_news(site, news, Utc::now());
                    if was_loading && !app.is_loading() && !app.sites[site].identity.is_demo {
                        next_frame = Instant::now();
                    }
                    match app.sites[site].fleet.link() {
                        Link::Failed(fault) if !self.patient && fault.kind != FaultKind::Busy => return Err(fault.clone().into()),
                        Link::Live => self.patient = true,
                        _ => {}
                    }
                }
            }
        }
    }
}

/// tokio's timers wait for the next millisecond even when their time has passed.
async fn until(deadline: Instant) {
    if deadline > Instant::now() {
        sleep_until(deadline).await;
    }
}
