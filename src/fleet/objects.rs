//! The autoscalers that exist, and which of them make one row together.

use std::{collections::BTreeMap, sync::Arc};

use foldhash::HashMap;

use super::{feeds::Stamp, interner::Interner, keda};
use crate::model::{Autoscaler, Key, Text};

#[derive(Default)]
pub struct Objects {
    decoded: HashMap<Key, (Arc<Autoscaler>, Stamp)>,
    unreadable: BTreeMap<Key, (Text, Stamp)>,
    /// The HPA that works for each ScaledObject.
    workers: HashMap<Key, Key>,
    interner: Interner,
}

/// Each method that changes something adds the rows that it may have changed to `suspects`.
impl Objects {
    pub fn put(&mut self, mut autoscaler: Autoscaler, stamp: Stamp, suspects: &mut Vec<Key>) {
        // One allocation then serves every map that holds this key.
        if let Some((known, _)) = self.decoded.get_key_value(&autoscaler.key) {
            autoscaler.key = known.clone();
        }
        autoscaler.metrics.shrink_to_fit();
        autoscaler.status.conditions.shrink_to_fit();
        autoscaler.status.conditions.iter_mut().for_each(|condition| self.interner.share(&mut condition.message));
        let key = autoscaler.key.clone();
        self.remove(&key, suspects);
        if let Some(scaled_object) = autoscaler.scaled_object() {
            self.workers.insert(scaled_object.clone(), key.clone());
            suspects.push(scaled_object);
        }
        self.decoded.insert(key, (Arc::new(autoscaler), stamp));
    }

    pub fn put_unreadable(&mut self, key: Key, cause: Text, stamp: Stamp, suspects: &mut Vec<Key>) {
        self.remove(&key, suspects);
        self.unreadable.insert(key, (cause, stamp));
    }

    pub fn remove(&mut self, key: &Key, suspects: &mut Vec<Key>) {
        self.unreadable.remove(key);
        suspects.push(key.clone());
        suspects.extend(self.workers.get(key).cloned());
        let scaled_object = self.decoded.remove(key).and_then(|(old, _)| old.scaled_object());
        if let Some(scaled_object) = scaled_object.filter(|owner| self.workers.get(owner) == Some(key)) {
            self.workers.remove(&scaled_object);
            suspects.push(scaled_object);
        }
    }

    /// Removes the matching objects that were last listed before `stamp`.
    pub fn sweep(&mut self, stamp: Stamp, matches: impl Fn(&Key) -> bool, suspects: &mut Vec<Key>) {
        let decoded = self.decoded.iter().map(|(key, (_, listed))| (key, listed));
        let known = decoded.chain(self.unreadable.iter().map(|(key, (_, listed))| (key, listed)));
        let gone: Vec<_> =
            known.filter(|(key, listed)| **listed < stamp && matches(key)).map(|(key, _)| key.clone()).collect();
        gone.iter().for_each(|key| self.remove(key, suspects));
    }

    /// The key of the row that shows this object: its own, or that of the ScaledObject it works for.
    pub fn row_key(&self, key: &Key) -> Key {
        let owner = self.decoded.get(key).and_then(|(autoscaler, _)| autoscaler.scaled_object());
        owner.filter(|owner| self.decoded.contains_key(owner)).unwrap_or_else(|| key.clone())
    }

    /// The autoscaler that this key's row shows, if it has a row.
    pub fn shown(&self, key: &Key) -> Option<Arc<Autoscaler>> {
        let (autoscaler, _) = self.decoded.get(key).filter(|_| self.row_key(key) == *key)?;
        Some(match self.worker(key).and_then(|hpa| self.decoded.get(hpa)) {
            Some((hpa, _)) => Arc::new(keda::merge(autoscaler, hpa)),
            None => autoscaler.clone(),
        })
    }

    pub fn worker(&self, key: &Key) -> Option<&Key> {
        self.workers.get(key)
    }

    pub fn unreadable(&self) -> impl Iterator<Item = (&Key, &Text)> {
        self.unreadable.iter().map(|(key, (cause, _))| (key, cause))
    }
}
