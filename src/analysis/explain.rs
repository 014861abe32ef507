//! Why a row is as it is, with the real numbers: the Why panel, and `scaletop explain`.

use std::cmp::Ordering;

use super::{
    demand::{Limiter, allowed, demand, proposal, tolerances},
    state::{Hold, floor, hold},
    summary::{held_by, summary},
};
use crate::model::{Aim, Finding, Metric, Note, Quantity, Row, Select, State, Text, Time, shell_word};

pub struct Explanation<'a> {
    pub summary: String,
    pub metrics: Vec<Working<'a>>,
    /// What became of the winning count.
    pub outcome: Option<String>,
    /// Each finding with its next step. A cause that the summary has given is not repeated.
    pub findings: Vec<Note>,
    /// The words of the command that wakes a target that was set to zero.
    pub command: Option<Vec<String>>,
}

pub struct Working<'a> {
    pub metric: &'a Metric,
    pub arithmetic: String,
    /// The values at which this metric would next move the count.
    pub thresholds: Option<String>,
}

pub fn explain<'a>(row: &'a Row, kubectl_flags: &[Text], now: Time) -> Explanation<'a> {
    let summary = summary(row, now);
    let asked = |metric| proposal(row, metric).map(|proposal| proposal.replicas);
    let contest = row.metrics().filter_map(asked).count() > 1;
    let winner = row.autoscaler.metrics.iter().rev().max_by_key(|metric| asked(metric)).filter(|_| contest);
    let working = |metric: &'a Metric| Working {
        metric,
        arithmetic: arithmetic(row, metric)
            + if winner.is_some_and(|winner| std::ptr::eq(winner, metric)) { " ← wins" } else { "" },
        thresholds: thresholds(row, metric),
    };
    let note = |finding: &Finding| {
        let told = summary.contains(&finding.message) || finding.id == "capped";
        let cause = if told { String::new() } else { format!("{} ", finding.message) };
        Note::new(finding.severity.tone(), format!("{}: {cause}{}", finding.id, finding.next_step))
    };
    Explanation {
        metrics: row.metrics().map(working).collect(),
        outcome: outcome(row),
        findings: row.findings.iter().map(note).collect(),
        command: (row.state == State::Disabled).then(|| wake_command(row, kubectl_flags)),
        summary,
    }
}

/// `ceil(10 × 150% / 60%) = 25`.
pub fn arithmetic(row: &Row, metric: &Metric) -> String {
    let (current, target) = (metric.show(metric.current), metric.show(metric.target));
    match proposal(row, metric) {
        None => format!("{current} / {target}"),
        Some(proposal) if proposal.diluted => {
            format!("{current} / {target} holds {}: pods that are not ready count as idle", proposal.replicas)
        }
        Some(proposal) if proposal.push == Ordering::Equal => {
            format!("{current} / {target} is within tolerance: {}", proposal.replicas)
        }
        Some(proposal) => format!("ceil({} × {current} / {target}) = {}", proposal.pods, proposal.replicas),
    }
}

/// The metric values past which the count next moves, at the count that it has now.
pub fn next_moves(row: &Row, metric: &Metric) -> [Option<Quantity>; 2] {
    let can_move = matches!(row.state, State::Steady | State::Holding | State::AtMax | State::Capped);
    let Some((count, target)) =
        row.count().zip(metric.target).filter(|(count, _)| can_move && *count > 0 && metric.current.is_some())
    else {
        return [None; 2];
    };
    let [up, down] = tolerances(row);
    let at = |ratio: f64| {
        // The controller sees utilisation in whole percents.
        let value = (target.to_f64() * ratio * 1000.0).round();
        Quantity::from_millis(if metric.aim == Aim::Utilization { value as i64 / 1000 * 1000 } else { value as i64 })
    };
    // Falling needs both to leave the tolerance and to round up to one pod fewer.
    let fall = (1.0 - down).min(f64::from(count - 1) / f64::from(count));
    let behavior = row.autoscaler.behavior.as_deref();
    let may_rise = behavior.is_none_or(|behavior| behavior.up.select != Select::Disabled);
    let may_fall = behavior.is_none_or(|behavior| behavior.down.select != Select::Disabled)
        && row.metrics().all(|metric| metric.current.is_some());
    [
        (may_rise && count < row.autoscaler.bounds().max).then(|| at(1.0 + up)),
        (may_fall && count > floor(row)).then(|| at(fall)),
    ]
}

