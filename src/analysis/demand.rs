//! The HPA controller's replica arithmetic, as far as a client can follow it.
//!
//! Per-pod samples and the controller's flags are out of sight, so every result is an estimate.

use std::cmp::Ordering;

use super::state::floor;
use crate::model::{Aim, Bounds, Condition, Metric, Minor, Policy, PolicyUnit, Row, Rules, Select, TargetStatus};

/// The controller's default for `--horizontal-pod-autoscaler-tolerance`.
const DEFAULT_TOLERANCE: f64 = 0.1;

/// The count that one metric asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proposal {
    pub replicas: u32,
    /// How many pods the metric's ratio was multiplied by.
    pub pods: u32,
    /// Which way the metric pushes; `Equal` is inside the tolerance.
    pub push: Ordering,
    /// It would push up, but for the pods that are not ready.
    pub diluted: bool,
}

/// The count that the load asks for, with no bounds or rate limits.
pub fn demand(row: &Row) -> Option<u32> {
    let metrics = &row.autoscaler.metrics;
    let largest = metrics.iter().filter_map(|metric| proposal(row, metric)).map(|proposal| proposal.replicas).max()?;
    // A metric that cannot be read might ask for anything, so the rest only count when they ask for more.
    let complete = metrics.iter().all(|metric| metric.current.is_some());
    (complete || largest >= row.autoscaler.status.current).then_some(largest)
}

/// Old controllers keep every value when a sync stops, an earlier sync's placeholder included. A sync
/// stops only if what it can read asks for fewer replicas, so values that ask for no fewer are old.
pub(super) fn values_are_frozen(row: &Row) -> bool {
    row.evidence.kubernetes.is_some_and(|version| version < Minor(1, 29))
        && row.autoscaler.status.stopped_at().is_some_and(Condition::is_metric_failure)
        && demand(row).is_some()
}

pub fn proposal(row: &Row, metric: &Metric) -> Option<Proposal> {
    let ratio = metric.pressure().filter(|_| row.target != TargetStatus::Missing)?;
    // The values were measured at the last sync, so they go with the count at that sync.
    let current = row.autoscaler.status.current;
    let total_over_pods = !metric.source.is_per_pod() && metric.aim == Aim::AverageValue;
    if current == 0 {
        return (!metric.source.is_per_pod()).then(|| Proposal {
            replicas: ceil(ratio),
            pods: 1,
            push: Ordering::Greater,
            diluted: false,
        });
    }
    let ready = row.ready().filter(|ready| *ready > 0 && row.requested() == Some(current));
    let pods = if total_over_pods { current } else { ready.map_or(current, |ready| ready.min(current)) };

    let push = direction(row, ratio);
    // On the way up, the controller counts pods that are not ready as using nothing.
    let diluted = push.is_gt()
        && metric.source.is_per_pod()
        && pods < current
        && !direction(row, ratio * f64::from(pods) / f64::from(current)).is_gt();
    if push.is_eq() || diluted {
        return Some(Proposal { replicas: current, pods, push: Ordering::Equal, diluted });
    }
    let replicas = if total_over_pods {
        // The status holds the total divided by the pods and rounded up; undo that rounding's last step.
        let total = (metric.current?.millis() - 1).saturating_mul(pods.into()).saturating_add(1);
        ceil(total as f64 / metric.target?.millis() as f64)
    } else {
        ceil(ratio * f64::from(pods))
    };
    Some(Proposal { replicas, pods, push, diluted: false })
}

/// The tolerances for scaling up and down.
pub fn tolerances(row: &Row) -> [f64; 2] {
    let of = |rules: &Rules| rules.tolerance.map_or(DEFAULT_TOLERANCE, |value| value.to_f64());
    row.autoscaler.behavior.as_deref().map_or([DEFAULT_TOLERANCE; 2], |behavior| [of(&behavior.up), of(&behavior.down)])
}

/// Which way a ratio pushes, once the tolerance is allowed for.
pub fn direction(row: &Row, ratio: f64) -> Ordering {
    let [up, down] = tolerances(row);
    // The two forms round differently: exactly 10% over is outside the first and inside the second.
    let within = match row.evidence.kubernetes {
        Some(version) if version < Minor(1, 33) => (1.0 - ratio).abs() <= up,
        _ => (1.0 - down..=1.0 + up).contains(&ratio),
    };
    if within { Ordering::Equal } else { ratio.total_cmp(&1.0) }
}

