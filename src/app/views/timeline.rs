//! What just scaled, across the clusters.

use std::cmp::Reverse;

use super::Scroll;
use crate::store::TimelineEntry;

#[derive(Default)]
pub struct TimelineView {
    /// Each with its cluster's index, newest first. `None` until some store has answered.
    pub entries: Option<Vec<(usize, TimelineEntry)>>,
    pub scroll: Scroll,
}

impl TimelineView {
    /// Replaces one cluster's entries.
    pub fn set_entries(&mut self, cluster: usize, new: Vec<TimelineEntry>) {
        let entries = self.entries.get_or_insert_default();
        entries.retain(|(own, _)| *own != cluster);
        entries.extend(new.into_iter().map(|entry| (cluster, entry)));
        entries.sort_by_key(|(cluster, entry)| (Reverse(entry.time), *cluster));
    }

    pub fn selected(&self) -> Option<&(usize, TimelineEntry)> {
        self.entries.as_ref()?.get(self.scroll.position)
    }
}