fn thresholds(row: &Row, metric: &Metric) -> Option<String> {
    let parts = ["up above", "down below"].into_iter().zip(next_moves(row, metric));
    let parts: Vec<_> =
        parts.filter_map(|(words, value)| Some(format!("{words} ~{}", metric.show(Some(value?))))).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn outcome(row: &Row) -> Option<String> {
    let bounds = row.autoscaler.bounds();
    let demand = demand(row).filter(|_| row.state != State::Failing)?;
    let (count, limiter) = allowed(row)?;
    let cause = match (hold(row).filter(|_| row.state == State::Holding), limiter) {
        (Some(hold @ (Hold::Window(_) | Hold::Rate(_))), _) => {
            return Some(format!("~{demand} is held at {} {}.", row.count()?, held_by(row, hold)));
        }
        (_, None) => return None,
        (_, Some(Limiter::Max)) => format!("by max {}", bounds.max),
        (_, Some(Limiter::Min)) => format!("by min {}", floor(row)),
        (_, Some(Limiter::Rate(direction))) => held_by(row, Hold::Rate(direction)),
    };
    Some(format!("~{demand} is {} to {count} {cause}.", if count < demand { "cut" } else { "raised" }))
}

fn wake_command(row: &Row, kubectl_flags: &[Text]) -> Vec<String> {
    let target = &row.autoscaler.target;
    let group = if ["", "apps"].contains(&target.kind.group.as_str()) {
        String::new()
    } else {
        format!(".{}", target.kind.group)
    };
    let (object, replicas) = (
        format!("{}{group}/{}", target.kind.name.to_lowercase(), target.name),
        format!("--replicas={}", row.autoscaler.bounds().min.max(1)),
    );
    // The kind is the cluster's text, and must not be read as a flag.
    let guard = object.starts_with('-').then_some("--");
    let words = ["kubectl"]
        .into_iter()
        .chain(kubectl_flags.iter().map(Text::as_str))
        .chain(["-n", &target.namespace, "scale", &replicas])
        .chain(guard);
    words.chain([object.as_str()]).map(shell_word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        analysis::fixture::{Hpa, NOW},
        model::Condition,
    };

    fn lines(hpa: Hpa) -> Vec<String> {
        let row = hpa.row();
        let Explanation { metrics, outcome, command, .. } = explain(&row, &[], NOW);
        metrics
            .into_iter()
            .flat_map(|working| [Some(working.arithmetic), working.thresholds])
            .chain([outcome, command.map(|words| words.join(" "))])
            .flatten()
            .collect()
    }

    #[test]
    fn the_winner_and_what_held_it_are_named() {
        let memory = Metric { current: Some(Quantity::whole(70)), ..Metric::utilization("memory", 70) };
        assert_eq!(
            lines(Hpa::at(10).cpu(150).metric(memory).condition(Condition::LIMITED, true, "TooManyReplicas")),
            [
                "ceil(10 × 150% / 60%) = 25 ← wins",
                "down below ~54%",
                "70% / 70% is within tolerance: 10",
                "down below ~63%",
                "~25 is cut to 10 by max 10."
            ]
        );
        assert_eq!(lines(Hpa::at(2).cpu(300).desired(4))[1], "~10 is cut to 4 by the default scale-up rate.");
        assert_eq!(
            lines(Hpa::at(2).cpu(6)),
            ["ceil(2 × 6% / 60%) = 1", "up above ~66%", "~1 is raised to 2 by min 2."]
        );
    }

    #[test]
    fn the_thresholds_are_where_demand_really_moves() {
        for count in 3..10 {
            let row = Hpa::at(count).row();
            let [up, down] = next_moves(&row, &row.autoscaler.metrics[0]).map(|value| value.unwrap().to_f64() as u32);
            let at = |cpu| demand(&Hpa::at(count).cpu(cpu).row()).unwrap().cmp(&count);
            assert_eq!(
                [at(up + 1), at(up), at(down + 1), at(down - 1)],
                [Ordering::Greater, Ordering::Equal, Ordering::Equal, Ordering::Less],
                "{count}"
            );
        }
    }

    #[test]
    fn a_disabled_row_gives_the_command_that_wakes_it() {
        let off = Hpa::at(0)
            .cpu(None)
            .condition(Condition::ACTIVE, false, "ScalingDisabled")
            .with(|hpa| hpa.target.name = "a b".into());
        assert_eq!(lines(off)[1], "kubectl -n shop scale --replicas=2 'deployment/a b'");
    }
}
