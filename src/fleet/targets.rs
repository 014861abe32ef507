//! The workloads that exist, and which autoscalers point at each.

use std::sync::Arc;

use foldhash::HashMap;

use super::feeds::Stamp;
use crate::model::{Evidence, Examination, Key, ParkedBy, Replicas, Target, TargetKey, Workload};

/// A row names this many of the autoscalers that share its target, so that a crowd costs no more.
const RIVALS_NAMED: usize = 3;

#[derive(Default)]
pub struct Targets(HashMap<TargetKey, Entry>);

#[derive(Default)]
struct Entry {
    listed: Option<(Arc<Workload>, Stamp)>,
    counts: Option<Replicas>,
    examination: Option<Arc<Examination>>,
    scaled_by: Vec<Key>,
}

/// Each method that changes something returns the autoscalers whose rows it may have changed.
impl Targets {
    /// `None` if the target has not been seen; `Some(None)` if it has, but not its counts.
    pub fn counts(&self, key: &TargetKey) -> Option<Option<Replicas>> {
        self.0.get(key).filter(|entry| entry.listed.is_some()).map(|entry| entry.counts)
    }

    pub fn scaled_by(&self, key: &TargetKey) -> &[Key] {
        self.0.get(key).map_or(&[], |entry| &entry.scaled_by)
    }

    /// What the target has to say about one of its autoscalers.
    pub fn evidence(&self, key: &TargetKey, autoscaler: &Key) -> Evidence {
        let Some(entry) = self.0.get(key) else { return Evidence::default() };
        Evidence {
            workload: entry.listed.as_ref().map(|(workload, _)| workload.clone()),
            examination: entry.examination.clone(),
            parked_by: self.parked_by(key, entry).map(Box::new),
            rivals: entry.scaled_by.iter().filter(|other| *other != autoscaler).take(RIVALS_NAMED).cloned().collect(),
            ..Evidence::default()
        }
    }

    fn parked_by(&self, key: &TargetKey, entry: &Entry) -> Option<ParkedBy> {
        let (workload, _) = entry.listed.as_ref()?;
        if entry.counts?.requested > 0 {
            return None;
        }
        if workload.downscaled {
            return Some(ParkedBy::Downscaler);
        }
        let primary = key.primary();
        let (copy, _) = self.0.get(&primary)?.listed.as_ref()?;
        let canary = copy.canary.as_deref()?.clone();
        Some(ParkedBy::Flagger { canary, primary: primary.to_string().into() })
    }

    /// The autoscalers of the target that this one may be Flagger's copy of.
    pub fn scaling_original_of(&self, key: &TargetKey) -> &[Key] {
        key.original().map_or(&[], |original| self.scaled_by(&original))
    }

    pub fn put(&mut self, Target { key, counts, workload }: Target, stamp: Stamp) -> &[Key] {
        let entry = self.0.entry(key).or_default();
        // Why replicas were not ready says nothing about the next time.
        if let Some(examination) =
            entry.examination.as_mut().filter(|_| counts.is_some_and(|counts| counts.ready >= Some(counts.requested)))
        {
            Arc::make_mut(examination).unready = None;
        }
        (entry.listed, entry.counts) = (Some((workload, stamp)), counts);
        &entry.scaled_by
    }

    pub fn examined(&mut self, key: &TargetKey, examination: Examination) -> Vec<Key> {
        self.edit(key, |entry| {
            entry.examination = Some(Arc::new(examination));
            true
        })
    }

    pub fn remove(&mut self, key: &TargetKey) -> Vec<Key> {
        self.edit(key, |entry| {
            entry.examination = None;
            entry.listed.take().is_some()
        })
    }

    /// Forgets the matching targets that were last listed before `stamp`.
    pub fn sweep(&mut self, stamp: Stamp, matches: impl Fn(&TargetKey) -> bool) {
        self.0.retain(|key, entry| {
            entry.listed.take_if(|(_, listed)| *listed < stamp && matches(key));
            entry.is_needed()
        });
    }

    pub fn attach(&mut self, key: &TargetKey, autoscaler: &Key) -> Vec<Key> {
        let scaled_by = &mut self.0.entry(key.clone()).or_default().scaled_by;
        let others = if scaled_by.len() <= RIVALS_NAMED { scaled_by.clone() } else { Vec::new() };
        scaled_by.reserve_exact(usize::from(scaled_by.is_empty()));
        scaled_by.push(autoscaler.clone());
        others
    }

    pub fn detach(&mut self, key: &TargetKey, autoscaler: &Key) -> Vec<Key> {
        self.edit(key, |entry| {
            let Some(position) = entry.scaled_by.iter().position(|other| other == autoscaler) else { return false };
            entry.scaled_by.remove(position);
            position <= RIVALS_NAMED
        })
    }

    fn edit(&mut self, key: &TargetKey, change: impl FnOnce(&mut Entry) -> bool) -> Vec<Key> {
        let Some(entry) = self.0.get_mut(key) else { return Vec::new() };
        let affected = if change(entry) { entry.scaled_by.clone() } else { Vec::new() };
        if !entry.is_needed() {
            self.0.remove(key);
        }
        affected
    }
}

impl Entry {
    fn is_needed(&self) -> bool {
        self.listed.is_some() || !self.scaled_by.is_empty()
    }
}
