//! When the next frame may be drawn.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// A change is drawn at once, but no oftener than this. Keys never wait.
const BETWEEN_FRAMES: Duration = Duration::from_millis(50);
/// When changes never let up, frames slow to this, which is still faster than anyone reads.
const UNDER_STEADY_CHANGE: Duration = Duration::from_millis(200);
/// The unused time that can be saved up for a burst of quicker frames.
const BURST: Duration = Duration::from_secs(1);

pub struct FrameLimiter {
    next: Instant,
    /// Each frame costs [`UNDER_STEADY_CHANGE`], and the frames so far are paid for until this.
    paid_until: Instant,
}

impl FrameLimiter {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { next: now, paid_until: now - BURST }
    }

    /// The user is waiting for the next frame.
    pub fn hurry(&mut self) {
        self.next = Instant::now();
    }

    /// While the first lists load, frames keep to the quicker rate.
    pub fn on_frame(&mut self, is_loading: bool) {
        let now = Instant::now();
        self.paid_until = self.paid_until.clamp(now - BURST, now) + UNDER_STEADY_CHANGE;
        let soonest = now + BETWEEN_FRAMES;
        self.next = if is_loading { soonest } else { soonest.max(self.paid_until) };
    }

    pub async fn due(&self) {
        // tokio's timers wait for the next millisecond even when their time has passed.
        if self.next > Instant::now() {
            sleep_until(self.next).await;
        }
    }
}
