//! The event loop: input first, then a frame if one is due, then news from the clusters.

use std::{io, mem, pin::pin, time::Duration};

use chrono::Utc;
use crossterm::event::Event;
use tokio::{
    sync::oneshot,
    time::{Instant, sleep_until, timeout},
};

use super::{
    App, Backend, Settings,
    frame_limiter::FrameLimiter,
    jobs::Jobs,
    messages::{Command, EditReply, FrameInfo, Response},
};
use crate::{
    console::Loans,
    edit::Plan,
    fleet::Link,
    keyboard::{Input, Keyboard},
    model::{Fault, FaultKind, Text, Time},
};

/// How often the store is sent what is new.
const TICK: Duration = Duration::from_secs(1);
const LAST_WRITE: Duration = Duration::from_secs(4);

/// The terminal, as the loop sees it.
pub trait Screen {
    /// Returns whether the event was the terminal's own answer to something, and not the user's.
    fn intercept(&mut self, event: &Event) -> bool;

    fn draw(&mut self, app: &App, now: Time) -> io::Result<FrameInfo>;

    /// Sends a request for an [`Input::Receipt`] with the next frame.
    fn request_receipt(&mut self) -> io::Result<()>;

    fn copy(&mut self, text: &str) -> io::Result<()>;

    fn bell(&mut self) -> io::Result<()>;

    /// Gives the terminal back, until [`Self::resume`].
    fn leave(&mut self);

    /// Leaves, and stops the process until the shell continues it.
    fn suspend(&mut self);

    fn resume(&mut self) -> io::Result<()>;
}

pub enum Exit {
    Quit,
    /// The results of an edit were never on screen, and must be told in the shell.
    QuitWhileApplying(Plan),
    Switch(Vec<Text>),
}

