//! Keeps input that was typed before a review from applying it.
//!
//! Such input can be in three places, and each has its guard:
//!
//! - **On this machine, unread.** The loop takes all waiting input before it draws, and `y` does
//!   nothing until the review has been drawn.
//! - **In the rest of a burst.** If input arrives while the review is awaited, the review is not drawn
//!   until the input has paused.
//! - **On the network.** The review's first frame asks the terminal for a receipt, which queues behind
//!   every earlier key. `y` does nothing until it is back. This needs a terminal that answers.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::views::{Editor, Stage};

/// Longer than the gaps within a burst, or between the repeats of a key that is held down.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct TypeAhead {
    /// When input last arrived while a review was awaited.
    last_input: Option<Instant>,
    awaits_receipt: bool,
}

impl TypeAhead {
    /// Call it for each piece of input, before the input is acted on.
    pub fn on_input(&mut self, editor: Option<&Editor>) {
        let awaits_review = |editor: &Editor| matches!(editor.stage, Stage::Checking) || editor.has_undrawn_review();
        if editor.is_some_and(awaits_review) {
            self.last_input = Some(Instant::now());
        }
    }

    /// Holds back the first frame of a review while input keeps coming.
    pub async fn input_has_paused(&self, editor: Option<&Editor>) {
        if let Some(last_input) = self.last_input
            && editor.is_some_and(Editor::has_undrawn_review)
        {
            sleep_until(last_input + PAUSE).await;
        }
    }

    pub fn requested_receipt(&mut self) {
        self.awaits_receipt = true;
    }

    pub fn got_receipt(&mut self) {
        self.awaits_receipt = false;
    }

    /// Input that arrives now was typed before the review reached the user's screen.
    pub fn is_in_transit(&self) -> bool {
        self.awaits_receipt
    }
}
