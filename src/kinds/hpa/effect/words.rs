//! Phrases that the predictions share.

use crate::model::{Condition, Note, Row, Tone, plural};

/// As far as is known, the replicas that run are just those that are requested.
pub fn all_run(row: &Row) -> bool {
    row.target.replicas().is_none_or(|counts| counts.ready.unwrap_or(counts.existing) == counts.requested)
}

/// `8 replicas run now`, or `20 replicas are requested (5 made, 4 ready)`.
pub fn replicas_now(row: &Row) -> String {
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
pub fn no_effect(row: &Row, why: &str) -> Note {
    if row.autoscaler.status.reason(Condition::LIMITED) == "TooManyReplicas" {
        Note::new(
            Tone::Warning,
            format!("The count stays for now: {why}. The controller last asked for more than max."),
        )
    } else {
        Note::new(Tone::Plain, format!("Nothing happens at once: {why}."))
    }
}
