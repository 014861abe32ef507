//! What a change will do to the running replicas.

use crate::{
    analysis::demand::demand,
    model::{Bounds, Change, Condition, Kind, Note, Particulars, Row, Select, State, TargetStatus, Tone, plural},
};

/// What happens as soon as the controller sees the new bounds.
pub fn at_once(change: &Change, row: &Row) -> Note {
    let (before, after) = (change.before(), change.after());
    let autoscaler = &row.autoscaler;
    let target = &autoscaler.target;
    let nothing = |why: &str| Note::new(Tone::Plain, format!("Nothing happens at once: {why}."));
    if let Particulars::MachineAutoscaler { .. } = autoscaler.particulars {
        return nothing(
            "a node group grows only when pods cannot be scheduled, and shrinks only when nodes are not needed",
        );
    }
    if autoscaler.is_paused() {
        return nothing("it is paused. The new bounds apply when it resumes");
    }
    if row.target == TargetStatus::Missing {
        return nothing(&format!("{target} does not exist"));
    }
    if autoscaler.key.kind() == Kind::ScaledObject
        && autoscaler.status.condition(Condition::ABLE).is_none()
        && matches!(row.state, State::Failing | State::New)
    {
        return nothing("KEDA has no working HPA for it. The new bounds apply once it has");
    }
    let Some(count) = row.count() else {
        let text = format!("How many replicas run now is unknown. Any above {} go at the next sync.", after.limit());
        return Note::new(if after.max < before.max { Tone::Warning } else { Tone::Plain }, text);
    };
    if count == 0 {
        return from_zero(before, after, row);
    }

    let about = if row.requested().is_none() { "~" } else { "" };
    let running = format!("{about}{} {} now", plural(count, "replica"), if count == 1 { "runs" } else { "run" });
    let when = match autoscaler.status.failed(Condition::ABLE) {
        Some(_) => "as soon as the controller can scale it again",
        None => "at the next sync",
    };
    if count > after.max {
        let text = format!(
            "{running}; max {} removes {about}{} {when}, with no stabilisation window.",
            after.max,
            count - after.max
        );
        return Note::new(Tone::Critical, text);
    }
    if count < after.min {
        return Note::new(
            Tone::Active,
            format!("{running}; min {} adds {about}{} {when}.", after.min, after.min - count),
        );
    }
    following_load(before, after, row, count).map_or_else(
        || nothing(&format!("{running}, within the new bounds")),
        |note| Note::new(note.tone, format!("{running}{}", note.text)),
    )
}

/// What else the user should know before counting on the change.
pub fn caveats(change: &Change, row: &Row) -> impl Iterator<Item = Note> {
    let (before, after) = (change.before(), change.after());
    let futile = row
        .finding("not-ready")
        .filter(|_| after.max > before.max)
        .map(|finding| format!("A higher max will not help. {}", finding.message));
    let to_zero = change.key.kind() == Kind::ScaledObject && after.min == 0 && before.min > 0;
    let to_zero = to_zero.then(|| "min 0 lets KEDA remove them all whenever no trigger is active.".to_owned());
    let ignored = row
        .finding("no-cluster-autoscaler")
        .or_else(|| row.finding("controller-stalled"))
        .map(|finding| finding.message.clone());
    futile.into_iter().chain(to_zero).chain(ignored).map(|text| Note::new(Tone::Warning, text))
}

/// The rest of the sentence, where the count is within the new bounds but the load wants another.
fn following_load(before: Bounds, after: Bounds, row: &Row, count: u32) -> Option<Note> {
    let behavior = row.autoscaler.behavior.as_deref();
    let demand = demand(row).filter(|_| row.state != State::Failing)?;
    let asks = format!(" and load asks for ~{demand}");
    let goal = demand.max(after.min).max(1).min(after.max);
    if goal > count && after.max > before.max {
        let limit = match behavior.map(|behavior| &behavior.up) {
            Some(rules) if rules.select == Select::Disabled => {
                return Some(Note::new(Tone::Warning, format!("{asks}, but its scale-up policy is disabled.")));
            }
            Some(_) => "as fast as its scale-up policy allows",
            None if goal > count.saturating_mul(2).max(4) => "in steps from the next sync",
            None => "at the next sync",
        };
        Some(Note::new(Tone::Active, format!("{asks}; max {} lets it grow to ~{goal} {limit}.", after.limit())))
    } else if goal < count.min(before.min) && behavior.is_none_or(|behavior| behavior.down.select != Select::Disabled) {
        let text = format!(
            "{asks}; min {} lets it fall to ~{goal}, at the next sync if load has been this low for its whole scale-down window.",
            after.min
        );
        Some(Note::new(Tone::Warning, text))
    } else {
        (demand > after.max && after.max < before.max)
            .then(|| Note::new(Tone::Warning, format!("{asks}; max {} will cap it.", after.max)))
    }
}

