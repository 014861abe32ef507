//! A node group, whose bounds limit its autoscaler and are not enforced like an HPA's.

use crate::model::{Change, Note, Row, Tone, plural};

pub fn at_once(change: &Change, row: &Row) -> Note {
    let (before, after) = (change.before(), change.after());
    let Some(count) = row.requested() else {
        return Note::new(Tone::Warning, "How many machines it has is unknown, and so is what this does at once.");
    };
    if count < after.min {
        let (min, more) = (after.min, plural(after.min - count, "machine"));
        match row.enforces_min() {
            Some(true) => {
                let text = format!("min {min} adds {more} within moments, as enforceNodeGroupMinSize is enabled.");
                return Note::new(Tone::Warning, text);
            }
            None if !row.evidence.no_cluster_autoscaler => {
                let text = format!(
                    "min {min} adds {more} if the ClusterAutoscaler, which could not be read, has \
                     enforceNodeGroupMinSize. Otherwise a node group grows only when pods cannot be scheduled."
                );
                return Note::new(Tone::Warning, text);
            }
            Some(false) | None => {}
        }
    }
    if count >= before.max && after.max > count {
        let text =
            format!("This node group is at max; max {} lets it grow if pods are waiting for a node.", after.limit());
        return Note::new(Tone::Active, text);
    }
    if count <= before.min && after.min < count {
        let text = format!("This node group is at min; min {} lets it shrink if nodes are not needed.", after.min);
        return Note::new(Tone::Warning, text);
    }
    let text = "Nothing happens at once: a node group grows only when pods cannot be scheduled, \
                and shrinks only when nodes are not needed.";
    Note::new(Tone::Plain, text)
}
