//! The count that one metric asks for.

use super::Tolerance;
use crate::model::{Aim, Bounds, Direction, Metric, Quantity};

/// The target and its pods, as one sync finds them for one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pods {
    /// The target's `spec.replicas`.
    pub requested: u32,
    /// The target's `status.replicas`, over which an Object or External average is taken.
    pub existing: u32,
    /// Pods that are Running and Ready, by which an Object or External value is multiplied.
    pub ready: u32,
    /// Pods whose samples make up a per-pod metric's value.
    pub measured: u32,
    /// Pods whose samples are set aside: those that are Pending and, for CPU only, those that are starting.
    pub unready: u32,
    /// Pods that should have a sample and have none.
    pub unsampled: u32,
}

impl Pods {
    /// Every requested pod is there, ready and measured.
    pub fn settled(count: u32) -> Self {
        Self { requested: count, existing: count, ready: count, measured: count, unready: 0, unsampled: 0 }
    }
}

/// The status rounds a per-pod value down, so the pods' true total lies between two ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Least,
    Most,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proposal {
    pub replicas: u32,
    pub basis: Basis,
}

/// How a proposal came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    WithinTolerance,
    /// The ratio of value to target, times this many pods.
    Ratio {
        pods: u32,
    },
    /// The same, with the value that results once pods without a usable sample are filled in.
    Recounted {
        pods: u32,
        value: Quantity,
    },
    /// Filling those pods in has cancelled the move.
    Cancelled,
}

/// `None` if the metric has no value, or the controller could not have used it.
pub fn propose(metric: &Metric, pods: Pods, tolerance: Tolerance, rounding: Rounding) -> Option<Proposal> {
    let ratio = metric.pressure()?;
    let (value, target) = (metric.current?.millis(), metric.target?.millis());
    let holding = |replicas| Proposal { replicas, basis: Basis::WithinTolerance };
    let times = |pods| Proposal { replicas: Bounds::round_up(ratio * f64::from(pods)), basis: Basis::Ratio { pods } };
    let is_within = tolerance.push(ratio).is_none();

    if pods.requested == 0 {
        return if metric.source.is_per_pod() { None } else { Some(times(1)) };
    }
    if metric.source.is_per_pod() {
        if pods.measured == 0 {
            return None;
        }
        if pods.unsampled > 0 || (pods.unready > 0 && ratio > 1.0) {
            return Some(recount(metric.aim, value, target, pods, tolerance, rounding));
        }
        return Some(if is_within { holding(pods.requested) } else { times(pods.measured) });
    }
    if metric.aim == Aim::Value {
        return Some(if is_within { holding(pods.requested) } else { times(pods.ready) });
    }
    if pods.existing == 0 {
        return None;
    }
    if is_within {
        return Some(holding(pods.existing));
    }
    // The status holds the total divided by the pods and rounded up. This is the least total that gives it.
    let total = (value - 1).saturating_mul(pods.existing.into()).saturating_add(1);
    Some(Proposal {
        replicas: Bounds::round_up(total as f64 / target as f64),
        basis: Basis::Ratio { pods: pods.existing },
    })
}

/// Fills in the pods that have no usable sample, so as to damp the move, and works the ratio out again.
fn recount(aim: Aim, value: i128, target: i128, pods: Pods, tolerance: Tolerance, rounding: Rounding) -> Proposal {
    // In thousandths. Utilisation is counted in whole percents.
    let step = if aim == Aim::Utilization { 1000 } else { 1 };
    let measured = i128::from(pods.measured);
    let mut total = match rounding {
        Rounding::Least => value.saturating_mul(measured),
        Rounding::Most => (value + step).saturating_mul(measured) - 1,
    };
    let mut counted = pods.measured.saturating_add(pods.unsampled);
    let direction = if value > target { Direction::Up } else { Direction::Down };
    match direction {
        Direction::Up => counted = counted.saturating_add(pods.unready),
        Direction::Down => {
            let assumed = if aim == Aim::Utilization { target.max(100 * step) } else { target };
            total = total.saturating_add(assumed.saturating_mul(pods.unsampled.into()));
        }
    }
    let recounted = total / i128::from(counted) / step * step;
    let ratio = recounted as f64 / target as f64;
    let replicas = Bounds::round_up(ratio * f64::from(counted));

    let still_pushes = tolerance.push(ratio) == Some(direction);
    let moves_against = Direction::between(pods.requested, replicas).is_some_and(|moves| moves != direction);
    if !still_pushes || moves_against {
        return Proposal { replicas: pods.requested, basis: Basis::Cancelled };
    }
    let value = Quantity::from_millis(i64::try_from(recounted).unwrap_or(i64::MAX));
    Proposal { replicas, basis: Basis::Recounted { pods: counted, value } }
}