fn from_zero(before: Bounds, after: Bounds, row: &Row) -> Note {
    let autoscaler = &row.autoscaler;
    let target = &autoscaler.target;
    let woken_by_controller = match autoscaler.particulars {
        Particulars::ScaledObject { idle, .. } => idle.is_none(),
        // From 1.36 the controller marks a zero of its own making, and leaves it for any min.
        _ => autoscaler.status.condition("ScaledToZero").is_some_and(|condition| condition.holds == Some(true)),
    };
    match (after.min, row.state) {
        (1.., _) if woken_by_controller => {
            Note::new(Tone::Active, format!("{target} is at zero; min {0} starts {0} at the next sync.", after.min))
        }
        (1.., State::Idle) if before.min == 0 => Note::new(
            Tone::Critical,
            format!(
                "{target} is at zero, and min {} does not wake it: it switches autoscaling off until someone scales it up by hand.",
                after.min
            ),
        ),
        (0, _) | (_, State::Idle) => {
            Note::new(Tone::Plain, format!("Nothing happens at once: {target} is at zero, and only load can wake it."))
        }
        _ => Note::new(
            Tone::Warning,
            format!(
                "Nothing happens: {target} is at zero, where autoscaling is off whatever the bounds. Scale it up by hand to wake it."
            ),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{analysis::fixture::Hpa, model::WrittenBounds};

    fn predict(hpa: Hpa, min: u32, max: u32) -> (Tone, String) {
        let row = hpa.row();
        let note = at_once(&Change::of(&row.autoscaler, WrittenBounds { min: Some(min), max: Some(max) }), &row);
        (note.tone, note.text)
    }

    #[test]
    fn a_cut_stands_out() {
        let text = "8 replicas run now; max 3 removes 5 at the next sync, with no stabilisation window.";
        assert_eq!(predict(Hpa::at(8), 2, 3), (Tone::Critical, text.to_owned()));
        assert_eq!(predict(Hpa::at(8), 2, 8).1, "Nothing happens at once: 8 replicas run now, within the new bounds.");
        assert!(
            predict(Hpa { target: TargetStatus::Unknown, ..Hpa::at(8) }, 2, 3)
                .1
                .starts_with("~8 replicas run now; max 3 removes ~5")
        );
    }

    #[test]
    fn the_load_decides_what_a_wider_range_does() {
        assert_eq!(
            predict(Hpa::at(10).cpu(150), 2, 20).1,
            "10 replicas run now and load asks for ~25; max 20 lets it grow to ~20 at the next sync."
        );
        assert!(predict(Hpa::at(2).cpu(5), 1, 10).1.contains("min 1 lets it fall to ~1"));
        assert!(predict(Hpa::at(2), 1, 20).1.starts_with("Nothing happens"));
    }

    #[test]
    fn raising_min_wakes_only_what_its_controller_parked() {
        let at_zero = || Hpa::at(0).cpu(None);
        assert!(
            predict(at_zero().condition(Condition::ACTIVE, false, "ScalingDisabled"), 4, 10)
                .1
                .starts_with("Nothing happens")
        );
        assert_eq!(predict(at_zero().bounds(0, 10), 2, 10).0, Tone::Critical);
        assert!(
            predict(at_zero().bounds(0, 10).condition("ScaledToZero", true, "ScaledToZero"), 2, 10)
                .1
                .contains("min 2 starts 2")
        );

        let keda = |idle| {
            at_zero()
                .named(Kind::ScaledObject, "web")
                .with(|so| so.particulars = Particulars::ScaledObject { paused: false, idle, hpa: None })
        };
        assert!(predict(keda(None).bounds(0, 10), 2, 10).1.contains("min 2 starts 2"));
        assert!(predict(keda(Some(0)), 3, 10).1.starts_with("Nothing happens"));
    }
}
