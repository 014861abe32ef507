//! The record of this user's edits. Each is written down before it is sent.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;
use chrono::Utc;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use super::Step;
use crate::{
    model::{Bound, Change, Key, Kind, Text, Time, WrittenBounds},
    source::Source,
    store::{Location, file as store},
};

pub type EntryId = i64;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: EntryId,
    /// Shared by the edits that were made together.
    pub batch: EntryId,
    pub time: Time,
    pub key: Key,
    pub uid: Text,
    pub from: WrittenBounds,
    pub to: WrittenBounds,
    pub undoes: Option<EntryId>,
    pub fate: Fate,
    /// The object's resource version just after it.
    pub revision: Option<u64>,
}

/// What the journal knows of whether an edit landed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It was about to be sent, and nothing more was learnt.
    Unconfirmed,
    NotApplied,
    Applied,
    /// An undo found nothing left of it, and no later one tries again.
    Retired,
}

impl Fate {
    /// Its value in the column `applied`.
    fn code(self) -> Option<i64> {
        match self {
            Self::Unconfirmed => None,
            Self::NotApplied => Some(0),
            Self::Applied => Some(1),
            Self::Retired => Some(2),
        }
    }

    fn from_code(code: Option<i64>) -> Self {
        let known = [Self::NotApplied, Self::Applied, Self::Retired].into_iter().find(|fate| fate.code() == code);
        known.unwrap_or(Self::Unconfirmed)
    }
}

impl Entry {
    pub fn change(&self) -> Change {
        Change { key: self.key.clone(), uid: self.uid.clone(), api_version: "", from: self.from, to: self.to }
    }

    /// Whether it changed this bound.
    pub fn sets(&self, bound: Bound) -> bool {
        bound.of(self.from) != bound.of(self.to)
    }

    /// Whether it is known to have changed nothing.
    pub fn had_no_effect(&self) -> bool {
        self.fate == Fate::NotApplied || self.from == self.to
    }
}

pub struct Journal {
    place: Place,
    connection: Arc<Mutex<Option<Connection>>>,
}

#[derive(Clone)]
enum Place {
    File(Result<Location, String>),
    Memory,
}

impl Journal {
    pub fn in_state_folder() -> Self {
        Self::at(Place::File(Location::in_state_folder().map_err(|error| error.to_string())))
    }

    pub fn in_memory() -> Self {
        Self::at(Place::Memory)
    }

    fn at(place: Place) -> Self {
        Self { place, connection: Arc::default() }
    }

    /// This cluster's entries, newest first.
    pub async fn entries(&self, source: &dyn Source) -> anyhow::Result<Vec<Entry>> {
        // Looking makes no file.
        if matches!(&self.place, Place::File(path) if !path.as_ref().is_ok_and(|location| location.path.exists())) {
            return Ok(Vec::new());
        }
        let cluster = source.cluster_id().await?;
        self.transact(TransactionBehavior::Deferred, move |journal| {
            // Rights come and go, so where either side lacks the UID the address decides.
            let mut select = journal.prepare(
                "SELECT * FROM edits WHERE coalesce(cluster_uid = ?1, cluster_address = ?2) ORDER BY id DESC",
            )?;
            select
                .query_map(params![cluster.uid.as_deref(), cluster.address], entry)?
                .filter_map(Result::transpose)
                .collect()
        })
        .await
    }

    /// Makes a write that changes nothing, so that the review can say if a real one would fail.
    pub async fn check_writable(&self, source: &dyn Source) -> anyhow::Result<()> {
        source.cluster_id().await?;
        self.transact(TransactionBehavior::Immediate, |journal| {
            let version: u32 = journal.pragma_query_value(None, "user_version", |row| row.get(0))?;
            journal.pragma_update(None, "user_version", version)
        })
        .await
    }

