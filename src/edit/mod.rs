//! Changing bounds: the one path that keys and commands share.
//!
//! ```text
//! Wish ─▶ Change ─▶ check (dry run) ─▶ Plan ─▶ review ─▶ apply (journal, patch) ─▶ Plan
//! ```

mod effect;
mod journal;
mod lasting;
mod ledger;
pub mod review;
mod wish;

use std::{fmt, sync::Arc, time::Duration};

use chrono::Utc;
use foldhash::HashMap;
use futures::{StreamExt, stream};
use itertools::Itertools;

pub use journal::{Entry, EntryId, Journal};
pub use ledger::{Ledger, Overwrite, Standing};
pub use wish::Wish;

use crate::{
    history::{Historian, statistics},
    model::{Autoscaler, Change, Fault, FaultKind, Key, Note, Row, Text},
    source::{Name, Patched, Query, Source, Write, snapshot},
};

/// A review does not wait longer than this for the store.
const REPLAY_WAIT: Duration = Duration::from_secs(1);
const REQUESTS_AT_ONCE: usize = 8;
/// How often, a second apart, the object is read to learn the fate of a write that got no answer.
const READS_AFTER_SILENCE: usize = 3;

/// Changes, each with the server's latest word on it: the dry run's, or the write's.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The rows as they were at the check, for a caller that is not watching them.
    pub rows: Vec<Row>,
    /// What each change would have done to the recorded load.
    pub replays: HashMap<Key, Vec<Note>>,
    /// Why the journal cannot be written, and so why there will be no undo.
    pub journal_trouble: Option<Text>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub change: Change,
    pub undoes: Option<EntryId>,
    pub outcome: Result<Patched, Refusal>,
}

#[derive(Clone, Debug)]
pub enum Refusal {
    /// The guard failed. This is what is there now, if anything.
    Conflict(Option<Arc<Autoscaler>>),
    /// The server said no, or could not be asked. Nothing was written.
    Server(Fault),
    /// No answer came, and the object still has its old bounds.
    Lost(Fault),
    /// No answer came, and the object could not be read afterwards either.
    Unknown(Fault),
}

impl Plan {
    pub fn accepted(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.outcome.is_ok())
    }

    pub fn is_undo(&self) -> bool {
        self.steps.iter().any(|step| step.undoes.is_some())
    }
}

impl Step {
    /// The change as the server stores it, which a webhook may have altered.
    pub fn stored(&self) -> Change {
        Change { to: self.outcome.as_ref().map_or(self.change.to, |patched| patched.stored), ..self.change.clone() }
    }

    /// Why it was not done, as a sentence.
    pub fn refusal(&self) -> Option<String> {
        let reason = match self.outcome.as_ref().err()? {
            Refusal::Conflict(None) => "It has been deleted. Nothing was written.".to_owned(),
            Refusal::Conflict(Some(now)) if now.uid != self.change.uid => {
                format!("It was deleted and made again, now with {}. Nothing was written.", now.bounds())
            }
            Refusal::Conflict(Some(now)) => {
                format!("Its bounds have changed meanwhile, to {}. Nothing was written.", now.bounds())
            }
            Refusal::Server(fault)
                if matches!(fault.kind, FaultKind::Refused | FaultKind::Forbidden | FaultKind::Busy) =>
            {
                format!("The server refused: {}", fault.message)
            }
            Refusal::Server(fault) => format!("Nothing was written: {fault}"),
            Refusal::Lost(fault) => {
                format!("Not applied so far: {}, and it still has {}.", fault.message, self.change.before())
            }
            Refusal::Unknown(fault) => format!(
                "It may or may not have been applied: {}. Look at its bounds before trying again.",
                fault.message
            ),
        };
        let is_stuck = matches!(self.outcome, Err(Refusal::Conflict(_)));
        let way_out = self.undoes.filter(|_| is_stuck).map(|id| {
            format!(
                " So edit {id} cannot be undone. For an earlier one, use `scaletop undo ID`, or u in the list of edits."
            )
        });
        Some(reason + &way_out.unwrap_or_default())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum UndoError {
    Nothing(Option<EntryId>),
    Journal(#[from] anyhow::Error),
    Cluster(#[from] Fault),
}

impl fmt::Display for UndoError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing(None) => formatter.write_str("there is no edit to undo on this cluster"),
            Self::Nothing(Some(id)) => write!(formatter, "edit {id} is not one that can be undone on this cluster"),
            Self::Journal(error) => write!(formatter, "{error:#}"),
            Self::Cluster(fault) => fault.fmt(formatter),
        }
    }
}

/// Where edits to one cluster are made.
pub struct Desk {
    pub source: Arc<dyn Source>,
    pub journal: Journal,
    pub historian: Historian,
}

impl Desk {
    /// Asks the server what it would make of these changes, and writes nothing.
    pub async fn check(&self, changes: Vec<(Change, Option<EntryId>)>) -> Plan {
        let steps = in_order(changes, |(change, undoes)| async move {
            Step { outcome: self.send(&change, Write::DryRun).await, change, undoes }
        });
        let (steps, journal) = tokio::join!(steps, self.journal.check_writable(&*self.source));
        Plan {
            replays: self.replay(&steps).await,
            steps,
            rows: Vec::new(),
            journal_trouble: journal.err().map(trouble),
        }
    }