/// Runs the dashboard until the user leaves it, the input ends or `stop` comes.
///
/// Unless `patient`, it fails if the first list cannot be had: a message in the shell beats an empty
/// dashboard.
pub async fn run(
    backends: Vec<Backend>,
    settings: Settings,
    patient: bool,
    screen: &mut impl Screen,
    keyboard: &mut Keyboard,
    loans: &mut Loans,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<Exit> {
    let identities = backends.iter().map(|backend| backend.connection.source.identity().clone()).collect();
    let mut running = EventLoop {
        app: App::new(identities, settings, Utc::now()),
        jobs: Jobs::start(backends),
        limiter: FrameLimiter::new(),
        patient,
    };
    let ending = tokio::select! {
        // A signal must be heard while the login that it also reached still has the terminal.
        biased;
        () = stop => Ok(Exit::Quit),
        ending = running.run(screen, keyboard, loans) => ending,
    };
    let ending = match running.stop_applying().await {
        Some(plan) => Ok(Exit::QuitWhileApplying(plan)),
        None => ending,
    };
    running.app.finish(Utc::now());
    running.serve();
    let _ = timeout(LAST_WRITE, running.jobs.settle()).await;
    ending
}

struct EventLoop {
    app: App,
    jobs: Jobs,
    limiter: FrameLimiter,
    patient: bool,
}

impl EventLoop {
    fn serve(&mut self) {
        self.app.take_requests().into_iter().for_each(|(cluster, request)| self.jobs.serve(cluster, request));
    }

    /// Stops the edits that are being applied, if any, and waits for the result of each.
    async fn stop_applying(&mut self) -> Option<Plan> {
        if !self.app.is_applying() {
            return None;
        }
        self.jobs.stop_edits.request();
        self.serve();
        loop {
            match self.jobs.next().await {
                (_, Response::Edit(_, EditReply::Applied(plan))) => return Some(plan),
                (cluster, news) => self.app.on_response(cluster, news, Utc::now()),
            }
        }
    }

    async fn run(
        &mut self,
        screen: &mut impl Screen,
        keyboard: &mut Keyboard,
        loans: &mut Loans,
    ) -> anyhow::Result<Exit> {
        let mut next_tick = Instant::now() + TICK;
        // While a login plugin has the terminal, this says when it is done.
        let mut lent: Option<oneshot::Receiver<()>> = None;
        let mut timer = pin!(sleep_until(next_tick));
        loop {
            self.serve();
            for command in mem::take(&mut self.app.commands) {
                match command {
                    Command::Quit => return Ok(Exit::Quit),
                    Command::Switch(contexts) => return Ok(Exit::Switch(contexts)),
                    Command::Copy(text) => screen.copy(&text)?,
                    Command::Bell => screen.bell()?,
                    Command::Suspend => {
                        screen.suspend();
                        screen.resume()?;
                    }
                }
            }

            let app = &self.app;
            let wants_frame = lent.is_none() && (app.dirty || app.listing.is_touched());
            let expires = app
                .frame
                .expires
                .filter(|_| !app.dirty)
                .map(|time| Instant::now() + (time - Utc::now()).to_std().unwrap_or_default());
            let due = expires.map_or(next_tick, |time| time.min(next_tick));
            if due.max(timer.deadline()) - due.min(timer.deadline()) > Duration::from_millis(1) {
                timer.as_mut().reset(due);
            }
            let frame_is_due = async {
                self.limiter.due().await;
                app.input_has_paused().await;
            };
            tokio::select! {
                // Waiting input is always taken before a frame, so a key that was typed before the
                // review was drawn is also handled before it.
                biased;
                input = keyboard.next(), if lent.is_none() => match input {
                    Ok(input) => self.on_input(screen, input),
                    // The terminal is gone.
                    Err(_) => return Ok(Exit::Quit),
                },
                () = frame_is_due, if wants_frame => self.draw(screen, keyboard)?,
                () = &mut timer => {
                    self.app.on_time(Utc::now());
                    next_tick = Instant::now() + TICK;
                }
                Some(loan) = loans.recv(), if lent.is_none() => {
                    keyboard.release();
                    screen.leave();
                    lent = Some(loan.grant());
                }
                Some(_) = async { Some(lent.as_mut()?.await) } => {
                    screen.resume()?;
                    lent = None;
                    self.app.dirty = true;
                    // The login may have read a receipt that was on its way.
                    self.app.type_ahead.got_receipt();
                }
                (cluster, news) = self.jobs.next() => self.on_response(cluster, news)?,
            }
        }
    }

    fn on_input(&mut self, screen: &mut impl Screen, input: Input) {
        match input {
            Input::Receipt => self.app.type_ahead.got_receipt(),
            Input::Fragment => self.app.note_type_ahead(),
            Input::Event(event) => {
                self.app.note_type_ahead();
                self.on_event(screen, event);
            }
        }
    }

    fn on_event(&mut self, screen: &mut impl Screen, event: Event) {
        if screen.intercept(&event) {
            self.app.dirty = true;
        } else {
            // From here a failure may be of a namespace that the user chose, which must not end the dashboard.
            self.patient |= self.app.clusters.iter().any(|cluster| cluster.fleet().hpa_version().is_some());
            self.app.on_input(event, Utc::now());
        }
        self.limiter.hurry();
    }

    fn draw(&mut self, screen: &mut impl Screen, keyboard: &Keyboard) -> io::Result<()> {
        if self.app.refresh() {
            if self.app.has_undrawn_review() && keyboard.sends_receipts() {
                screen.request_receipt()?;
                self.app.type_ahead.requested_receipt();
            }
            let frame = screen.draw(&self.app, Utc::now())?;
            self.app.on_drawn(frame, Utc::now());
            self.limiter.drew(&self.app);
            if self.app.listing.total() > 0 {
                self.jobs.start_clusters(usize::MAX);
            }
        }
        Ok(())
    }

    fn on_response(&mut self, cluster: usize, news: Response) -> Result<(), Fault> {
        let app = &mut self.app;
        let (is_awaited, was_loading) = (app.awaits(cluster, &news), app.is_loading());
        app.on_response(cluster, news, Utc::now());
        let has_first_rows = app.listing.total() == 0 && app.listing.is_touched();
        if is_awaited || has_first_rows || was_loading && !app.is_loading() {
            self.limiter.hurry();
        }
        match app.clusters[cluster].fleet().link() {
            Link::Failed(fault) if !self.patient && fault.kind != FaultKind::Busy => return Err(fault.clone()),
            Link::Live => self.patient = true,
            _ => {}
        }
        Ok(())
    }
}
