//! The HPA controller's replica arithmetic, as far as a client can follow it.
//!
//! Per-pod samples and the controller's flags are out of sight, so every result is an estimate.

use std::cmp::Ordering;

use crate::model::{Aim, Bounds, Metric, Row, Rules, TargetStatus};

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
}

/// The count that the load asks for, with no bounds or rate limits.
pub fn demand(row: &Row) -> Option<u32> {
    let metrics = &row.autoscaler.metrics;
    let largest = metrics.iter().filter_map(|metric| proposal(row, metric)).map(|proposal| proposal.replicas).max()?;
    // A metric that cannot be read might ask for anything, so the rest only count when they ask for more.
    let complete = metrics.iter().all(|metric| metric.current.is_some());
    (complete || largest >= row.autoscaler.status.current).then_some(largest)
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
        });
    }
    let ready = row.ready().filter(|ready| *ready > 0 && row.requested() == Some(current));
    let pods = if total_over_pods { current } else { ready.map_or(current, |ready| ready.min(current)) };

    let push = direction(row, ratio);
    let hold = Proposal { replicas: current, pods, push: Ordering::Equal };
    // On the way up, the controller counts pods that are not ready as using nothing.
    let diluted = || direction(row, ratio * f64::from(pods) / f64::from(current)) != Ordering::Greater;
    if push == Ordering::Equal || push == Ordering::Greater && metric.source.is_per_pod() && diluted() {
        return Some(hold);
    }
    let replicas = if total_over_pods {
        // The status holds the total divided by the pods and rounded up; undo that rounding's last step.
        let total = (metric.current?.millis() - 1).saturating_mul(pods.into()).saturating_add(1);
        ceil(total as f64 / metric.target?.millis() as f64)
    } else {
        ceil(ratio * f64::from(pods))
    };
    Some(Proposal { replicas, pods, push })
}

/// Which way a ratio pushes, once the tolerance is allowed for.
pub fn direction(row: &Row, ratio: f64) -> Ordering {
    let behavior = row.autoscaler.behavior.as_deref();
    let tolerance = |rules: Option<&Rules>| {
        rules.and_then(|rules| rules.tolerance).map_or(DEFAULT_TOLERANCE, |value| value.to_f64())
    };
    if ratio > 1.0 + tolerance(behavior.map(|behavior| &behavior.up)) {
        Ordering::Greater
    } else if ratio < 1.0 - tolerance(behavior.map(|behavior| &behavior.down)) {
        Ordering::Less
    } else {
        Ordering::Equal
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