    /// Carries out the steps that passed their check. Each is in the journal before it is sent.
    pub async fn apply(&self, plan: Plan) -> Plan {
        let recorded = self.journal.record(&*self.source, plan.accepted().cloned().collect()).await;
        let sent: Vec<_> = plan.steps.iter().positions(|step| step.outcome.is_ok()).collect();
        let steps = in_order(plan.steps, |step| async move {
            match step.outcome {
                Ok(_) => Step { outcome: self.send(&step.change, Write::Real).await, ..step },
                Err(_) => step,
            }
        })
        .await;
        let settled = match recorded {
            Ok(ids) => {
                self.journal.settle(ids.into_iter().zip(sent.iter().map(|index| steps[*index].clone())).collect()).await
            }
            Err(error) => Err(error),
        };
        Plan { steps, rows: plan.rows, replays: plan.replays, journal_trouble: settled.err().map(trouble) }
    }

    /// Plans the reverse of one edit, or of the latest edits that were made together.
    pub async fn check_undo(&self, only: Option<EntryId>) -> Result<Plan, UndoError> {
        let ledger = self.ledger().await?;
        for batch in ledger.undoable(only) {
            let (mut changes, mut deleted) = (Vec::new(), Vec::new());
            for (entry, now) in
                batch.iter().zip(self.read_all(batch.iter().map(|entry| entry.key.clone()).collect()).await)
            {
                match now? {
                    Some(now) if ledger.left_no_trace(entry, &now) => {}
                    now @ Some(_) => changes.push((entry.reverse(now.as_ref()), Some(entry.id))),
                    None => deleted.push(Step {
                        change: entry.reverse(None),
                        undoes: Some(entry.id),
                        outcome: Err(Refusal::Conflict(None)),
                    }),
                }
            }
            if !changes.is_empty() || !deleted.is_empty() {
                let mut plan = self.check(changes).await;
                plan.rows = self.rows(plan.accepted().map(|step| step.change.key.clone()).collect()).await;
                plan.steps.extend(deleted);
                return Ok(plan);
            }
        }
        Err(UndoError::Nothing(only))
    }

    pub async fn ledger(&self) -> anyhow::Result<Ledger> {
        self.journal.entries(&*self.source).await.map(Ledger::new)
    }

    pub async fn read_all(&self, keys: Vec<Key>) -> Vec<Result<Option<Autoscaler>, Fault>> {
        in_order(keys, |key| async move { self.source.read(&key).await }).await
    }

