//! Where KEDA's operator, and not its HPA, decides what a change does.

use super::{no_effect, replicas_now};
use crate::{
    analysis::keda::{
        differing_hpa_bounds, for_hpa, is_active, is_cooling_down, rejection, rests_at_zero, when_cooldown_ends,
    },
    model::{Change, Condition, Note, Row, State, Time, Tone},
};

/// Why the new bounds will not reach a working HPA.
pub fn in_the_way(change: &Change, row: &Row) -> Option<Note> {
    let keda = row.autoscaler.keda()?;
    // Old versions of KEDA let a min above max be stored, and reject it afterwards. Any edit mends that.
    if change.before().min > change.before().max && !keda.paused {
        return None;
    }
    if let Some(cause) = rejection(row) {
        let old = keda.hpa_bounds.map(|bounds| format!(" Its HPA keeps {bounds}.")).unwrap_or_default();
        let text = format!("This will not take effect while KEDA rejects the spec: {cause}.{old}");
        return Some(Note::new(Tone::Critical, text));
    }
    if keda.paused {
        return Some(no_effect(row, "it is paused. The new bounds apply when it resumes"));
    }
    // An edit that gives the ScaledObject its HPA's bounds needs nothing of KEDA.
    if let Some(real) = differing_hpa_bounds(row).filter(|real| *real != for_hpa(change.after())) {
        let text = format!(
            "This will not take effect until KEDA acts again: it has not passed on the present bounds, \
             and its HPA still has {real}."
        );
        return Some(Note::new(Tone::Critical, text));
    }
    let has_hpa = row.autoscaler.status.condition(Condition::ABLE).is_some();
    if !has_hpa && matches!(row.state, State::Failing | State::New) {
        let text = "KEDA has no working HPA for it yet. The new bounds apply once it has.";
        return Some(Note::new(Tone::Warning, text));
    }
    None
}

/// KEDA takes a running target to zero whatever its HPA asks for.
pub fn going_to_zero(change: &Change, row: &Row, now: Time) -> Option<Note> {
    let keda = row.autoscaler.keda()?;
    if !is_cooling_down(row, change.after()) || keda.scale_in_paused {
        return None;
    }
    let (replicas, when) = (replicas_now(row), when_cooldown_ends(row, now));
    Some(if rests_at_zero(row, change.before()) {
        Note::new(Tone::Plain, format!("{replicas} and no trigger is active; KEDA still takes it to zero {when}."))
    } else {
        Note::new(
            Tone::Critical,
            format!("{replicas} and no trigger is active; with min 0, KEDA removes them all {when}."),
        )
    })
}

pub fn caveat(change: &Change, row: &Row) -> Option<Note> {
    let keda = row.autoscaler.keda()?;
    if keda.paused || !rests_at_zero(row, change.after()) {
        return None;
    }
    let is_running = row.count() != Some(0);
    if row.autoscaler.has_failing_trigger() && is_running {
        // KEDA builds its scalers again after any edit, and may take one that fails for one that is idle.
        let text = "A trigger is failing, so any edit may make KEDA drop it to zero, where that trigger cannot \
                    wake it. A min of at least 1, with no idleReplicaCount, prevents that.";
        return Some(Note::new(Tone::Critical, text));
    }
    let is_news = !rests_at_zero(row, change.before()) && is_active(row) != Some(false);
    is_news.then(|| Note::new(Tone::Warning, "min 0 lets KEDA remove them all whenever no trigger is active."))
}
