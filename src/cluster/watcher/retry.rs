//! What a live watcher does about a failure.

use std::time::Duration;

use crate::model::FaultKind;

pub const PAUSE_AFTER_DENIAL: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
pub const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// How many times in a row a 403 is put down to a server that is starting.
const DENIALS_WHILE_STARTING: u32 = 5;

pub struct Failure {
    pub kind: FaultKind,
    /// It was the watch that failed, and not a list.
    pub in_watch: bool,
    /// A whole list has been read before.
    pub has_listed: bool,
    /// How many failures there have been in a row, with this one.
    pub count: u32,
}

pub struct Retry {
    pub pause: Duration,
    /// If not, the watch resumes from where it was.
    pub list_again: bool,
    pub report_as: FaultKind,
}

impl Failure {
    pub fn retry(&self) -> Retry {
        let doublings = self.count.clamp(1, 8) - 1;
        let backoff = (FIRST_BACKOFF * 2u32.pow(doublings)).min(LONGEST_BACKOFF);
        let relist = Retry { pause: jittered(backoff), list_again: true, report_as: self.kind };
        match self.kind {
            // An upgrade may have removed this version. Look for another before calling the kind gone.
            FaultKind::NotFound if self.in_watch => Retry { report_as: FaultKind::Expired, ..relist },
            // A server that is starting forbids everything until it has read its roles.
            FaultKind::Forbidden if self.has_listed && self.count <= DENIALS_WHILE_STARTING => {
                Retry { report_as: FaultKind::Busy, ..relist }
            }
            FaultKind::Forbidden | FaultKind::NotFound => Retry { pause: jittered(PAUSE_AFTER_DENIAL), ..relist },
            FaultKind::Expired | FaultKind::Garbled => relist,
            _ => Retry { list_again: !self.in_watch, ..relist },
        }
    }
}

/// Between half of `pause` and all of it, so that watchers which failed together do not return together.
fn jittered(pause: Duration) -> Duration {
    pause.mul_f64(0.5 + fastrand::f64() / 2.0)
}