/// What kept a sync from giving the load what it asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limiter {
    Min,
    Max,
    Rate(Ordering),
}

/// The count that the last sync could reach within the bounds and the rate policies.
///
/// The controller's memory is out of sight, so this takes no window to apply, and no other rescale
/// to have used up a policy's period.
pub fn allowed(row: &Row) -> Option<(u32, Option<Limiter>)> {
    let (demand, current) = (demand(row)?, row.autoscaler.status.current);
    let (min, max) = (floor(row), row.autoscaler.bounds().max);
    let (least, most) = match row.autoscaler.behavior.as_deref() {
        None => (0, current.saturating_mul(2).max(4)),
        Some(behavior) => {
            (reach(&behavior.down, current, Ordering::Less), reach(&behavior.up, current, Ordering::Greater))
        }
    };
    Some(match demand {
        _ if demand > most && most < max => (most, Some(Limiter::Rate(Ordering::Greater))),
        _ if demand > max => (max, Some(Limiter::Max)),
        _ if demand < least && least > min => (least, Some(Limiter::Rate(Ordering::Less))),
        _ if demand < min => (min, Some(Limiter::Min)),
        _ => (demand, None),
    })
}

/// The furthest count that one direction's policies allow from `start`.
fn reach(rules: &Rules, start: u32, direction: Ordering) -> u32 {
    let by = |policy: &Policy| match (policy.unit, direction) {
        (PolicyUnit::Pods, Ordering::Less) => start.saturating_sub(policy.value),
        (PolicyUnit::Pods, _) => start.saturating_add(policy.value),
        (PolicyUnit::Percent, Ordering::Less) => (f64::from(start) * (1.0 - f64::from(policy.value) / 100.0)) as u32,
        (PolicyUnit::Percent, _) => ceil(f64::from(start) * (1.0 + f64::from(policy.value) / 100.0)),
    };
    let limits = rules.policies.iter().map(by);
    let unlimited = if direction.is_lt() { 0 } else { u32::MAX };
    match rules.select {
        Select::Disabled => start,
        Select::Max => limits.max_by_key(|limit| limit.abs_diff(start)).unwrap_or(unlimited),
        Select::Min => limits.min_by_key(|limit| limit.abs_diff(start)).unwrap_or(unlimited),
    }
}

fn ceil(value: f64) -> u32 {
    (value.ceil() as u32).min(Bounds::LARGEST)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        analysis::fixture::Hpa,
        model::{MetricSource, Quantity},
    };

    #[test]
    fn demand_is_the_ratio_times_the_pods() {
        assert_eq!(demand(&Hpa::at(10).cpu(150).row()), Some(25));
        assert_eq!(demand(&Hpa::at(10).cpu(15).row()), Some(3));
    }

    #[test]
    fn the_count_holds_inside_the_tolerance() {
        assert_eq!([53, 54, 66, 67].map(|cpu| demand(&Hpa::at(10).cpu(cpu).row())), [9, 10, 10, 12].map(Some));
    }

    #[test]
    fn a_value_measured_before_a_rescale_goes_with_the_old_count() {
        assert_eq!(demand(&Hpa::at(5).cpu(300).desired(10).target(10, 10).row()), Some(25));
    }

    #[test]
    fn pods_that_are_not_ready_dilute_a_rise() {
        assert_eq!(demand(&Hpa::at(10).cpu(150).target(10, 4).row()), Some(10));
        assert_eq!(demand(&Hpa::at(10).cpu(150).target(10, 8).row()), Some(20));
    }

    #[test]
    fn a_dead_metric_hides_a_fall_but_not_a_rise() {
        let dead = || Metric::utilization("memory", 70);
        assert_eq!(demand(&Hpa::at(4).cpu(15).metric(dead()).row()), None);
        assert_eq!(demand(&Hpa::at(4).cpu(120).metric(dead()).row()), Some(8));
    }

    #[test]
    fn an_average_that_was_rounded_up_does_not_add_a_replica() {
        // A queue of 100 over 3 pods is reported as 33.334 each. At 10 a pod it needs 10 pods, not 11.
        let mut queue = Metric::new(MetricSource::External, "queue", Aim::AverageValue, Some(Quantity::whole(10)));
        queue.current = Quantity::parse("33334m");
        assert_eq!(demand(&Hpa::at(3).metric(queue).row()), Some(10));
    }
}
