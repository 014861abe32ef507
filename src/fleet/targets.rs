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
    /// `None` while autoscalers point at a target that has not been seen.
    workload: Option<Arc<Workload>>,
    stamp: Stamp,
    counts: Option<Replicas>,
    examination: Option<Arc<Examination>>,
    scaled_by: Vec<Key>,
}

/// Each method that changes something returns the autoscalers whose rows it may have changed.
impl Targets {
    pub fn exists(&self, key: &TargetKey) -> bool {
        self.0.get(key).is_some_and(|entry| entry.workload.is_some())
    }

    /// A target can be known to exist while its counts are not known.
    pub fn counts(&self, key: &TargetKey) -> Option<Replicas> {
        self.0.get(key).filter(|entry| entry.workload.is_some())?.counts
    }

    pub fn scaled_by(&self, key: &TargetKey) -> &[Key] {
        self.0.get(key).map_or(&[], |entry| &entry.scaled_by)
    }

    /// What the target has to say about one of its autoscalers.
    pub fn evidence(&self, key: &TargetKey, autoscaler: &Key) -> Evidence {
        let Some(entry) = self.0.get(key) else { return Evidence::default() };
        Evidence {
            workload: entry.workload.clone(),
            examination: entry.examination.clone(),
            parked_by: self.parked_by(key, entry).map(Box::new),
            rivals: entry.scaled_by.iter().filter(|other| *other != autoscaler).take(RIVALS_NAMED).cloned().collect(),
            ..Evidence::default()
        }
    }

    fn parked_by(&self, key: &TargetKey, entry: &Entry) -> Option<ParkedBy> {
        let workload = entry.workload.as_ref()?;
        if entry.counts?.requested > 0 {
            return None;
        }
        if workload.downscaled {
            return Some(ParkedBy::Downscaler);
        }
        let primary = key.primary();
        let copy = self.0.get(&primary)?.workload.as_ref()?;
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
        let all_ready = counts.is_some_and(|counts| counts.ready >= Some(counts.requested));
        if all_ready && let Some(examination) = &mut entry.examination {
            Arc::make_mut(examination).unready = None;
        }
        entry.workload = Some(workload);
        entry.counts = counts;
        entry.stamp = stamp;
        &entry.scaled_by
    }

    pub fn examined(&mut self, key: &TargetKey, examination: Examination) -> &[Key] {
        let Some(entry) = self.0.get_mut(key) else { return &[] };
        entry.examination = Some(Arc::new(examination));
        &entry.scaled_by
    }

    pub fn remove(&mut self, key: &TargetKey) -> Vec<Key> {
        let Some(entry) = self.0.get_mut(key) else { return Vec::new() };
        entry.workload = None;
        entry.examination = None;
        let affected = entry.scaled_by.clone();
        self.forget_if_unneeded(key);
        affected
    }

    /// Forgets the matching targets that were last listed before `stamp`.
    pub fn sweep(&mut self, stamp: Stamp, matches: impl Fn(&TargetKey) -> bool) {
        for (key, entry) in &mut self.0 {
            if entry.stamp < stamp && matches(key) {
                entry.workload = None;
            }
        }
        self.0.retain(|_, entry| entry.is_needed());
    }

    pub fn attach(&mut self, key: &TargetKey, autoscaler: &Key) -> Vec<Key> {
        let scaled_by = &mut self.0.entry(key.clone()).or_default().scaled_by;
        let others = if scaled_by.len() <= RIVALS_NAMED { scaled_by.clone() } else { Vec::new() };
        if scaled_by.is_empty() {
            // Nearly every target has one autoscaler, and `push` would make room for four.
            scaled_by.reserve_exact(1);
        }
        scaled_by.push(autoscaler.clone());
        others
    }

    pub fn detach(&mut self, key: &TargetKey, autoscaler: &Key) -> Vec<Key> {
        let Some(entry) = self.0.get_mut(key) else { return Vec::new() };
        let Some(position) = entry.scaled_by.iter().position(|other| other == autoscaler) else { return Vec::new() };
        entry.scaled_by.remove(position);
        let was_named = position <= RIVALS_NAMED;
        let affected = if was_named { entry.scaled_by.clone() } else { Vec::new() };
        self.forget_if_unneeded(key);
        affected
    }

    fn forget_if_unneeded(&mut self, key: &TargetKey) {
        if self.0.get(key).is_some_and(|entry| !entry.is_needed()) {
            self.0.remove(key);
        }
    }
}

impl Entry {
    fn is_needed(&self) -> bool {
        self.workload.is_some() || !self.scaled_by.is_empty()
    }
}
