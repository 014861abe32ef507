//! A row's state in one or two plain sentences.

use super::{
    demand::demand,
    findings::without_preamble,
    headroom::partition_limit,
    keda,
    state::{Hold, desired, hold},
};
use crate::{
    controller::{Direction, rules},
    model::{Kind, Row, State, Time, age, or_unknown, plural, span},
};

/// Findings that explain more than the state does, and so are said first.
const LEADING: [&str; 8] = [
    "target-missing",
    "duplicate-target",
    "controller-stalled",
    "no-cluster-autoscaler",
    "missing-request",
    "metric-unavailable",
    "not-ready",
    "unexplained-count",
];

pub fn summary(row: &Row, now: Time) -> String {
    let leading = row.findings.iter().find(|finding| LEADING.contains(&finding.id));
    // A failing row's state says nothing, so it is told by whichever finding it has.
    let Some(finding) = leading.or(row.findings.first().filter(|_| row.state == State::Failing)) else {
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
        State::Paused if autoscaler.is_paused() => format!("Paused in KEDA at {count}."),
        State::Paused => format!("Kept at zero by {}. Work cannot wake it.", keda::PAUSED_SCALE_OUT),
        State::Failing | State::NoMetrics => {
            let cause = autoscaler.status.stopped_at().map_or("?", |stop| without_preamble(&stop.message));
            format!("It stays at {count}: {cause}.")
        }
        State::Idle if row.key().kind() == Kind::MachineAutoscaler => {
            "No machines. It grows when pods need a node.".to_owned()
        }
        State::Idle => match &row.evidence.parked_by {
            Some(parked_by) => format!("Kept at zero by {parked_by}."),
            None => "At zero by design. It wakes when there is work.".to_owned(),
        },
        State::Disabled => format!("{target} was set to zero, which switches autoscaling off."),
        State::Pinned => format!("Pinned at {}: min equals max.{load}", bounds.max),
        State::New => "The controller has not read its metrics yet.".to_owned(),
        State::Capped => format!("Held at max {}{lasting}.{load}", bounds.max),
        State::ScalingUp if row.count() == Some(0) && autoscaler.keda().is_some() => {
            format!("{target} is at zero. KEDA restores it to {} at its next poll.", bounds.min.max(1))
        }
        State::ScalingUp | State::ScalingDown => moving(row) + &load,
        State::Holding => match hold(row).unwrap_or(Hold::DeadMetric) {
            Hold::Cooldown => {
                format!("No trigger is active. KEDA takes it to zero {}.", keda::when_cooldown_ends(row, now))
            }
            hold => format!("Held at {count} {}.{load}", held_by(row, hold)),
        },
        State::AtMax if row.key().kind() == Kind::MachineAutoscaler => {
            format!("At max {}: it cannot add a machine.", bounds.max)
        }
        State::AtMax => match reservation(row) {
            Some(reservation) => format!("At max {}. {reservation}", bounds.max),
            None if demand(row).is_none() => format!("At max {}.", bounds.max),
            None => format!("At max {}, which is enough for the load.", bounds.max),
        },
        State::Steady => {
            let words = if row.count() == Some(bounds.min) { "Resting at min" } else { "Steady at" };
            match reservation(row) {
                Some(reservation) => format!("{words} {count}. {reservation}"),
                None => format!("{words} {count}."),
            }
        }
    }
}

/// Why a count that stands still is no proof that it suits the load.
fn reservation(row: &Row) -> Option<String> {
    if let (Some(ready), Some(requested)) = (row.ready(), row.requested())
        && ready < requested
    {
        return Some(format!("{ready} of {requested} are ready."));
    }
    if let Some(metric) = partition_limit(row) {
        return Some(format!(
            "{} reads exactly its target, as any backlog does with one replica for each Kafka partition, so the real lag is unknown.",
            metric.name
        ));
    }
    let keda = row.autoscaler.keda()?;
    if keda.forced_active {
        Some(format!("{} keeps it from going to zero.", keda::FORCE_ACTIVATION))
    } else if keda.scale_out_paused {
        Some(format!("{} keeps it from growing.", keda::PAUSED_SCALE_OUT))
    } else if keda.scale_in_paused {
        Some(format!("{} keeps it from shrinking.", keda::PAUSED_SCALE_IN))
    } else {
        None
    }
}

fn moving(row: &Row) -> String {
    let bounds = row.autoscaler.bounds();
    let count = row.count().unwrap_or_default();
    let goal = match desired(row) {
        Some(desired) => desired.max(bounds.min).min(bounds.max),
        None if row.enforces_min() == Some(true) => count.max(bounds.min),
        None => count,
    };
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
pub fn held_by(row: &Row, hold: Hold) -> String {
    let behavior = row.autoscaler.behavior.as_deref();
    let keda = row.autoscaler.keda();
    match hold {
        Hold::Window(direction) => match behavior.and_then(|behavior| rules(behavior, direction).window) {
            Some(seconds) => format!("by the {} window of {}", direction.name(), span(seconds)),
            None => format!("by the {} window", direction.name()),
        },
        // KEDA carries these two out by disabling that direction in the HPA.
        Hold::Rate(Direction::Up) if keda.is_some_and(|keda| keda.scale_out_paused) => {
            format!("by {}", keda::PAUSED_SCALE_OUT)
        }
        Hold::Rate(Direction::Down) if keda.is_some_and(|keda| keda.scale_in_paused) => {
            format!("by {}", keda::PAUSED_SCALE_IN)
        }
        Hold::Rate(direction) => match behavior {
            Some(behavior) => format!("by the {} policy ({})", direction.name(), rules(behavior, direction).rate()),
            None => format!("by the default {} rate", direction.name()),
        },
        Hold::DeadMetric => "by a metric that cannot be read".to_owned(),
        Hold::Cooldown => "by KEDA's cooldown".to_owned(),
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
