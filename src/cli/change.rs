//! `scaletop set` and `scaletop undo`: review, ask, apply.

use std::io::{self, IsTerminal, Write};

use anyhow::ensure;
use itertools::Itertools;

use super::{Refused, args::Consent, connect::Connector, find, output::say, warn};
use crate::{
    edit::{
        Desk, EntryId, Plan, Refusal, Step, UndoError, Wish,
        review::{self, Section},
    },
    fleet::Fleet,
    model::{FaultKind, Kind, Tone},
    source::Name,
};

pub async fn set(
    connector: &Connector,
    name: Name,
    bounds: [Option<String>; 2],
    consent: Consent,
) -> anyhow::Result<()> {
    let (desk, flags) = (&connector.connect_one()?.desk, &connector.flags);
    may_proceed(desk, consent)?;
    // An invalid bound is a refusal, as it is in the dashboard, and not a usage error.
    let wish = Wish::parse(&bounds).map_err(Refused)?;
    let (fleet, row) = find(&*desk.source, flags.namespace(desk.source.identity())?, name.clone()).await?;
    let key = row.key();
    if key.kind() == Kind::ScaledObject
        && (name.kind == Some(Kind::HorizontalPodAutoscaler) || name.name != *key.name())
    {
        say(format_args!(
            "HPA {} belongs to ScaledObject {}, so the edit goes to the ScaledObject.",
            name.name,
            key.name()
        ));
    }
    let Some(change) = wish.change(&row.autoscaler).map_err(|reason| Refused(format!("{key}: {reason}")))? else {
        say(format_args!("{key} already has {}. Nothing was changed.", row.autoscaler.bounds()));
        return Ok(());
    };
    let plan = desk.check(vec![(change, None)]).await;
    carry_out(desk, plan, &fleet, consent).await
}

pub async fn undo(desk: &Desk, only: Option<EntryId>, consent: Consent) -> anyhow::Result<()> {
    may_proceed(desk, consent)?;
    let plan = desk.check_undo(only).await.map_err(|error| match error {
        UndoError::Nothing(_) => anyhow::Error::from(Refused(error.to_string())),
        UndoError::Journal(_) | UndoError::Cluster(_) => error.into(),
    })?;
    carry_out(desk, plan, &Fleet::default(), consent).await
}

fn may_proceed(desk: &Desk, consent: Consent) -> anyhow::Result<()> {
    ensure!(!desk.source.identity().read_only, Refused("read-only mode allows no edits".to_owned()));
    ensure!(
        consent.yes || consent.dry_run || io::stdin().is_terminal(),
        "there is no terminal to ask on; add --yes to apply, or --dry-run to see the review"
    );
    Ok(())
}

async fn carry_out(desk: &Desk, mut plan: Plan, fleet: &Fleet, consent: Consent) -> anyhow::Result<()> {
    let identity = desk.source.identity();
    if plan.accepted().next().is_some() {
        say(review::title(&plan, identity));
        review::before(&plan, fleet, identity).iter().for_each(print);
        if consent.dry_run {
            say("Nothing was changed: this is a dry run.");
        } else {
            ensure!(consent.yes || ask()?, Refused("cancelled; nothing was changed".to_owned()));
            plan = desk.apply(plan).await;
            review::after(&plan).iter().filter(|section| section.heading.tone != Tone::Critical).for_each(print);
        }
    }
    verdict(&plan)
}

/// Succeeds only if every step did.
fn verdict(plan: &Plan) -> anyhow::Result<()> {
    let failed = plan
        .steps
        .iter()
        .filter_map(|step| Some((step, format!("{}: {}", step.change.key, step.refusal()?))))
        .collect_vec();
    let Some(((_, last), others)) = failed.split_last() else { return Ok(()) };
    others.iter().for_each(|(_, message)| warn(message.as_str()));
    let answered = |step: &Step| match &step.outcome {
        Err(Refusal::Server(fault)) => {
            matches!(fault.kind, FaultKind::Refused | FaultKind::Forbidden | FaultKind::Busy)
        }
        // Exit 1 promises that nothing changed, and these may yet.
        Err(Refusal::Unknown(_) | Refusal::Lost(_)) => false,
        Err(Refusal::Conflict(_)) | Ok(_) => true,
    };
    Err(if failed.iter().all(|(step, _)| answered(step)) {
        Refused(last.clone()).into()
    } else {
        anyhow::anyhow!("{last}")
    })
}

fn print(section: &Section) {
    match section.heading.tone {
        Tone::Plain => say(&section.heading.text),
        Tone::Good => say(format_args!("✓ Applied. {}", section.heading.text)),
        _ => say(&section.heading),
    }
    section.notes.iter().for_each(|note| say(format_args!("  {note}")));
    if !section.command.is_empty() {
        say(format_args!("  $ {}", section.command.join(" ")));
    }
}

fn ask() -> io::Result<bool> {
    discard_type_ahead();
    write!(io::stderr(), "Apply? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// As in the dashboard, a `y` typed before the review applies nothing.
fn discard_type_ahead() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}