    async fn replay(&self, steps: &[Step]) -> HashMap<Key, Vec<Note>> {
        let (changes, now) = (steps.iter().map(Step::stored).collect_vec(), Utc::now());
        let replays = self.historian.ask(move |archive| {
            let replay = |change: Change| {
                let series = archive.series(&change.key, now - statistics::REPLAYED, now)?;
                Ok((change.key.clone(), statistics::replay(&series, change.before(), change.after(), now)))
            };
            changes.into_iter().map(replay).collect()
        });
        let answered = async { tokio::join!(self.historian.start(&*self.source, false), replays).1 };
        tokio::time::timeout(REPLAY_WAIT, answered).await.ok().and_then(Result::ok).unwrap_or_default()
    }

    async fn rows(&self, keys: Vec<Key>) -> Vec<Row> {
        let row = |key: Key| async move {
            let name = Name { kind: Some(key.kind()), name: key.name().clone() };
            snapshot(&*self.source, Query::named(key.namespace().clone(), name)).await.row(&key).cloned()
        };
        in_order(keys, row).await.into_iter().flatten().collect()
    }

    /// Those of these autoscalers that the server says the user may not edit.
    pub async fn forbidden(&self, keys: Vec<Key>) -> Vec<Key> {
        let answers =
            in_order(keys, |key| async move { (self.source.may_patch(&key).await == Some(false)).then_some(key) });
        answers.await.into_iter().flatten().collect()
    }

    /// Sends a patch. A failed guard and a lost answer both say nothing useful, so after either
    /// the object is read to learn what happened.
    async fn send(&self, change: &Change, write: Write) -> Result<Patched, Refusal> {
        let fault = match self.source.patch(change, write).await {
            Ok(patched) => return Ok(patched),
            Err(fault) => fault,
        };
        match fault.kind {
            FaultKind::Unreachable | FaultKind::Untrusted | FaultKind::Login | FaultKind::Forbidden => {
                Err(Refusal::Server(fault))
            }
            FaultKind::NoAnswer | FaultKind::Garbled | FaultKind::Busy if write == Write::Real => {
                self.find_out(change, fault).await
            }
            FaultKind::NoAnswer => Err(Refusal::Server(fault)),
            _ => Err(match self.source.read(&change.key).await {
                Ok(now) if !now.as_ref().is_some_and(|now| change.guard_holds(now)) => {
                    Refusal::Conflict(now.map(Arc::new))
                }
                _ => Refusal::Server(fault),
            }),
        }
    }

    async fn find_out(&self, change: &Change, fault: Fault) -> Result<Patched, Refusal> {
        let mut unchanged = false;
        for attempt in 0..READS_AFTER_SILENCE {
            tokio::time::sleep(Duration::from_secs(attempt.min(1) as u64)).await;
            match self.source.read(&change.key).await {
                Ok(Some(now)) if change.is_in_force(&now) => {
                    let warning =
                        format!("The answer was lost ({}), but reading it again shows the new bounds.", fault.message);
                    return Ok(Patched { stored: now.written, revision: now.revision, warnings: vec![warning.into()] });
                }
                // The write may still be on its way.
                Ok(Some(now)) if change.guard_holds(&now) => unchanged = true,
                // Ours may have come before the other change, or have been stopped by it.
                Ok(now) => {
                    let now = now.map_or_else(|| "been deleted".to_owned(), |now| now.bounds().to_string());
                    return Err(Refusal::Unknown(Fault::new(
                        fault.kind,
                        format!("{}, and someone else's change followed: it now has {now}", fault.message),
                    )));
                }
                Err(_) => unchanged = false,
            }
        }
        Err(if unchanged { Refusal::Lost(fault) } else { Refusal::Unknown(fault) })
    }
}

async fn in_order<T, F: Future>(items: Vec<T>, work: impl FnMut(T) -> F) -> Vec<F::Output> {
    stream::iter(items).map(work).buffered(REQUESTS_AT_ONCE).collect().await
}

fn trouble(error: anyhow::Error) -> Text {
    format!("{error:#}").into()
}
