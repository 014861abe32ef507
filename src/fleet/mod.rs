//! What is known now. It changes only by an [`Update`], at a cost that does not depend on its size.

mod feeds;
mod keda;
mod targets;
mod update;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use foldhash::HashMap;

pub use feeds::Link;
use feeds::{Feeds, Stamp};
use targets::Targets;
pub use update::{Feed, Progress, Subject, Update};

use crate::{
    analysis::state,
    model::{Autoscaler, Fault, Key, Row, Scope, Server, TargetKey, TargetStatus, Text, Time},
};

#[derive(Default)]
pub struct Fleet {
    scope: Scope,
    scope_notice: Option<Text>,
    server: Option<Server>,
    hpa_version: Option<&'static str>,
    feeds: Feeds,
    objects: HashMap<Key, (Arc<Autoscaler>, Stamp)>,
    unreadable: BTreeMap<Key, (Text, Stamp)>,
    /// The HPA that works for each ScaledObject. The pair makes one row.
    workers: HashMap<Key, Key>,
    targets: Targets,
    rows: HashMap<Key, Row>,
    /// Rows whose state will change with time alone.
    rechecks: BTreeSet<(Time, Key)>,
}

impl Fleet {
    /// Takes in an update, and returns the keys of the rows that came, went or changed.
    pub fn apply(&mut self, update: Update, now: Time) -> Vec<Key> {
        let stamp = self.feeds.stamp();
        let watching = self.feeds.is_current();
        let mut suspects = Vec::new();
        match update {
            Update::Scope(scope, scope_notice) => {
                let fresh = Self { scope, scope_notice, server: self.server.take(), ..Self::default() };
                return mem::replace(self, fresh).rows.into_keys().collect();
            }
            Update::Server(server) => self.server = Some(server),
            Update::HpaVersion(version) => self.hpa_version = Some(version),
            Update::Autoscalers(autoscalers) => {
                for autoscaler in autoscalers {
                    self.put(autoscaler, &mut suspects);
                }
            }
            Update::Unreadable(key, cause) => {
                self.remove(&key, &mut suspects);
                self.unreadable.insert(key, (cause, stamp));
            }
            Update::AutoscalerGone(key) => self.remove(&key, &mut suspects),
            Update::Targets(targets) => {
                for (key, counts) in targets {
                    suspects.extend_from_slice(self.targets.put(key, counts, stamp));
                }
            }
            Update::TargetGone(key) => suspects = self.targets.remove(&key),
            Update::Feed(feed, progress) => {
                if let Some(stamp) = self.feeds.advance(&feed, progress) {
                    self.sweep(&feed, stamp, &mut suspects);
                }
            }
        }
        self.rebuild(suspects, now, watching)
    }

    /// Judges again the rows that time alone may have changed.
    pub fn recheck(&mut self, now: Time) -> Vec<Key> {
        let mut due = Vec::new();
        while self.next_recheck().is_some_and(|time| time <= now) {
            due.extend(self.rechecks.pop_first().map(|(_, key)| key));
        }
        self.rebuild(due, now, true)
    }

    pub fn next_recheck(&self) -> Option<Time> {
        self.rechecks.first().map(|(time, _)| *time)
    }

    pub fn row(&self, key: &Key) -> Option<&Row> {
        self.rows.get(key)
    }

    /// The row that shows this object: its own, or that of the ScaledObject it works for.
    pub fn row_showing(&self, key: &Key) -> Option<&Row> {
        self.row(key).or_else(|| self.row(&self.objects.get(key)?.0.scaled_object()?))
    }

    /// The HPA that works for this ScaledObject.
    pub fn worker(&self, key: &Key) -> Option<&Key> {
        self.workers.get(key)
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &Row> {
        self.rows.values()
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn server(&self) -> Option<&Server> {
        self.server.as_ref()
    }

    pub fn hpa_version(&self) -> Option<&'static str> {
        self.hpa_version
    }

    pub fn link(&self) -> Link<'_> {
        self.feeds.link()
    }

    pub fn is_loading(&self) -> bool {
        self.feeds.is_loading()
    }

    /// Every list has arrived and been read, so an autoscaler in scope with no row does not exist.
    pub fn is_whole(&self) -> bool {
        !self.is_loading() && self.missing().next().is_none() && self.unreadable.is_empty()
    }

    pub fn is_loading_target(&self, row: &Row) -> bool {
        row.target == TargetStatus::Unknown && self.feeds.is_loading_like(&row.autoscaler.target)
    }

    /// The lists that could not be had.
    pub fn missing(&self) -> impl Iterator<Item = (&Feed, &Fault)> {
        self.feeds.missing()
    }

