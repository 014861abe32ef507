//! What a command prints about a plan, and the exit status that follows from it.

use anyhow::anyhow;

use super::{
    errors::{Refused, warn},
    output::say,
};
use crate::{
    edit::{
        Plan, Refusal, Step,
        review::{self, Section},
    },
    model::{FaultKind, Tone},
};

pub fn print_section(section: &Section) {
    match section.heading.tone {
        Tone::Plain => say(&section.heading.text),
        _ => say(&section.heading),
    }
    for note in &section.notes {
        say(format_args!("  {note}"));
    }
    if !section.command.is_empty() {
        say(format_args!("  $ {}", section.command.join(" ")));
    }
}

/// Prints the steps that were written. [`verdict`] reports the others.
pub fn print_applied(plan: &Plan) {
    if let Some(trouble) = review::journal_trouble(plan, "was not") {
        print_section(&trouble);
    }
    for step in plan.accepted() {
        let result = if step.is_altered() { "▲ Changed, but not as asked." } else { "✓ Applied." };
        say(format_args!("{result} {}", review::heading(step)));
        for note in review::warnings(step) {
            say(format_args!("  {note}"));
        }
    }
}

/// Reports each step that fell short of what was asked, and succeeds only if none did.
pub fn verdict(plan: &Plan) -> anyhow::Result<()> {
    let mut messages: Vec<String> = plan.steps.iter().filter_map(shortfall).collect();
    // A row that was already reverted is where an undo wants it.
    let is_done = |step: &Step| match step.outcome {
        Ok(_) => !step.is_altered(),
        Err(Refusal::NothingToUndo { reverted, .. }) => reverted,
        Err(_) => false,
    };
    let succeeded = plan.accepted().next().is_some() && plan.steps.iter().all(is_done);
    messages.extend(unfinished(plan));
    let last = if succeeded { None } else { messages.pop() };
    for message in messages {
        warn(message);
    }
    match last {
        None => Ok(()),
        Some(last) if plan.steps.iter().all(was_answered) => Err(Refused(last).into()),
        Some(last) => Err(anyhow!(last)),
    }
}

fn shortfall(step: &Step) -> Option<String> {
    let mut sentences = vec![step.refusal().or_else(|| step.alteration())?];
    if step.outcome.is_err() {
        sentences.extend(step.warnings.iter().cloned());
    }
    Some(format!("{}: {}", step.change.key, sentences.join(" ")))
}

/// The count of each result, for a batch that did not get an answer to every step.
fn unfinished(plan: &Plan) -> Option<String> {
    if plan.steps.len() == 1 || plan.steps.iter().all(was_answered) {
        return None;
    }
    let all = plan.steps.len();
    let applied = plan.accepted().count();
    let in_doubt = plan.steps.iter().filter(|step| step.is_in_doubt()).count();
    let not_applied = all - applied - in_doubt;
    Some(format!(
        "{applied} of {all} applied, {not_applied} not applied, {in_doubt} unknown. `scaletop edits` lists them."
    ))
}

/// Exit status 1 promises a final answer. Anything else is 2.
fn was_answered(step: &Step) -> bool {
    match &step.outcome {
        Err(Refusal::Server(fault)) => {
            matches!(fault.kind, FaultKind::Refused | FaultKind::Forbidden | FaultKind::Busy)
        }
        Err(Refusal::Unknown(_) | Refusal::Lost(_) | Refusal::NotSent) => false,
        Err(Refusal::Conflict(_) | Refusal::Kept | Refusal::Invalid(_) | Refusal::NothingToUndo { .. }) | Ok(_) => true,
    }
}
