//! Moving through time: the chart's range, the table's moment, and the timeline.

use std::cmp::Reverse;

use chrono::{DurationRound, TimeDelta};
use itertools::Itertools;

use super::{App, ViewKind, listing::RowId, messages::Request};
use crate::{
    fleet::Fleet,
    model::{Row, Time},
    store::{PastRows, RowSelection, TimelineEntry},
};

pub const RANGES: [TimeDelta; 7] = [
    TimeDelta::minutes(15),
    TimeDelta::hours(1),
    TimeDelta::hours(6),
    TimeDelta::days(1),
    TimeDelta::days(3),
    TimeDelta::days(7),
    TimeDelta::days(14),
];

/// More rows than this take long enough to read that those on screen are read first.
const READ_AT_ONCE: usize = 1000;

/// One cluster's fleet as it was.
pub struct Past {
    pub moment: Time,
    pub fleet: Fleet,
    pub coverage: Coverage,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// Only the rows on screen so far. The table's order and totals are still another moment's.
    VisibleRows,
    /// Some of the scope was not being watched.
    Partial,
    Whole,
}

impl App {
    pub(super) fn zoom(&mut self, steps: isize) {
        let index = RANGES.iter().position(|range| Some(*range) == self.range.or(self.frame.range)).unwrap_or(1);
        self.range = Some(RANGES[index.saturating_add_signed(steps).min(RANGES.len() - 1)]);
    }

    /// Steps land on whole minutes, so that 03:12 can be reached.
    pub(super) fn step_in_time(&mut self, minutes: i64, now: Time) {
        let from = self.moment.unwrap_or(now);
        let minute = from.duration_trunc(TimeDelta::minutes(1)).unwrap_or(from);
        let to = if minutes == -1 && minute < from { minute } else { minute + TimeDelta::minutes(minutes) };
        self.travel(Some(to).filter(|to| *to < now));
    }

    /// `None` is the present.
    pub(super) fn travel(&mut self, moment: Option<Time>) {
        self.moment = moment;
        self.marks.clear();
        match moment {
            Some(_) => self.ask_for_moment(),
            None => {
                self.clusters.iter_mut().for_each(|cluster| cluster.past = None);
                self.listing.rebuild(&self.clusters);
            }
        }
    }

    /// A held key outruns the store, so only one moment is asked for at a time: the latest.
    fn ask_for_moment(&mut self) {
        let Some(moment) = self.moment.filter(|_| self.travelling.is_empty()) else { return };
        // One that has never answered has not said which history is its own.
        let has_answered = |fleet: &Fleet| fleet.hpa_version().is_some() || fleet.server().is_some();
        for (index, cluster) in
            self.clusters.iter_mut().enumerate().filter(|(_, cluster)| has_answered(cluster.fleet()))
        {
            self.travelling.insert(index);
            cluster.flush();
            if self.listing.total() > READ_AT_ONCE {
                let on_screen = self.frame.rows().filter(|id| id.cluster == index).map(|id| id.key.clone());
                cluster.requests.push(Request::RowsAt(moment, RowSelection::Keys(on_screen.collect())));
            }
            let (own, listed) = (cluster.fleet().scope(), self.listing.scope());
            cluster.requests.push(Request::RowsAt(
                moment,
                RowSelection::Scope(if own.covers(listed) { listed } else { own }.clone()),
            ));
        }
        if self.travelling.is_empty() {
            self.moment = None;
        }
    }

    /// The rows on screen take their past values where they stand, ahead of the rest.
    pub(super) fn glimpse(&mut self, cluster: usize, moment: Time, rows: Vec<Row>) {
        if self.moment.is_some() && self.travelling.contains(&cluster) && !rows.is_empty() {
            self.clusters[cluster].past =
                Some(Past { moment, fleet: Fleet::as_it_was(rows), coverage: Coverage::VisibleRows });
        }
    }

    pub(super) fn arrive(&mut self, index: usize, moment: Time, PastRows { mut rows, is_whole }: PastRows) {
        self.travelling.remove(&index);
        if self.moment.is_some() {
            let cluster = &mut self.clusters[index];
            // The store has no labels, so a selector goes by what matches it now.
            let by_labels = self.settings.labels.is_some();
            rows.retain(|row| !by_labels || cluster.fleet().row(row.key()).is_some());
            let is_whole = is_whole || by_labels && rows.len() == cluster.fleet().rows().len();
            let coverage = if is_whole { Coverage::Whole } else { Coverage::Partial };
            cluster.past = Some(Past { moment, fleet: Fleet::as_it_was(rows), coverage });
            self.listing.rebuild(&self.clusters);
            if self.moment != Some(moment) {
                self.ask_for_moment();
            }
        }
    }

    /// How much of the past the table has. `None` is the present.
    pub fn past_coverage(&self) -> Option<Coverage> {
        self.clusters.iter().filter_map(|cluster| Some(cluster.past.as_ref()?.coverage)).min()
    }

    /// The moment that the rows on screen are from, which may be behind the one asked for.
    pub fn shown_moment(&self) -> Option<Time> {
        self.clusters.iter().find_map(|cluster| Some(cluster.past.as_ref()?.moment))
    }

    pub(super) fn open_timeline(&mut self) {
        for cluster in &mut self.clusters {
            cluster.flush();
            cluster.moves = None;
            cluster.requests.push(Request::Moves(self.listing.scope().clone(), self.moment.unwrap_or(Time::MAX_UTC)));
        }
        self.open(ViewKind::Timeline);
    }

    /// Every cluster's moves, newest first.
    pub fn moves(&self) -> Vec<(usize, &TimelineEntry)> {
        let all = self
            .clusters
            .iter()
            .enumerate()
            .flat_map(|(index, cluster)| cluster.moves.iter().flatten().map(move |change| (index, change)));
        all.sorted_by_key(|(_, change)| Reverse(change.time)).collect()
    }

    /// Shows the table as it was at the chart's cursor, or just after the timeline's selected move.
    pub(super) fn jump(&mut self, now: Time) {
        let (time, id) = match self.view() {
            Some(ViewKind::Chart(id)) => (self.frame.cursor, id.clone()),
            _ => {
                let Some((cluster, change)) = self.moves().get(self.position()).copied() else { return };
                (Some(change.time), RowId { cluster, key: change.key.clone() })
            }
        };
        self.close_all();
        self.listing.select_row(&id);
        self.travel(time.filter(|time| *time < now));
    }
}
