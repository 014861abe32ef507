//! A row's state in one or two plain sentences.

use std::cmp::Ordering;

use super::{
    demand::demand,
    findings::without_preamble,
    state::{Hold, desired, hold},
};
use crate::model::{Kind, Row, State, Time, age, or_unknown, plural, span};

/// Findings that explain more than the state does, and so are said first.
const LEADING: [&str; 7] = [
    "target-missing",
    "duplicate-target",
    "controller-stalled",
    "no-cluster-autoscaler",
    "missing-request",
    "metric-unavailable",
    "not-ready",
];

pub fn summary(row: &Row, now: Time) -> String {
    let Some(finding) = row.findings.iter().find(|finding| LEADING.contains(&finding.id)) else {
        return state(row, now);
    };
    let says_more =
        matches!(row.state, State::Capped | State::Disabled | State::ScalingUp | State::ScalingDown | State::Pinned);
    if says_more && finding.id != "controller-stalled" {
        format!("{} {}", state(row, now), finding.message)
    } else {
        finding.message.clone()
    }
}

fn state(row: &Row, now: Time) -> String {
    let autoscaler = &row.autoscaler;
    let (bounds, target) = (autoscaler.bounds(), &autoscaler.target);
    let count = or_unknown(row.count());
    let lasting = row.since.map(|since| format!(" for {}", age(since, now).0)).unwrap_or_default();
    let load = demand(row).map(|demand| format!(" Load asks for ~{demand}.")).unwrap_or_default();
    match row.state {
        State::Paused => format!("Paused in KEDA at {count}."),
        State::Failing | State::NoMetrics => {
            let cause = autoscaler.status.stopped_at().map_or("?", |stop| without_preamble(&stop.message));
            format!("It stays at {count}: {cause}.")
        }
        State::Idle if row.key().kind() == Kind::MachineAutoscaler => {
            "No machines. It grows when pods need a node.".to_owned()
        }
        State::Idle => "At zero by design. It wakes when there is work.".to_owned(),
        State::Disabled => format!("{target} was set to zero, which switches autoscaling off."),
        State::Pinned => format!("Pinned at {}: min equals max.{load}", bounds.max),
        State::New => "The controller has not read its metrics yet.".to_owned(),
        State::Capped => format!("Held at max {}{lasting}.{load}", bounds.max),
        State::ScalingUp | State::ScalingDown => moving(row) + &load,
        State::Holding => format!("Held at {count} {}.{load}", held_by(row, hold(row).unwrap_or(Hold::DeadMetric))),
        State::AtMax if row.key().kind() == Kind::MachineAutoscaler => {
            format!("At max {}: it cannot add a machine.", bounds.max)
        }
        State::AtMax => format!("At max {}, which is enough for the load.", bounds.max),
        State::Steady if row.count() == Some(bounds.min) => format!("Resting at min {count}."),
        State::Steady => format!("Steady at {count}."),
    }
}

fn moving(row: &Row) -> String {
    let bounds = row.autoscaler.bounds();
    let count = row.count().unwrap_or_default();
    let goal = desired(row).map_or(count, |desired| desired.max(bounds.min).min(bounds.max));
    match (row.state, row.target.replicas()) {
        (State::ScalingDown, Some(counts)) if goal == count => {
            format!("Scaling down to {goal}; {} still exist.", counts.existing)
        }
        (State::ScalingDown, _) => format!("Scaling down to {goal}."),
        _ if goal > count => format!("Scaling up from {count} to {goal}."),
        _ => match row.ready() {
            Some(ready) if ready < goal => format!("Scaling up to {goal}; {} ready.", plural(ready, "replica")),
            _ => format!("Scaling up; {count} requested so far."),
        },
    }
}

/// `by the scale-down window of 5m`.
pub(super) fn held_by(row: &Row, hold: Hold) -> String {
    let behavior = row.autoscaler.behavior.as_deref();
    let side = |direction| match direction {
        Ordering::Less => ("scale-down", behavior.map(|behavior| &behavior.down)),
        Ordering::Equal | Ordering::Greater => ("scale-up", behavior.map(|behavior| &behavior.up)),
    };
    match hold {
        Hold::Window(direction) => {
            let (name, rules) = side(direction);
            let length = rules.and_then(|rules| rules.window).map(|seconds| format!(" of {}", span(seconds)));
            format!("by the {name} window{}", length.unwrap_or_default())
        }
        Hold::Rate(direction) => match side(direction) {
            (name, Some(rules)) => format!("by the {name} policy ({})", rules.rate()),
            (name, None) => format!("by the default {name} rate"),
        },
        Hold::DeadMetric => "by a metric that cannot be read".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;
    use crate::{
        analysis::fixture::{Hpa, NOW},
        model::{Condition, Metric},
    };

    #[test]
    fn sentences_carry_the_numbers() {
        let of = |hpa: Hpa| summary(&hpa.row(), NOW);
        let capped = Hpa::at(10).cpu(150).condition(Condition::LIMITED, true, "TooManyReplicas");
        let capped = capped.with(|hpa| hpa.status.last_scaled = Some(NOW - TimeDelta::minutes(12)));
        assert_eq!(of(capped), "Held at max 10 for 12m. Load asks for ~25.");
        assert_eq!(of(Hpa::at(2).cpu(5)), "Resting at min 2.");
        assert_eq!(
            of(Hpa::at(4).cpu(120).desired(8).target(8, 5)),
            "Scaling up to 8; 5 replicas ready. Load asks for ~8."
        );
        let half_blind = Hpa::at(6).cpu(5).metric(Metric::utilization("memory", 70));
        assert_eq!(
            of(half_blind.condition(Condition::ACTIVE, false, "FailedGetResourceMetric")),
            "memory cannot be read, which blocks scaling down: the controller's words."
        );
    }
}
