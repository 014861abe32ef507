//! Stopping a batch of edits halfway.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};

/// How long the writes that are already on their way get to finish.
const GRACE: Duration = Duration::from_secs(5);

/// Tells a batch to send no more edits. Its clones are all the same switch.
#[derive(Clone, Default)]
pub struct Stop {
    requested_at: watch::Sender<Option<Instant>>,
}

impl Stop {
    pub fn request(&self) {
        self.requested_at.send_modify(|at| *at = at.or(Some(Instant::now())));
    }

    pub fn is_requested(&self) -> bool {
        self.requested_at.borrow().is_some()
    }

    /// Does work that can be dropped at any point. `None` if a stop came first.
    pub(super) async fn unless_requested<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            _ = self.requested() => None,
            done = work => Some(done),
        }
    }

    /// Does work that should be finished once begun. `None` if it outlasts a stop by too long.
    pub(super) async fn with_grace<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            done = work => Some(done),
            () = async { sleep_until(self.requested().await + GRACE).await } => None,
        }
    }

    async fn requested(&self) -> Instant {
        let mut changes = self.requested_at.subscribe();
        loop {
            if let Some(at) = *changes.borrow_and_update() {
                return at;
            }
            // This fails only once every sender is gone, and `self` is one.
            let _ = changes.changed().await;
        }
    }
}
