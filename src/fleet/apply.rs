//! How an update changes the fleet: it names suspects, and only their rows are built again.

use std::{mem, sync::Arc};

use super::{Feed, Fleet, Link, Subject, Update, feeds::Stamp};
use crate::{
    analysis::{Before, assess, findings::down_api},
    model::{About, Autoscaler, Evidence, Key, Kind, Minor, RelatedKind, Row, Server, TargetKey, TargetStatus, Time},
};

impl Fleet {
    /// Takes in an update, and returns the keys of the rows that came, went or changed.
    pub fn apply(&mut self, update: Update, now: Time) -> Vec<Key> {
        let (stamp, watched) = (self.feeds.stamp(), self.feeds.is_current());
        let mut suspects = Vec::new();
        match update {
            Update::Scope(scope, scope_notice) => {
                let fresh = Self { scope, scope_notice, server: self.server.take(), ..Self::default() };
                return mem::replace(self, fresh).rows.into_keys().collect();
            }
            Update::Server(server) => {
                if self.server.as_ref().and_then(Server::minor) != server.minor() {
                    suspects.extend(self.rows.keys().cloned());
                }
                self.server = Some(server);
            }
            Update::HpaVersion(version) => self.hpa_version = Some(version),
            Update::Autoscalers(autoscalers) => {
                autoscalers.into_iter().for_each(|autoscaler| self.objects.put(autoscaler, stamp, &mut suspects))
            }
            Update::Unreadable(key, cause) => self.objects.put_unreadable(key, cause, stamp, &mut suspects),
            Update::AutoscalerGone(key) => self.objects.remove(&key, &mut suspects),
            Update::Targets(targets) => {
                for target in targets {
                    suspects.extend_from_slice(self.targets.scaling_original_of(&target.key));
                    suspects.extend_from_slice(self.targets.put(target, stamp));
                }
            }
            Update::TargetGone(key) => {
                suspects = self.targets.remove(&key);
                suspects.extend_from_slice(self.targets.scaling_original_of(&key));
            }
            Update::Examined(key, examination) => suspects = self.targets.examined(&key, examination),
            Update::Related(related) => {
                for (name, clue) in related {
                    self.related.put(name, clue, stamp).for_each(|subject| self.suspect(&subject, &mut suspects));
                }
            }
            Update::Feed(feed, progress) => {
                if let Some(stamp) = self.feeds.advance(&feed, progress) {
                    self.sweep(&feed, stamp, &mut suspects);
                }
            }
        }
        self.rebuild(suspects, now, watched)
    }

    /// Judges again the rows that time alone may have changed.
    pub fn recheck(&mut self, now: Time) -> Vec<Key> {
        // What has not been seen to go on may well have ended.
        if matches!(self.link(), Link::Stale { .. }) {
            return Vec::new();
        }
        let due = self.rechecks.iter().take_while(|(time, _)| *time <= now).map(|(_, key)| key.clone()).collect();
        self.rebuild(due, now, true)
    }

    /// Judges removed APIs against this version instead of the next.
    pub fn plan_upgrade(&mut self, version: Minor, now: Time) {
        self.upgrade_to = Some(version);
        let suspects =
            self.rows().filter(|row| !row.autoscaler.old_writers.is_empty()).map(|row| row.key().clone()).collect();
        self.rebuild(suspects, now, false);
    }

    fn suspect(&self, subject: &About, suspects: &mut Vec<Key>) {
        match subject {
            About::Autoscaler(key) => suspects.push(self.objects.row_key(key)),
            About::Target(target) => suspects.extend_from_slice(self.targets.scaled_by(target)),
            About::NodeGroups => {
                suspects.extend(self.rows.keys().filter(|key| key.kind() == Kind::MachineAutoscaler).cloned())
            }
        }
    }

