//! Whether a change will last.

use itertools::Itertools;

use crate::{
    model::{Bound, Change, Declared, Kind, Note, Owner, OwnerKind, Tone},
    source::FieldManagers,
};

/// Who owns the manifest, what they will do to an edit of these bounds, and where a lasting change belongs.
pub fn lasting(owner: &Owner, kind: Kind, bounds: &[Bound]) -> Note {
    let place = format!("A lasting change belongs in {}.", place(&owner.kind));
    let when = match Revert::by(owner, kind) {
        Revert::Never => {
            let fate = "which has been told to leave this object alone, so an edit is not undone";
            return Note::new(Tone::Plain, format!("Managed by {owner}, {fate}. {place}"));
        }
        Revert::AnyBound(fate) => return Note::new(Tone::Warning, format!("Managed by {owner}, {fate}. {place}")),
        Revert::WhenValueChanges(fate) => {
            return Note::new(Tone::Plain, format!("Managed by {owner}, {fate}. {place}"));
        }
        Revert::DeclaredBounds(when) => when,
    };
    let those = |declared| bounds.iter().filter(|bound| owner.manifest.declares(**bound) == declared).collect_vec();
    let (declared, omitted, unknown) = (those(Declared::Yes), those(Declared::No), those(Declared::Unknown));

    let mut sentences = vec![match declared[..] {
        [] => format!("Managed by {owner}."),
        [bound] if bounds.len() > 1 => format!("Managed by {owner}, which will undo an edit to {bound} {when}."),
        _ => format!("Managed by {owner}, which will undo an edit {when}."),
    }];
    if !omitted.is_empty() {
        let omitted = omitted.iter().join(" or ");
        sentences.push(format!("Its manifest does not set {omitted}, so an edit to {omitted} stays."));
    }
    if !unknown.is_empty() {
        let when = if declared.is_empty() { when } else { "too" };
        sentences.push(format!(
            "The object does not show whether its manifest sets {}. If not, that edit stays; if so, it is put back {when}.",
            unknown.iter().join(" or ")
        ));
    }
    sentences.push(place);
    let tone = if omitted.len() == bounds.len() { Tone::Plain } else { Tone::Warning };
    Note::new(tone, sentences.join(" "))
}

/// All that a review says about the next deploy.
pub fn notes(change: &Change, owner: Option<&Owner>, managers: &FieldManagers) -> Vec<Note> {
    let mut notes = Vec::new();
    if let Some(owner) = owner {
        notes.push(lasting(owner, change.key.kind(), &change.bounds()));
        notes.extend(crossing(change, owner));
    }
    for bound in change.bounds() {
        let is_the_owners = owner.is_some_and(|owner| owner.exempt || owner.manifest.declares(bound) == Declared::Yes);
        if let Some(manager) = managers.of(bound)
            && manager.applies
            && !is_the_owners
        {
            let text =
                format!("{} applies {bound} on the server, and will undo an edit at its next apply.", manager.name);
            notes.push(Note::new(Tone::Warning, text));
        }
    }
    notes
}

/// A deploy that puts back one bound and leaves the other can end with min above max.
fn crossing(change: &Change, owner: &Owner) -> Option<Note> {
    if !matches!(Revert::by(owner, change.key.kind()), Revert::DeclaredBounds(_)) {
        return None;
    }
    let (before, after) = (change.before(), change.after());
    let is_put_back = |bound| owner.manifest.declares(bound) == Declared::Yes;
    let text = match (is_put_back(Bound::Min), is_put_back(Bound::Max)) {
        (false, true) if after.min > before.max => {
            format!("A deploy that puts back max {} and leaves min {} will fail.", before.max, after.min)
        }
        (true, false) if after.max < before.min => {
            format!("A deploy that puts back min {} and leaves max {} will fail.", before.min, after.max)
        }
        _ => return None,
    };
    Some(Note::new(Tone::Critical, format!("{text} Undo this edit first.")))
}

/// What an owner does to an edit.
enum Revert {
    Never,
    /// It writes the bounds itself, from no manifest.
    AnyBound(&'static str),
    /// It compares the old manifest with the new one, and never looks at the object.
    WhenValueChanges(&'static str),
    /// It puts back the bounds that its manifest sets, at this time.
    DeclaredBounds(&'static str),
}

impl Revert {
    fn by(owner: &Owner, kind: Kind) -> Self {
        // Without server-side apply, Helm makes a three-way merge only for built-in kinds.
        let helm_ignores_drift = !kind.is_built_in() && !owner.manifest.server_side;
        let until_changed = "which leaves an edit to this kind alone until a deploy changes the chart's own value";
        match &owner.kind {
            OwnerKind::ArgoCd => Self::DeclaredBounds("at its next sync, or at once with self-heal"),
            OwnerKind::FluxKustomization if owner.exempt => Self::Never,
            OwnerKind::FluxKustomization => Self::DeclaredBounds("at its next reconcile"),
            OwnerKind::FluxHelmRelease => match (owner.exempt, helm_ignores_drift) {
                (true, true) => Self::WhenValueChanges(until_changed),
                (true, false) => Self::DeclaredBounds("at its next upgrade, though drift detection skips this object"),
                (false, true) => {
                    Self::DeclaredBounds("only if drift detection is on, or the chart's own value changes")
                }
                (false, false) => {
                    Self::DeclaredBounds("at its next upgrade, or next reconcile if drift detection is on")
                }
            },
            OwnerKind::Helm if helm_ignores_drift => Self::WhenValueChanges(until_changed),
            OwnerKind::Helm => Self::DeclaredBounds("at its next upgrade or rollback"),
            OwnerKind::Knative => Self::AnyBound("which will undo an edit within seconds"),
            OwnerKind::Controller(_) => Self::AnyBound("whose controller will probably undo an edit"),
        }
    }
}

fn place(owner: &OwnerKind) -> &'static str {
    match owner {
        OwnerKind::ArgoCd => "the app's Git source",
        OwnerKind::FluxKustomization => "its Git source",
        OwnerKind::FluxHelmRelease | OwnerKind::Helm => "its values",
        OwnerKind::Knative => "the min-scale and max-scale annotations of its Service's template (spec.template)",
        OwnerKind::Controller(_) => "that object",
    }
}
