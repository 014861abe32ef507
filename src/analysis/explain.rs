//! The controller's arithmetic for one metric, with the real numbers.

use std::cmp::Ordering;

use super::demand::proposal;
use crate::model::{Metric, Row};

/// `ceil(10 × 150% / 60%) = 25`.
pub fn arithmetic(row: &Row, metric: &Metric) -> String {
    let (current, target) = (metric.show(metric.current), metric.show(metric.target));
    match proposal(row, metric) {
        None => format!("{current} / {target}"),
        Some(proposal) if proposal.push == Ordering::Equal => {
            format!("{current} / {target} holds {}", proposal.replicas)
        }
        Some(proposal) => format!("ceil({} × {current} / {target}) = {}", proposal.pods, proposal.replicas),
    }
}
