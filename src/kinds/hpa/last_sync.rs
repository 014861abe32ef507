//! What the controller's conditions say of its last whole sync. This outranks every estimate.

use std::ops::RangeInclusive;

use crate::{
    controller::{Limit, rules},
    model::{Condition, Direction, Row},
};

#[derive(Clone, Copy, Debug)]
pub struct LastSync {
    /// The count that it decided on.
    pub desired: u32,
    pub limit: Option<Limit>,
    pub window: Window,
}

/// What the stabilisation window did to the count that the metrics asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    Nothing,
    /// It held back a move in this direction.
    Held(Direction),
    /// It may have. The controller reports a rescale in the condition that would have said so.
    MayHaveHeld(Direction),
    Unknown,
}

impl LastSync {
    /// `None` if the last sync did not get from the metrics to a count, so its conditions may be old.
    pub fn of(row: &Row) -> Option<Self> {
        let status = &row.autoscaler.status;
        let able = status.condition(Condition::ABLE)?;
        let active = status.condition(Condition::ACTIVE)?;
        // A count outside the bounds goes straight to the nearer one, and that sync reads no metric.
        let read_metrics = row.metrics().any(|metric| metric.current.is_some() || metric.out_of_range);
        if able.holds != Some(true) || active.holds != Some(true) || !read_metrics {
            return None;
        }
        let limit = match status.reason(Condition::LIMITED) {
            "DesiredWithinRange" => None,
            "TooManyReplicas" => Some(Limit::Max),
            "TooFewReplicas" => Some(Limit::Min),
            "ScaleUpLimit" => Some(Limit::Rate(Direction::Up)),
            "ScaleDownLimit" => Some(Limit::Rate(Direction::Down)),
            _ => return None,
        };
        let window = match able.reason.as_str() {
            "ReadyForNewScale" => Window::Nothing,
            "ScaleUpStabilized" => Window::Held(Direction::Up),
            "ScaleDownStabilized" => Window::Held(Direction::Down),
            "SucceededRescale" => window_behind_rescale(row),
            _ => Window::Unknown,
        };
        Some(Self { desired: status.desired, limit, window })
    }

    /// The count after the window, and before the rate policies and the bounds.
    pub fn recommendation(self) -> RangeInclusive<u32> {
        match self.limit {
            None => self.desired..=self.desired,
            Some(Limit::Max | Limit::Rate(Direction::Up)) => self.desired.saturating_add(1)..=u32::MAX,
            Some(Limit::Min | Limit::Rate(Direction::Down)) => 0..=self.desired.saturating_sub(1),
        }
    }

    /// The count that the metrics asked for, before the window.
    pub fn demand(self) -> RangeInclusive<u32> {
        let (least, most) = self.recommendation().into_inner();
        match self.window {
            Window::Nothing => least..=most,
            Window::Held(Direction::Up) => least.saturating_add(1)..=u32::MAX,
            Window::Held(Direction::Down) => 0..=most.saturating_sub(1),
            Window::MayHaveHeld(Direction::Up) => least..=u32::MAX,
            Window::MayHaveHeld(Direction::Down) => 0..=most,
            Window::Unknown if self.limit == Some(Limit::Max) => least..=most,
            Window::Unknown => 0..=u32::MAX,
        }
    }
}

fn window_behind_rescale(row: &Row) -> Window {
    let status = &row.autoscaler.status;
    let Some(direction) = Direction::between(status.current, status.desired) else { return Window::Unknown };
    let seconds = row.autoscaler.behavior.as_deref().and_then(|behavior| rules(behavior, direction).window);
    match (direction, seconds) {
        (_, Some(0)) | (Direction::Up, None) => Window::Nothing,
        _ => Window::MayHaveHeld(direction),
    }
}
