//! Everything that the dashboard holds for one cluster.

use foldhash::{HashMap, HashSet};

use super::{Past, listing::RowSource, messages::Request, series_cache::SeriesCache};
use crate::{
    edit::{EditStatus, Entry, JournalEntries},
    fleet::{Fleet, Update},
    model::{ApiUsage, Key, Row, Severity, Text, Time},
    monitor::{Changes, Monitor, PodReads},
    source::Identity,
    store::TimelineEntry,
};

pub struct ClusterState {
    pub identity: Identity,
    monitor: Monitor,
    pod_reads: PodReads,
    /// The fleet as it was, while the table is showing the past.
    pub past: Option<Past>,
    pub series: SeriesCache,
    /// The timeline, and what clients request. `None` is still on its way.
    pub moves: Option<Vec<TimelineEntry>>,
    pub api_usage: Option<ApiUsage>,
    /// The journal, or why it cannot be read.
    pub journal_entries: Result<JournalEntries, Text>,
    pub store_notice: Option<Text>,
    /// A label selector hides part of each namespace.
    partial: bool,
    critical: HashMap<Key, HashSet<&'static str>>,
    pub(super) requests: Vec<Request>,
}

/// What some news did to a cluster.
#[derive(Default)]
pub struct Effect {
    pub changed: Vec<Key>,
    /// A critical finding has appeared while we watched.
    pub alarm: bool,
}

impl RowSource for ClusterState {
    fn name(&self) -> &str {
        &self.identity.context
    }

    fn shown(&self) -> &Fleet {
        self.past.as_ref().map_or(self.fleet(), |past| &past.fleet)
    }
}

impl ClusterState {
    pub fn new(identity: Identity, partial: bool) -> Self {
        Self {
            identity,
            monitor: Monitor::new(partial),
            pod_reads: PodReads::default(),
            past: None,
            series: SeriesCache::default(),
            moves: None,
            api_usage: None,
            journal_entries: Ok(JournalEntries::default()),
            store_notice: None,
            partial,
            critical: HashMap::default(),
            requests: Vec::new(),
        }
    }

    pub(super) fn apply(&mut self, update: Update, time: Time) -> Effect {
        self.requests.extend(matches!(update, Update::Scope(..)).then_some(Request::LoadJournal));
        let settled = !self.fleet().is_loading();
        let changed = self.monitor.apply(update, time, |key| self.series.outdate(key));
        self.take_in(changed, settled, time)
    }

    pub(super) fn pass_time(&mut self, now: Time) -> Effect {
        let changed = self.monitor.tick(now, |key| self.series.outdate(key));
        self.take_in(changed, !self.fleet().is_loading(), now)
    }

    fn take_in(&mut self, changes: Changes, settled: bool, time: Time) -> Effect {
        let changed = changes.rows;
        if changes.recording_toggled {
            self.series.outdate_all();
        }
        let (mut rebounded, mut alarm) = (false, false);
        for key in &changed {
            let row = self.monitor.fleet().row(key);
            if let Some(target) = self.pod_reads.due(key, row) {
                self.requests.push(Request::Examine(target));
            }
            rebounded |= row.is_some_and(|row| row.memory.rebounded == Some(time));
            let findings =
                row.iter().flat_map(|row| &row.findings).filter(|finding| finding.severity == Severity::Critical);
            let (now, before): (HashSet<_>, _) =
                (findings.map(|finding| finding.id).collect(), self.critical.remove(key).unwrap_or_default());
            alarm |= settled && !now.is_subset(&before);
            self.critical.extend((!now.is_empty()).then(|| (key.clone(), now)));
        }
        // The edit may be this user's, from another terminal.
        self.requests.extend(rebounded.then_some(Request::LoadJournal));
        Effect { changed, alarm }
    }

    pub fn fleet(&self) -> &Fleet {
        self.monitor.fleet()
    }

    /// Sends the store what has been recorded. Every read of the store is preceded by this.
    pub(super) fn flush(&mut self) {
        let batch = self.monitor.take_batch();
        self.requests.extend((!batch.is_empty()).then_some(Request::Store(batch)));
    }

    pub(super) fn stop_recording(&mut self, now: Time) {
        self.monitor.stop_recording(now);
        self.series.outdate_all();
    }

    /// What has become of an edit, as far as the rows being watched can tell.
    pub fn edit_status(&self, entry: &Entry) -> EditStatus {
        let row = self.fleet().row(&entry.key);
        let would_be_listed =
            self.fleet().scope().contains(entry.key.namespace()) && !self.partial && self.fleet().is_whole();
        let now = (row.is_some() || would_be_listed).then(|| row.map(|row| &*row.autoscaler));
        let mut edit_status = self
            .journal_entries
            .as_ref()
            .map_or(EditStatus::Unknown, |journal_entries| journal_entries.edit_status(entry, now));
        // `managedFields` has no time for a field that was removed, and moves it with any other write.
        if let EditStatus::Reverted(overwrite) | EditStatus::Overwritten(overwrite) = &mut edit_status {
            overwrite.at = row.and_then(|row| row.memory.rebounded).or(overwrite.at);
        }
        edit_status
    }

    /// The user's last edit to this row, and what has become of it.
    pub fn last_edit(&self, row: &Row) -> Option<(&Entry, EditStatus)> {
        let entry = self.journal_entries.as_ref().ok().filter(|_| self.past.is_none())?.latest(row.key())?;
        Some((entry, self.edit_status(entry)))
    }

    /// When the user's edits to this autoscaler were made.
    pub fn edit_times(&self, key: &Key) -> Vec<Time> {
        self.journal_entries.iter().flat_map(|journal_entries| journal_entries.times(key)).collect()
    }
}
