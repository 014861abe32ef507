//! The workloads that exist, and which autoscalers point at each.

use foldhash::HashMap;

use super::feeds::Stamp;
use crate::model::{Key, Replicas, TargetKey};

/// A row names this many of the autoscalers that share its target, so that a crowd costs no more.
const RIVALS_NAMED: usize = 3;

#[derive(Default)]
pub struct Targets(HashMap<TargetKey, Target>);

#[derive(Default)]
struct Target {
    listed: Option<Stamp>,
    counts: Option<Replicas>,
    scaled_by: Vec<Key>,
}

/// Each method that changes something returns the autoscalers whose rows it may have changed.
impl Targets {
    /// `None` if the target has not been seen; `Some(None)` if it has, but not its counts.
    pub fn counts(&self, key: &TargetKey) -> Option<Option<Replicas>> {
        self.0.get(key).filter(|target| target.listed.is_some()).map(|target| target.counts)
    }

    pub fn rivals(&self, key: &TargetKey, autoscaler: &Key) -> Vec<Key> {
        let all = self.0.get(key).into_iter().flat_map(|target| &target.scaled_by);
        all.filter(|other| *other != autoscaler).take(RIVALS_NAMED).cloned().collect()
    }

    pub fn put(&mut self, key: TargetKey, counts: Option<Replicas>, stamp: Stamp) -> &[Key] {
        let target = self.0.entry(key).or_default();
        let changed = target.listed.replace(stamp).is_none() || target.counts != counts;
        target.counts = counts;
        if changed { &target.scaled_by } else { &[] }
    }

    pub fn remove(&mut self, key: &TargetKey) -> Vec<Key> {
        self.edit(key, |target| target.listed.take().is_some())
    }

    /// Forgets the matching targets that were last listed before `stamp`.
    pub fn sweep(&mut self, stamp: Stamp, matches: impl Fn(&TargetKey) -> bool) {
        self.0.retain(|key, target| {
            target.listed.take_if(|listed| *listed < stamp && matches(key));
            target.is_needed()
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
        self.edit(key, |target| {
            let position = target.scaled_by.iter().position(|other| other == autoscaler);
            position
                .inspect(|position| drop(target.scaled_by.remove(*position)))
                .is_some_and(|position| position <= RIVALS_NAMED)
        })
    }

    fn edit(&mut self, key: &TargetKey, change: impl FnOnce(&mut Target) -> bool) -> Vec<Key> {
        let Some(target) = self.0.get_mut(key) else { return Vec::new() };
        let affected = if change(target) { target.scaled_by.clone() } else { Vec::new() };
        if !target.is_needed() {
            self.0.remove(key);
        }
        affected
    }
}

impl Target {
    fn is_needed(&self) -> bool {
        self.listed.is_some() || !self.scaled_by.is_empty()
    }
}
