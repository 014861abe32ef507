//! What has become of each journalled edit.

use std::fmt;

use chrono::Local;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{Entry, EntryId};
use crate::model::{Autoscaler, Key, Text, Time, Tone, WrittenBounds};

/// One cluster's journal, newest first.
#[derive(Debug, Default)]
pub struct Ledger {
    entries: Vec<Entry>,
    undone: HashSet<EntryId>,
    /// For each autoscaler, the edits that may still count, newest first.
    open: HashMap<Key, Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    InForce,
    /// One of the two bounds that it set still holds.
    PartlyInForce,
    Undone,
    /// It is itself an undo.
    Undo(EntryId),
    /// A later edit in this journal took its place.
    Replaced,
    /// Someone else put the old bounds back.
    Reverted(Overwrite),
    /// Someone else set other bounds.
    Overwritten(Overwrite),
    Deleted,
    NotApplied,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overwrite {
    pub by: Option<Text>,
    pub at: Option<Time>,
}

impl Ledger {
    pub fn new(entries: Vec<Entry>) -> Self {
        let undone: HashSet<_> =
            entries.iter().filter(|entry| entry.applied == Some(true)).filter_map(|entry| entry.undoes).collect();
        let mut open = HashMap::<_, Vec<_>>::default();
        for (index, entry) in entries.iter().enumerate() {
            if entry.undoes.is_none() && entry.applied != Some(false) && !undone.contains(&entry.id) {
                open.entry(entry.key.clone()).or_default().push(index);
            }
        }
        Self { entries, undone, open }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The autoscalers that must be read to know every standing.
    pub fn open_keys(&self) -> impl Iterator<Item = &Key> {
        self.open.keys()
    }

    fn open_for(&self, key: &Key) -> impl Iterator<Item = &Entry> {
        self.open.get(key).into_iter().flatten().map(|index| &self.entries[*index])
    }

    /// When this autoscaler was edited, undos included.
    pub fn times(&self, key: &Key) -> impl Iterator<Item = Time> {
        self.entries
            .iter()
            .filter(move |entry| entry.key == *key && entry.applied != Some(false))
            .map(|entry| entry.time)
    }

    /// The last edit to this autoscaler that has not been undone.
    pub fn latest(&self, key: &Key) -> Option<&Entry> {
        self.open_for(key).next()
    }

    /// The batches that undo may try, newest first, or just the entry asked for.
    pub fn undoable(&self, only: Option<EntryId>) -> Vec<Vec<&Entry>> {
        let open = self.open.values().flatten().sorted().map(|index| &self.entries[*index]);
        let wanted = open.filter(|entry| only.is_none_or(|id| id == entry.id));
        wanted
            .chunk_by(|entry| entry.batch)
            .into_iter()
            .map(|(_, batch)| batch.sorted_by_key(|entry| entry.id).collect())
            .collect()
    }

    /// The old bounds are there because this edit never landed, or an undo of it did, unconfirmed.
    pub fn left_no_trace(&self, entry: &Entry, now: &Autoscaler) -> bool {
        let unconfirmed =
            |other: &Entry| other.applied.is_none() && (other.id == entry.id || other.undoes == Some(entry.id));
        entry.change().guard_holds(now) && self.entries.iter().any(unconfirmed)
    }

    /// `now` is the object as it is, `Some(None)` if there is none, and `None` if that is not known.
    pub fn standing(&self, entry: &Entry, now: Option<Option<&Autoscaler>>) -> Standing {
        match (entry.applied, entry.undoes, now) {
            (Some(false), ..) => Standing::NotApplied,
            (_, Some(id), _) => Standing::Undo(id),
            _ if self.undone.contains(&entry.id) => Standing::Undone,
            (.., None) => Standing::Unknown,
            (.., Some(Some(now))) if now.uid == entry.uid => self.compare(entry, now),
            _ => Standing::Deleted,
        }
    }

    fn compare(&self, entry: &Entry, now: &Autoscaler) -> Standing {
        if self.left_no_trace(entry, now) {
            return if entry.applied.is_none() { Standing::NotApplied } else { Standing::Undone };
        }
        let bound = |bounds: WrittenBounds, index: usize| [bounds.min, bounds.max][index];
        let sets = |entry: &Entry, index| bound(entry.from, index) != bound(entry.to, index);
        let later: Vec<_> = self
            .open_for(&entry.key)
            .take_while(|other| other.id > entry.id)
            .filter(|other| other.applied.is_some())
            .collect();
        let own: Vec<_> =
            (0..2).filter(|index| sets(entry, *index) && !later.iter().any(|other| sets(other, *index))).collect();
        let lost: Vec<_> =
            own.iter().copied().filter(|index| bound(now.written, *index) != bound(entry.to, *index)).collect();
        // Our copy of the object may be from before our own write.
        let behind = now.revision.zip(entry.revision).is_some_and(|(seen, written)| seen < written);
        match lost.first() {
            _ if own.is_empty() => Standing::Replaced,
            Some(_) if !behind && lost.len() < own.len() => Standing::PartlyInForce,
            Some(first) if !behind => {
                let writer = [&now.writers.min, &now.writers.max][*first].as_ref();
                let overwrite = Overwrite {
                    by: writer.map(|writer| writer.manager.clone()),
                    at: writer.and_then(|writer| writer.time),
                };
                let restored = lost.iter().all(|index| bound(now.written, *index) == bound(entry.from, *index));
                if restored { Standing::Reverted(overwrite) } else { Standing::Overwritten(overwrite) }
            }
            _ => Standing::InForce,
        }
    }
}

impl Standing {
    pub fn tone(&self) -> Tone {
        match self {
            Self::InForce | Self::PartlyInForce => Tone::Active,
            Self::Reverted(_) | Self::Overwritten(_) | Self::Unknown => Tone::Warning,
            Self::Undone | Self::Undo(_) | Self::Replaced | Self::Deleted | Self::NotApplied => Tone::Quiet,
        }
    }

