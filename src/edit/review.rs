//! A plan in words, the same on screen and on the command line.

use std::cmp::Reverse;

use itertools::Itertools;
use serde_json::{Map, json};

pub use super::lasting::lasting;
use super::{Plan, Step, effect};
use crate::{
    fleet::Fleet,
    model::{Change, Kind, Note, Row, Tone, plural, shell_word},
    source::Identity,
};

/// What is said about one step.
#[derive(Debug)]
pub struct Section {
    pub heading: Note,
    pub notes: Vec<Note>,
    /// The words of the equivalent kubectl command, each quoted for a shell.
    pub command: Vec<String>,
}

impl Section {
    pub fn of(heading: Note) -> Self {
        Self { heading, notes: Vec::new(), command: Vec::new() }
    }
}

pub fn title(plan: &Plan, identity: &Identity) -> String {
    let count = if plan.steps.len() > 1 { format!(" for {}", tally(plan)) } else { String::new() };
    format!("Review{} · dry run passed{count} · {}", if plan.is_undo() { " undo" } else { "" }, identity.context)
}

/// What the plan will do, the gravest first. It is judged by the fleet as it is at this moment.
pub fn before(plan: &Plan, fleet: &Fleet, identity: &Identity) -> Vec<Section> {
    let gravity = |section: &Section| Reverse(section.notes.iter().map(|note| note.tone).max());
    let row = |key| fleet.row(key).or_else(|| plan.rows.iter().find(|row| row.key() == key));
    let sections = plan
        .steps
        .iter()
        .map(|step| section(step, row(&step.change.key), plan.replays.get(&step.change.key), identity))
        .sorted_by_key(gravity);
    journal_trouble(plan, "will not be").into_iter().chain(sections).collect()
}

/// What applying the plan did, failures first.
pub fn after(plan: &Plan) -> Vec<Section> {
    let section = |step: &Step| {
        let tone = if step.outcome.is_ok() { Tone::Good } else { Tone::Critical };
        let notes = step
            .refusal()
            .map(|refusal| Note::new(Tone::Critical, refusal))
            .into_iter()
            .chain(server_notes(step))
            .collect();
        Section { heading: Note::new(tone, heading(step)), notes, command: Vec::new() }
    };
    let sections = plan.steps.iter().sorted_by_key(|step| step.outcome.is_ok()).map(section);
    journal_trouble(plan, "was not").into_iter().chain(sections).collect()
}

/// `3 of 4 autoscalers`, or `4 autoscalers` when all were accepted.
pub fn tally(plan: &Plan) -> String {
    let (accepted, all) = (plan.accepted().count(), plural(plan.steps.len(), "autoscaler"));
    if accepted == plan.steps.len() { all } else { format!("{accepted} of {all}") }
}

fn journal_trouble(plan: &Plan, tense: &str) -> Option<Section> {
    let text = format!("This edit {tense} recorded, so undo cannot reverse it: {}", plan.journal_trouble.as_ref()?);
    Some(Section::of(Note::new(Tone::Warning, text)))
}

fn heading(step: &Step) -> String {
    let change = step.stored();
    let kind = match change.key.kind() {
        Kind::HorizontalPodAutoscaler => "HPA",
        other => other.name(),
    };
    let undo = step.undoes.map(|id| format!(", undoing edit {id}")).unwrap_or_default();
    let change = if change.from == change.to { &step.change } else { &change };
    format!("{kind} {}: {change}{undo}", change.key)
}

fn section(step: &Step, row: Option<&Row>, replay: Option<&Vec<Note>>, identity: &Identity) -> Section {
    let heading = Note::new(Tone::Plain, heading(step));
    if let Some(refusal) = step.refusal() {
        return Section { heading, notes: vec![Note::new(Tone::Critical, refusal)], command: Vec::new() };
    }
    let change = step.stored();
    let mut notes = match row {
        Some(row) => [effect::at_once(&change, row)]
            .into_iter()
            .chain(effect::caveats(&change, row))
            .chain(row.autoscaler.owner.as_deref().map(lasting))
            .collect(),
        None => vec![Note::new(Tone::Warning, "Its replicas could not be read, so what this does at once is unknown.")],
    };
    notes.extend(server_notes(step).chain(replay.into_iter().flatten().cloned()));
    Section { heading, notes, command: kubectl(&step.change, identity) }
}

fn server_notes(step: &Step) -> impl Iterator<Item = Note> {
    let altered = (step.stored().to != step.change.to)
        .then(|| format!("You asked for {}, but the server stores {}.", step.change.after(), step.stored().after()));
    let warnings = step.outcome.iter().flat_map(|patched| &patched.warnings).map(ToString::to_string);
    altered.into_iter().chain(warnings).map(|text| Note::new(Tone::Warning, text))
}

fn kubectl(change: &Change, identity: &Identity) -> Vec<String> {
    let (key, kind) = (&change.key, change.key.kind());
    let bounds = [(change.from.min, change.to.min), (change.from.max, change.to.max)];
    let changed = kind.bound_fields().into_iter().zip(bounds).filter(|(_, (from, to))| from != to);
    let spec: Map<_, _> = changed.map(|(field, (_, to))| (field.to_owned(), json!(to))).collect();
    let resource = match (kind, change.api_version.split_once('/')) {
        // Old servers prefer v1, and a write through it reorders the metrics.
        (Kind::HorizontalPodAutoscaler, Some((group, version))) if version != "v2" => {
            format!("{}.{version}.{group}", kind.plural())
        }
        (Kind::HorizontalPodAutoscaler, _) => kind.short_name().to_owned(),
        _ => kind.name().to_lowercase(),
    };
    let (object, patch) = (format!("{resource}/{}", key.name()), json!({"spec": spec}).to_string());
    let flags = identity.kubectl_flags.iter().map(|flag| flag.as_str());
    let words = ["kubectl"].into_iter().chain(flags).chain([
        "-n",
        key.namespace(),
        "patch",
        &object,
        "--type=merge",
        "-p",
        &patch,
    ]);
    words.map(shell_word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{analysis::fixture::Hpa, model::WrittenBounds};

    #[test]
    fn the_command_sets_only_what_changes() {
        let so = Hpa::at(2).named(Kind::ScaledObject, "web").autoscaler;
        let identity = Identity { kubectl_flags: vec!["--context=prod".into()], ..Identity::default() };
        let command = kubectl(&Change::of(&so, WrittenBounds { min: Some(2), max: None }), &identity).join(" ");
        assert_eq!(
            command,
            r#"kubectl --context=prod -n shop patch scaledobject/web --type=merge -p '{"spec":{"maxReplicaCount":null}}'"#
        );
    }
}
