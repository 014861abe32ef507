//! Which parts of an HPA's status are fresh.
//!
//! A sync that stops early leaves the later conditions and `desiredReplicas` as they were.

use super::info::controller_bounds;
use crate::model::{Condition, Row};

/// What the autoscaler last decided, unless that is left over from before something went wrong.
pub fn desired(row: &Row) -> Option<u32> {
    let status = &row.autoscaler.status;
    match status.stopped_at() {
        Some(stop) if stop.is_at_zero() && row.count() == Some(0) => Some(0),
        Some(_) => None,
        None if status.desired > 0 || status.condition(Condition::ACTIVE).is_some() => Some(status.desired),
        None => None,
    }
}

/// The HPA controller has written no status at all.
pub fn is_blank(row: &Row) -> bool {
    let status = &row.autoscaler.status;
    status.current == 0 && status.desired == 0 && status.condition(Condition::ABLE).is_none()
}

/// The least that the HPA controller asks for.
pub fn floor(row: &Row) -> u32 {
    controller_bounds(row.kind(), row.autoscaler.bounds()).min
}

/// The controller opens its errors with a clause that only repeats the state.
pub fn without_preamble(message: &str) -> &str {
    let cause = match message.split_once(": ") {
        Some((opening, cause)) if opening.starts_with("the HPA ") => cause,
        _ => message,
    };
    cause.trim_end_matches('.')
}
