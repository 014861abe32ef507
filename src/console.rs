//! Who has the terminal, for a login plugin that needs to ask the user something.

use std::{
    io::{self, Write},
    sync::{Arc, OnceLock},
};

use tokio::sync::{Mutex, OwnedMutexGuard, mpsc, oneshot, watch};

#[derive(Clone, Debug, Default)]
pub struct Console {
    /// Someone is there to answer.
    pub attended: bool,
    /// Several clusters may be logging in at once.
    pub crowded: bool,
    dashboard: Arc<OnceLock<mpsc::Sender<Loan>>>,
    turn: Arc<Mutex<()>>,
    /// The user has asked to skip the login that has the terminal.
    skipped: watch::Sender<bool>,
}

pub type Loans = mpsc::Receiver<Loan>;

/// A request to the dashboard to step aside.
pub struct Loan(oneshot::Sender<oneshot::Sender<()>>);

/// The use of the terminal, until it is dropped.
pub struct Borrowed {
    _dashboard: Option<oneshot::Sender<()>>,
    _turn: OwnedMutexGuard<()>,
}

impl Console {
    pub fn new(attended: bool, crowded: bool) -> Self {
        Self { attended, crowded, ..Self::default() }
    }

    /// From now on the terminal is the dashboard's, and has to be asked for.
    pub fn occupy(&self) -> Loans {
        let (sender, loans) = mpsc::channel(1);
        self.dashboard.get_or_init(|| sender);
        loans
    }

    pub fn is_occupied(&self) -> bool {
        self.dashboard.get().is_some()
    }

    /// One cluster's login must not keep the user from the others.
    fn can_skip(&self) -> bool {
        self.crowded && self.is_occupied()
    }

    /// Takes a ctrl-c to mean the login that has the terminal. Returns `false` if it means the program.
    pub fn skip_login(&self) -> bool {
        self.can_skip() && self.turn.try_lock().is_err() && !self.skipped.send_replace(true)
    }

    pub async fn login_is_skipped(&self) {
        let _ = self.skipped.subscribe().wait_for(|skipped| *skipped).await;
    }

    pub async fn borrow(&self, context: &str) -> Borrowed {
        let turn = self.turn.clone().lock_owned().await;
        self.skipped.send_replace(false);
        let (ask, granted) = oneshot::channel();
        match self.dashboard.get() {
            Some(dashboard) => drop(dashboard.send(Loan(ask)).await),
            None => drop(ask),
        }
        let borrowed = Borrowed { _dashboard: granted.await.ok(), _turn: turn };
        // Here the question does not follow the user's own command, and a plugin seldom says whose password it wants.
        if self.crowded || self.is_occupied() {
            let way_out = if self.can_skip() { " (ctrl-c skips it)" } else { "" };
            let _ = writeln!(io::stderr(), "scaletop: logging in to {context}{way_out}");
        }
        borrowed
    }
}

impl Loan {
    /// Call it once the terminal is free. The receiver wakes when the borrower is done.
    pub fn grant(self) -> oneshot::Receiver<()> {
        let (done, returned) = oneshot::channel();
        let _ = self.0.send(done);
        returned
    }
}