    /// The name used in JSON.
    pub fn id(&self) -> &'static str {
        match self {
            Self::InForce => "in-force",
            Self::PartlyInForce => "partly-in-force",
            Self::Undone => "undone",
            Self::Undo(_) => "undo",
            Self::Replaced => "replaced",
            Self::Reverted(_) => "reverted",
            Self::Overwritten(_) => "overwritten",
            Self::Deleted => "deleted",
            Self::NotApplied => "not-applied",
            Self::Unknown => "unknown",
        }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undo(id) => write!(formatter, "undo of {id}"),
            Self::Reverted(Overwrite { by, at }) | Self::Overwritten(Overwrite { by, at }) => {
                let at = at.map(|at| at.with_timezone(&Local).format(" at %H:%M:%S").to_string()).unwrap_or_default();
                write!(formatter, "{}{at}{}", self.id(), by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default())
            }
            Self::Unknown => formatter.write_str("?"),
            _ => formatter.write_str(&self.id().replace('-', " ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::fixture::{Hpa, NOW};

    fn bounds((min, max): (u32, u32)) -> WrittenBounds {
        WrittenBounds { min: Some(min), max: Some(max) }
    }

    fn entry(id: EntryId, from: (u32, u32), to: (u32, u32)) -> Entry {
        let Autoscaler { key, uid, .. } = Hpa::at(2).autoscaler;
        Entry {
            id,
            batch: id,
            time: NOW,
            key,
            uid,
            from: bounds(from),
            to: bounds(to),
            undoes: None,
            applied: Some(true),
            revision: Some(1),
        }
    }

    /// The standings, oldest first, when the object now has these bounds.
    fn standings(entries: &[Entry], (min, max): (u32, u32)) -> Vec<&'static str> {
        let ledger = Ledger::new(entries.iter().rev().cloned().collect());
        let now = Hpa::at(2).bounds(min, max).autoscaler;
        entries.iter().map(|entry| ledger.standing(entry, Some(Some(&now))).id()).collect()
    }

    #[test]
    fn an_edit_stands_by_the_bounds_that_it_set() {
        let raise = [entry(1, (2, 10), (2, 20))];
        assert_eq!(standings(&raise, (5, 20)), ["in-force"]);
        assert_eq!(standings(&raise, (2, 10)), ["reverted"]);
        assert_eq!(standings(&raise, (2, 15)), ["overwritten"]);
        assert_eq!(standings(&[entry(1, (2, 10), (4, 20))], (2, 20)), ["partly-in-force"]);
        assert_eq!(standings(&[Entry { uid: "earlier".into(), ..raise[0].clone() }], (2, 20)), ["deleted"]);
    }

    #[test]
    fn undoing_a_later_edit_puts_the_earlier_back_in_force() {
        let mut entries = vec![entry(1, (2, 10), (2, 20)), entry(2, (2, 20), (2, 30))];
        assert_eq!(standings(&entries, (2, 30)), ["replaced", "in-force"]);
        entries.push(Entry { undoes: Some(2), ..entry(3, (2, 30), (2, 20)) });
        assert_eq!(standings(&entries, (2, 20)), ["in-force", "undone", "undo"]);
    }

    #[test]
    fn a_copy_from_before_the_write_is_no_revert() {
        assert_eq!(standings(&[Entry { revision: Some(2), ..entry(1, (2, 10), (2, 20)) }], (2, 10)), ["in-force"]);
    }

    #[test]
    fn the_object_settles_an_edit_of_unknown_fate() {
        let sent = [Entry { applied: None, revision: None, ..entry(1, (2, 10), (2, 20)) }];
        assert_eq!(standings(&sent, (2, 20)), ["in-force"]);
        assert_eq!(standings(&sent, (2, 10)), ["not-applied"]);
    }

    #[test]
    fn undo_takes_whole_batches_newest_first() {
        let step = |id, batch| Entry { batch, ..entry(id, (2, 10), (2, 20)) };
        let ledger =
            Ledger::new(vec![Entry { applied: Some(false), ..step(4, 4) }, step(3, 2), step(2, 2), step(1, 1)]);
        let ids = |only| {
            ledger.undoable(only).iter().map(|batch| batch.iter().map(|entry| entry.id).collect_vec()).collect_vec()
        };
        assert_eq!(ids(None), [vec![2, 3], vec![1]]);
        assert_eq!(ids(Some(3)), [[3]]);
    }
}