    /// Writes these steps down as one batch of unknown fate, and returns their ids.
    pub async fn record(&self, source: &dyn Source, steps: Vec<Step>) -> anyhow::Result<Vec<EntryId>> {
        let (cluster, context) = (source.cluster_id().await?, source.identity().context.clone());
        self.transact(TransactionBehavior::Immediate, move |journal| {
            let batch: EntryId =
                journal.query_row("SELECT coalesce(max(id), 0) + 1 FROM edits", [], |row| row.get(0))?;
            let mut insert = journal.prepare(
                "INSERT INTO edits (batch, cluster_uid, cluster_address, context, time, kind, namespace, name, uid,
                                    old_min, old_max, new_min, new_max, undoes)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            let time = Utc::now().timestamp_millis();
            let write = |step: &Step| {
                let Change { key, uid, from, to, .. } = step.stored();
                let (namespace, name) = (key.namespace().as_str(), key.name().as_str());
                insert.insert(params![
                    batch,
                    cluster.uid.as_deref(),
                    cluster.address,
                    context.as_str(),
                    time,
                    key.kind().name(),
                    namespace,
                    name,
                    uid.as_str(),
                    from.min,
                    from.max,
                    to.min,
                    to.max,
                    step.undoes
                ])
            };
            steps.iter().map(write).collect()
        })
        .await
    }

    /// Adds what became of each step.
    pub async fn settle(&self, steps: Vec<(EntryId, Step)>) -> anyhow::Result<()> {
        self.transact(TransactionBehavior::Immediate, move |journal| {
            let mut update =
                journal.prepare("UPDATE edits SET applied = ?, revision = ?, new_min = ?, new_max = ? WHERE id = ?")?;
            for (id, step) in steps {
                let (fate, revision) = match &step.outcome {
                    Ok(patched) => (Fate::Applied, patched.revision.map(u64::cast_signed)),
                    Err(_) if step.is_in_doubt() => continue,
                    Err(_) => (Fate::NotApplied, None),
                };
                let to = step.stored().to;
                update.execute(params![fate.code(), revision, to.min, to.max, id])?;
            }
            Ok(())
        })
        .await
    }

    pub async fn retire(&self, ids: Vec<EntryId>) -> anyhow::Result<()> {
        self.transact(TransactionBehavior::Immediate, move |journal| {
            let mut update = journal.prepare("UPDATE edits SET applied = ? WHERE id = ?")?;
            for id in ids {
                update.execute(params![Fate::Retired.code(), id])?;
            }
            Ok(())
        })
        .await
    }

    /// Runs one transaction off the calling thread, opening the store first if need be.
    async fn transact<T: Send + 'static>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let (place, shared) = (self.place.clone(), self.connection.clone());
        let run = move || -> anyhow::Result<T> {
            let mut slot = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let mut connection = match (&place, slot.take()) {
                (Place::File(path), _) => store::open_as_it_is(&path.clone().map_err(anyhow::Error::msg)?)?,
                (Place::Memory, kept) => kept.map_or_else(store::in_memory, Ok)?,
            };
            let transaction = connection.transaction_with_behavior(behavior)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            *slot = matches!(place, Place::Memory).then_some(connection);
            Ok(result)
        };
        let result = tokio::task::spawn_blocking(run).await?.map_err(|error| anyhow::anyhow!("{error}"));
        result.with_context(|| match &self.place {
            Place::File(Ok(location)) => format!("cannot use the journal {}", location.path.display()),
            _ => "cannot use the journal".to_owned(),
        })
    }
}

/// `None` for a kind that only a later scaletop knows.
fn entry(row: &rusqlite::Row) -> rusqlite::Result<Option<Entry>> {
    let text = |column| row.get::<_, String>(column).map(Text::from);
    let Some(kind) = Kind::named(&text("kind")?) else { return Ok(None) };
    Ok(Some(Entry {
        id: row.get("id")?,
        batch: row.get("batch")?,
        time: Time::from_timestamp_millis(row.get("time")?).unwrap_or_default(),
        key: Key::new(kind, text("namespace")?, text("name")?),
        uid: text("uid")?,
        from: WrittenBounds { min: row.get("old_min")?, max: row.get("old_max")? },
        to: WrittenBounds { min: row.get("new_min")?, max: row.get("new_max")? },
        undoes: row.get("undoes")?,
        fate: Fate::from_code(row.get("applied")?),
        revision: row.get::<_, Option<i64>>("revision")?.map(i64::cast_unsigned),
    }))
}
