//! What a change will do to the replicas.

mod keda;
mod load;
mod machines;
mod zero;

use crate::{
    analysis::{
        headroom::{partition_limit, runaway, shortage},
        keda::differing_hpa_bounds,
    },
    model::{Change, Condition, Kind, Note, Row, State, TargetStatus, Time, Tone, plural},
};

/// What happens as soon as the controller sees the new bounds, and then what else the user should know.
pub fn predict(change: &Change, row: &Row, now: Time) -> Vec<Note> {
    let mut notes = at_once(change, row, now);
    if change.after().max > change.before().max {
        notes.extend(about_a_higher_max(row).map(|text| Note::new(Tone::Warning, text)));
    }
    notes.extend(keda::caveat(change, row));
    // The first note has spoken of an HPA that KEDA does not keep up to date.
    if differing_hpa_bounds(row).is_none()
        && let Some(finding) = row.finding("no-cluster-autoscaler").or_else(|| row.finding("controller-stalled"))
    {
        notes.push(Note::new(Tone::Warning, finding.message.clone()));
    }
    notes
}

fn at_once(change: &Change, row: &Row, now: Time) -> Vec<Note> {
    let (before, after) = (change.before(), change.after());
    if row.target == TargetStatus::Missing {
        return vec![no_effect(row, &format!("{} does not exist", row.autoscaler.target))];
    }
    if row.key().kind() == Kind::MachineAutoscaler {
        return vec![machines::at_once(change, row)];
    }
    if let Some(note) = keda::in_the_way(change, row) {
        return vec![note];
    }
    let Some(count) = row.count() else {
        let text = format!("How many replicas run now is unknown. Any above {} go at the next sync.", after.limit());
        return vec![Note::new(if after.max < before.max { Tone::Warning } else { Tone::Plain }, text)];
    };
    if count == 0 {
        return vec![zero::at_once(change, row)];
    }
    if count < after.min || count > after.max {
        return vec![jump_to_bound(change, row, count)];
    }
    match keda::going_to_zero(change, row, now) {
        Some(note) => vec![note],
        None => load::follow(change, row, count, now),
    }
}

/// The controller sends a count that is outside the bounds straight to the nearer one.
fn jump_to_bound(change: &Change, row: &Row, count: u32) -> Note {
    let (after, replicas) = (change.after(), replicas_now(row));
    let about = if row.requested().is_none() { "~" } else { "" };
    let when = match row.autoscaler.status.failed(Condition::ABLE) {
        Some(_) => "as soon as the controller can scale it again",
        None => "at the next sync",
    };
    if count < after.min {
        let text = format!("{replicas}; min {} adds {about}{} {when}.", after.min, after.min - count);
        return Note::new(Tone::Active, text);
    }
    let max = after.max;
    if all_run(row) {
        let text =
            format!("{replicas}; max {max} removes {about}{} {when}, with no stabilisation window.", count - max);
        return Note::new(Tone::Critical, text);
    }
    let tone = if row.ready().is_some_and(|ready| ready <= max) { Tone::Warning } else { Tone::Critical };
    Note::new(tone, format!("{replicas}; max {max} cuts the request to {max} {when}, with no stabilisation window."))
}

fn about_a_higher_max(row: &Row) -> Option<String> {
    if let Some(shortage) = shortage(row) {
        return Some(format!("A higher max will not help. {shortage}"));
    }
    if let Some(metric) = partition_limit(row) {
        return Some(format!(
            "{} reads exactly its target. If that is because there is one replica for each Kafka partition, \
             the lag may be far higher, and only more partitions would help.",
            metric.name
        ));
    }
    // A row that has room to spare is not about to run anywhere.
    let is_pushing = matches!(row.state, State::Capped | State::ScalingUp | State::AtMax | State::Pinned);
    if is_pushing { runaway(row) } else { None }
}

/// As far as is known, the replicas that run are just those that are requested.
fn all_run(row: &Row) -> bool {
    row.target.replicas().is_none_or(|counts| counts.ready.unwrap_or(counts.existing) == counts.requested)
}

/// `8 replicas run now`, or `20 replicas are requested (5 made, 4 ready)`.
fn replicas_now(row: &Row) -> String {
    let count = row.count().unwrap_or_default();
    let replicas = plural(count, "replica");
    let (run, are) = if count == 1 { ("runs", "is") } else { ("run", "are") };
    let Some(counts) = row.target.replicas() else { return format!("~{replicas} {run} now") };
    match counts.ready {
        _ if all_run(row) => format!("{replicas} {run} now"),
        Some(ready) if counts.existing == count || counts.existing == ready => {
            format!("{replicas} {are} requested ({ready} ready)")
        }
        Some(ready) => format!("{replicas} {are} requested ({} made, {ready} ready)", counts.existing),
        None => format!("{replicas} {are} requested ({} made)", counts.existing),
    }
}

/// The count stays as it is. That is no calm news while the controller says that it wants more than max.
fn no_effect(row: &Row, why: &str) -> Note {
    if row.autoscaler.status.reason(Condition::LIMITED) == "TooManyReplicas" {
        Note::new(
            Tone::Warning,
            format!("The count stays for now: {why}. The controller last asked for more than max."),
        )
    } else {
        Note::new(Tone::Plain, format!("Nothing happens at once: {why}."))
    }
}

#[cfg(test)]
mod tests;
