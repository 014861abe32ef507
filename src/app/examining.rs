//! Decides whose pods are read: a row's once if a finding needs them, and the selected row's live.

use foldhash::HashMap;

use super::{App, Command};
use crate::{
    analysis::findings::needs_pods,
    fleet::Update,
    model::{Examination, Key, TargetKey, Time},
};

#[derive(Default)]
pub struct Examining {
    /// Each row whose pods have been read, and its target's generation and pod count at the time.
    asked: HashMap<Key, (Option<i64>, Option<u32>)>,
    live: Option<TargetKey>,
}

impl App {
    pub(super) fn examine_if_needed(&mut self, key: &Key) {
        let Some(row) = self.fleet.row(key).filter(|row| needs_pods(row) && row.target.replicas().is_some()) else {
            self.examining.asked.remove(key);
            return;
        };
        let version = (
            row.evidence.workload.as_ref().and_then(|workload| workload.generation),
            row.target.replicas().map(|counts| counts.existing),
        );
        if self.examining.asked.insert(key.clone(), version) != Some(version) {
            self.commands.push(Command::Examine(row.autoscaler.target.clone()));
        }
    }

    pub(super) fn on_pods(&mut self, examination: Examination, now: Time) {
        if let Some(target) = self.examining.live.clone() {
            self.on_update(Update::Examined(target, examination), now);
        }
    }

    pub(super) fn examine_selected(&mut self) {
        let target = self.selected().filter(|row| row.finding("not-ready").is_some()).map(|row| &row.autoscaler.target);
        if target != self.examining.live.as_ref() {
            self.examining.live = target.cloned();
            self.commands.push(Command::WatchPods(self.examining.live.clone()));
        }
    }
}
