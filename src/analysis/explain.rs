//! Why a row is as it is, with the real numbers: the Why panel, and `scaletop explain`.

use super::{
    demand::{demand, estimate, proposal, tolerance, winner},
    headroom::overflowed_metric,
    last_sync::{LastSync, Window},
    state::{Hold, floor, is_disabled},
    summary::{held_by, summary},
};
use crate::{
    controller::{Basis, Direction, Limit},
    model::{Aim, Finding, Metric, Note, Quantity, Row, State, Text, Time, shell_word},
};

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
    let has_contest = row.metrics().filter_map(|metric| proposal(row, metric)).count() > 1;
    let winner = winner(row).filter(|_| has_contest);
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
    let Some(proposal) = proposal(row, metric) else {
        if overflowed_metric(row) == Some(metric) {
            return format!("{current} / {target}: the value is negative or has overflowed");
        }
        return format!("{current} / {target}");
    };
    let replicas = proposal.replicas;
    match proposal.basis {
        Basis::WithinTolerance => format!("{current} / {target} is within tolerance: {replicas}"),
        Basis::Ratio { pods } => format!("ceil({pods} × {current} / {target}) = {replicas}"),
        Basis::Recounted { pods, value } => format!(
            "ceil({pods} × {} / {target}) = {replicas}: {current} spread over pods that are not ready too",
            metric.show(Some(value))
        ),
        Basis::Cancelled => format!("{current} / {target} holds {replicas}: pods that are not ready count as idle"),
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
    // With pods missing or to spare, the count does not follow the ratio as it does at rest.
    let is_at_rest = row
        .target
        .replicas()
        .is_none_or(|counts| counts.existing == count && counts.ready.is_none_or(|ready| ready == count));
    if !is_at_rest || row.finding("unexplained-count").is_some() {
        return [None; 2];
    }
    let tolerance = tolerance(row);
    let at = |ratio: f64| {
        // The controller sees utilisation in whole percents.
        let value = (target.to_f64() * ratio * 1000.0).round();
        Quantity::from_millis(if metric.aim == Aim::Utilization { value as i64 / 1000 * 1000 } else { value as i64 })
    };
    // Falling needs both to leave the tolerance and to round up to one pod fewer.
    let fall = (1.0 - tolerance.down).min(f64::from(count - 1) / f64::from(count));
    let may_rise = !is_disabled(row, Direction::Up);
    let may_fall = !is_disabled(row, Direction::Down) && row.metrics().all(|metric| metric.current.is_some());
    [
        (may_rise && count < row.autoscaler.bounds().max).then(|| at(1.0 + tolerance.up)),
        (may_fall && count > floor(row)).then(|| at(fall)),
    ]
}

fn thresholds(row: &Row, metric: &Metric) -> Option<String> {
    let parts = ["up above", "down below"].into_iter().zip(next_moves(row, metric));
    let parts: Vec<_> =
        parts.filter_map(|(words, value)| Some(format!("{words} ~{}", metric.show(Some(value?))))).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// Names a limit only where the controller does.
fn outcome(row: &Row) -> Option<String> {
    if row.state == State::Failing {
        return None;
    }
    let sync = LastSync::of(row)?;
    let estimate = estimate(row)?;
    let count = sync.desired;
    let Some(demand) = demand(row) else {
        let side = if estimate < *sync.demand().start() { "more" } else { "fewer" };
        return Some(format!("The controller asks for {side} than this arithmetic gives."));
    };
    if demand == count {
        return (estimate != count).then(|| format!("The controller asks for {count}, not ~{estimate}."));
    }
    let (verb, cause) = match (sync.limit, sync.window) {
        (Some(Limit::Max), _) if demand > count => ("cut to", format!("by max {count}")),
        (Some(Limit::Min), _) if demand < count => ("raised to", format!("by min {count}")),
        (Some(Limit::Rate(direction)), _) if Direction::between(count, demand) == Some(direction) => {
            let verb = match direction {
                _ if row.state == State::Holding => "held at",
                Direction::Up => "cut to",
                Direction::Down => "raised to",
            };
            (verb, held_by(row, Hold::Rate(direction)))
        }
        (_, Window::Held(direction) | Window::MayHaveHeld(direction)) => {
            ("held at", held_by(row, Hold::Window(direction)))
        }
        _ => return None,
    };
    Some(format!("~{demand} is {verb} {count} {cause}."))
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
    use std::cmp::Ordering;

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
        assert_eq!(
            lines(Hpa::at(2).cpu(300).desired(4).limited("ScaleUpLimit"))[1],
            "~10 is cut to 4 by the default scale-up rate."
        );
        assert_eq!(
            lines(Hpa::at(2).cpu(6).limited("TooFewReplicas")),
            ["ceil(2 × 6% / 60%) = 1", "up above ~66%", "~1 is raised to 2 by min 2."]
        );
    }

    #[test]
    fn the_thresholds_are_where_demand_really_moves() {
        for count in 3..10 {
            let row = Hpa::at(count).row();
            let [up, down] = next_moves(&row, &row.autoscaler.metrics[0]).map(|value| value.unwrap().to_f64() as u32);
            let at = |cpu| estimate(&Hpa::at(count).cpu(cpu).row()).unwrap().cmp(&count);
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