    /// What the rows leave out, and why: a sentence each.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let missing = self.missing().map(|(feed, fault)| match feed.subject {
            Subject::Targets(_) => format!("Counts of {feed} are unknown: {}", fault.message),
            Subject::Autoscalers(_) | Subject::Server => format!("{feed} are not shown: {}", fault.message),
        });
        let unreadable = self
            .unreadable
            .iter()
            .map(|(key, (cause, _))| format!("{} {key} could not be read: {cause}", key.kind().name()));
        self.scope_notice.iter().map(Text::to_string).chain(missing).chain(unreadable)
    }

    fn put(&mut self, mut autoscaler: Autoscaler, suspects: &mut Vec<Key>) {
        // One allocation then serves every map that holds this key.
        if let Some((known, _)) = self.objects.get_key_value(&autoscaler.key) {
            autoscaler.key = known.clone();
        }
        let key = autoscaler.key.clone();
        self.remove(&key, suspects);
        if let Some(scaled_object) = autoscaler.scaled_object() {
            self.workers.insert(scaled_object.clone(), key.clone());
            suspects.push(scaled_object);
        }
        self.objects.insert(key, (Arc::new(autoscaler), self.feeds.stamp()));
    }

    fn remove(&mut self, key: &Key, suspects: &mut Vec<Key>) {
        self.unreadable.remove(key);
        suspects.push(key.clone());
        suspects.extend(self.workers.get(key).cloned());
        let scaled_object = self.objects.remove(key).and_then(|(old, _)| old.scaled_object());
        if let Some(scaled_object) = scaled_object.filter(|owner| self.workers.get(owner) == Some(key)) {
            self.workers.remove(&scaled_object);
            suspects.push(scaled_object);
        }
    }

    /// Drops what a feed had before `stamp` and has not mentioned since.
    fn sweep(&mut self, feed: &Feed, stamp: Stamp, suspects: &mut Vec<Key>) {
        match &feed.subject {
            Subject::Server => {}
            Subject::Autoscalers(kind) => {
                let objects = self.objects.iter().map(|(key, (_, listed))| (key, listed));
                let known = objects.chain(self.unreadable.iter().map(|(key, (_, listed))| (key, listed)));
                let gone = known
                    .filter(|(key, listed)| **listed < stamp && key.kind() == *kind && feed.covers(key.namespace()));
                for key in gone.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
                    self.remove(&key, suspects);
                }
            }
            Subject::Targets(kind) => {
                let matches = |target: &TargetKey| target.kind == *kind && feed.covers(&target.namespace);
                self.targets.sweep(stamp, matches);
                let outdated = |row: &&Row| {
                    matches(&row.autoscaler.target) && row.target != self.target_status(&row.autoscaler.target)
                };
                suspects.extend(self.rows.values().filter(outdated).map(|row| row.key().clone()));
            }
        }
    }

    /// Builds these rows again, and those that they affect. Returns the ones that differ.
    /// `watching` says that the news is of this moment, and not from a list.
    fn rebuild(&mut self, mut suspects: Vec<Key>, now: Time, watching: bool) -> Vec<Key> {
        let mut changed = Vec::new();
        while let Some(key) = suspects.pop() {
            let old = self.rows.remove(&key);
            let autoscaler = self.shown(&key);
            let old_target = old.as_ref().map(|row| &row.autoscaler.target);
            let new_target = autoscaler.as_ref().map(|autoscaler| &autoscaler.target);
            if old_target != new_target {
                suspects.extend(old_target.into_iter().flat_map(|target| self.targets.detach(target, &key)));
                suspects.extend(new_target.into_iter().flat_map(|target| self.targets.attach(target, &key)));
            }
            let new = autoscaler.map(|autoscaler| self.judge(autoscaler, old.as_ref(), now, watching));
            if new != old {
                changed.push(key.clone());
            }
            if let Some(row) = new {
                self.rechecks.extend(state::expires(&row, now).map(|time| (time, key.clone())));
                self.rows.insert(key, row);
            }
        }
        changed
    }

    /// The autoscaler that this key's row shows, if it has a row.
    fn shown(&self, key: &Key) -> Option<Arc<Autoscaler>> {
        let (autoscaler, _) = self.objects.get(key)?;
        if autoscaler.scaled_object().is_some_and(|owner| self.objects.contains_key(&owner)) {
            return None;
        }
        Some(match self.workers.get(key).and_then(|hpa| self.objects.get(hpa)) {
            Some((hpa, _)) => Arc::new(keda::merge(autoscaler, hpa)),
            None => autoscaler.clone(),
        })
    }

    fn judge(&self, autoscaler: Arc<Autoscaler>, old: Option<&Row>, now: Time, watching: bool) -> Row {
        let target = self.target_status(&autoscaler.target);
        let rivals = self.targets.rivals(&autoscaler.target, &autoscaler.key);
        let mut row = state::assess(autoscaler, target, rivals, now);
        // Having seen a problem begin beats the conditions' times.
        match old.filter(|_| row.state.is_problem()) {
            Some(old) if old.state == row.state => row.since = row.since.max(old.since),
            Some(_) if watching => row.since = Some(now),
            _ => {}
        }
        row.rebounded = old.and_then(|old| {
            if old.autoscaler.written == row.autoscaler.written { old.rebounded } else { watching.then_some(now) }
        });
        row
    }

    fn target_status(&self, key: &TargetKey) -> TargetStatus {
        match self.targets.counts(key) {
            Some(Some(counts)) => TargetStatus::Found(counts),
            None if self.feeds.has_all_like(key) => TargetStatus::Missing,
            _ => TargetStatus::Unknown,
        }
    }
}

#[cfg(test)]
mod tests;
