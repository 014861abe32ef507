//! Whether a change will last.

use crate::model::{Note, Owner, OwnerKind, Tone};

/// Who owns the manifest, what they will do to an edit, and where a lasting change belongs.
pub fn lasting(owner: &Owner) -> Note {
    let (fate, place) = match &owner.kind {
        OwnerKind::FluxKustomization | OwnerKind::FluxHelmRelease if owner.exempt => {
            ("which has been told to leave this object alone, so an edit is not undone", "Git")
        }
        OwnerKind::ArgoCd => {
            ("which will undo an edit at its next sync, or at once with self-heal", "the app's Git source")
        }
        OwnerKind::FluxKustomization => ("which will undo an edit at its next reconcile", "its Git source"),
        OwnerKind::FluxHelmRelease => {
            ("which will undo an edit at its next upgrade, or next reconcile if drift detection is on", "its values")
        }
        OwnerKind::Helm => ("which will undo an edit at its next upgrade or rollback", "its values"),
        OwnerKind::Knative => {
            ("which will undo an edit within seconds", "the min-scale and max-scale annotations of its Service")
        }
        OwnerKind::Controller(_) => ("whose controller will probably undo an edit", "that object"),
    };
    let tone = if owner.exempt { Tone::Plain } else { Tone::Warning };
    Note::new(tone, format!("Managed by {owner}, {fate}. A lasting change belongs in {place}."))
}