    /// Drops what a feed had before `stamp` and has not mentioned since.
    fn sweep(&mut self, feed: &Feed, stamp: Stamp, suspects: &mut Vec<Key>) {
        match &feed.subject {
            Subject::Server => {}
            Subject::Autoscalers(kind) => {
                self.objects.sweep(stamp, |key| key.kind() == *kind && feed.covers(key.namespace()), suspects)
            }
            Subject::Targets(kind) => {
                let matches = |target: &TargetKey| target.kind == *kind && feed.covers(&target.namespace);
                self.targets.sweep(stamp, matches);
                let outdated = |row: &&Row| {
                    let target = &row.autoscaler.target;
                    matches(target) && (row.target != self.target_status(target) || row.evidence.parked_by.is_some())
                };
                suspects.extend(self.rows().filter(outdated).map(|row| row.key().clone()));
            }
            Subject::Related(kind) => {
                let gone = self.related.sweep(stamp, |name| name.kind == *kind && feed.covers(&name.namespace));
                // That there is no ClusterAutoscaler is news in itself.
                let absence = (*kind == RelatedKind::ClusterAutoscalers).then_some(About::NodeGroups);
                gone.into_iter().chain(absence).for_each(|subject| self.suspect(&subject, suspects));
            }
        }
    }

    /// Builds these rows again, and those that they affect. Returns the ones that differ.
    /// `watched` says that the news is of this moment, and not from a list.
    fn rebuild(&mut self, mut suspects: Vec<Key>, now: Time, watched: bool) -> Vec<Key> {
        let mut changed = Vec::new();
        while let Some(key) = suspects.pop() {
            let old = self.take_row(&key);
            let autoscaler = self.objects.shown(&key);
            let old_target = old.as_ref().map(|row| &row.autoscaler.target);
            let new_target = autoscaler.as_ref().map(|autoscaler| &autoscaler.target);
            if old_target != new_target {
                suspects.extend(old_target.into_iter().flat_map(|target| self.targets.detach(target, &key)));
                suspects.extend(new_target.into_iter().flat_map(|target| self.targets.attach(target, &key)));
            }
            let new = autoscaler
                .map(|autoscaler| self.judge(autoscaler, old.as_deref().map(|row| Before { row, watched }), now));
            if new.as_ref() != old.as_deref() {
                changed.push(key);
            }
            new.into_iter().for_each(|row| self.put_row(row));
        }
        changed
    }

    fn take_row(&mut self, key: &Key) -> Option<Box<Row>> {
        let row = self.rows.remove(key)?;
        if let Some(time) = row.expires {
            self.rechecks.remove(&(time, key.clone()));
        }
        down_api(&row).and_then(|api| self.down_apis.get_mut(api)).into_iter().for_each(|rows| *rows -= 1);
        Some(row)
    }

    fn put_row(&mut self, row: Row) {
        self.rechecks.extend(row.expires.map(|time| (time, row.key().clone())));
        down_api(&row).into_iter().for_each(|api| *self.down_apis.entry(api).or_default() += 1);
        self.rows.insert(row.key().clone(), Box::new(row));
    }

    fn judge(&self, autoscaler: Arc<Autoscaler>, before: Option<Before>, now: Time) -> Row {
        let (key, target) = (&autoscaler.key, &autoscaler.target);
        let mut related = self.related.about(|| About::Autoscaler(key.clone())).to_vec();
        if let Some(hpa) = self.objects.worker(key) {
            related.extend_from_slice(self.related.about(|| About::Autoscaler(hpa.clone())));
        }
        related.extend_from_slice(self.related.about(|| About::Target(target.clone())));
        if key.kind() == Kind::MachineAutoscaler {
            related.extend_from_slice(self.related.about(|| About::NodeGroups));
        }
        let evidence = Evidence {
            related,
            no_cluster_autoscaler: key.kind() == Kind::MachineAutoscaler
                && self.feeds.has_all(RelatedKind::ClusterAutoscalers)
                && self.related.about(|| About::NodeGroups).is_empty(),
            kubernetes: self.server.as_ref().and_then(Server::minor),
            upgrade_to: self.upgrade_to,
            ..self.targets.evidence(target, key)
        };
        let status = self.target_status(target);
        assess(autoscaler, status, evidence, before, now)
    }

    fn target_status(&self, key: &TargetKey) -> TargetStatus {
        match self.targets.counts(key) {
            Some(Some(counts)) => TargetStatus::Found(counts),
            None if self.feeds.has_all_like(key) => TargetStatus::Missing,
            _ => TargetStatus::Unknown,
        }
    }
}
