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

/// One site's fleet as it was.
pub struct Past {
    pub moment: Time,
    pub fleet: Fleet,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// Only the rows on screen so far. The table's order and totals are still another moment's.
    Glimpse,
    /// Some of the scope was not being watched.
    Partial,
    Whole,
}

impl App {
    pub(super) fn zoom(&mut self, steps: isize) {
        let index = RANGES.iter().position(|range| Some(*range) == self.range.or(self.drawn.range)).unwrap_or(1);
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
                self.sites.iter_mut().for_each(|site| site.past = None);
                self.listing.rebuild(&self.sites);
            }
        }
    }

    /// A held key outruns the store, so only one moment is asked for at a time: the latest.
    fn ask_for_moment(&mut self) {
        let Some(moment) = self.moment.filter(|_| self.travelling.is_empty()) else { return };
        // One that has never answered has not said which history is its own.
        let has_answered = |fleet: &Fleet| fleet.hpa_version().is_some() || fleet.server().is_some();
        for (index, site) in self.sites.iter_mut().enumerate().filter(|(_, site)| has_answered(&site.fleet)) {
            self.travelling.insert(index);
            site.flush();
            if self.listing.total() > READ_AT_ONCE {
                let on_screen = self.drawn.rows().filter(|id| id.site == index).map(|id| id.key.clone());
                site.requests.push(Request::RowsAt(moment, RowSelection::Keys(on_screen.collect())));
            }
            let (own, listed) = (site.fleet.scope(), self.listing.scope());
            site.requests.push(Request::RowsAt(
                moment,
                RowSelection::Scope(if own.covers(listed) { listed } else { own }.clone()),
            ));
        }
        if self.travelling.is_empty() {
            self.moment = None;
        }
    }

    /// The rows on screen take their past values where they stand, ahead of the rest.
    pub(super) fn glimpse(&mut self, site: usize, moment: Time, rows: Vec<Row>) {
        if self.moment.is_some() && self.travelling.contains(&site) && !rows.is_empty() {
            self.sites[site].past = Some(Past { moment, fleet: Fleet::as_it_was(rows), extent: Extent::Glimpse });
        }
    }

    pub(super) fn arrive(&mut self, index: usize, moment: Time, PastRows { mut rows, is_whole }: PastRows) {
        self.travelling.remove(&index);
        if self.moment.is_some() {
            let site = &mut self.sites[index];
            // The store has no labels, so a selector goes by what matches it now.
            let by_labels = self.settings.labels.is_some();
            rows.retain(|row| !by_labels || site.fleet.row(row.key()).is_some());
            let is_whole = is_whole || by_labels && rows.len() == site.fleet.rows().len();
            let extent = if is_whole { Extent::Whole } else { Extent::Partial };
            site.past = Some(Past { moment, fleet: Fleet::as_it_was(rows), extent });
            self.listing.rebuild(&self.sites);
            if self.moment != Some(moment) {
                self.ask_for_moment();
            }
        }
    }

    /// How much of the past the table has. `None` is the present.
    pub fn past_extent(&self) -> Option<Extent> {
        self.sites.iter().filter_map(|site| Some(site.past.as_ref()?.extent)).min()
    }

    /// The moment that the rows on screen are from, which may be behind the one asked for.
    pub fn shown_moment(&self) -> Option<Time> {
        self.sites.iter().find_map(|site| Some(site.past.as_ref()?.moment))
    }

    pub(super) fn open_timeline(&mut self) {
        for site in &mut self.sites {
            site.flush();
            site.moves = None;
            site.requests.push(Request::Moves(self.listing.scope().clone(), self.moment.unwrap_or(Time::MAX_UTC)));
        }
        self.open(ViewKind::Timeline);
    }

    /// Every site's moves, newest first.
    pub fn moves(&self) -> Vec<(usize, &TimelineEntry)> {
        let all = self
            .sites
            .iter()
            .enumerate()
            .flat_map(|(index, site)| site.moves.iter().flatten().map(move |change| (index, change)));
        all.sorted_by_key(|(_, change)| Reverse(change.time)).collect()
    }

    /// Shows the table as it was at the chart's cursor, or just after the timeline's selected move.
    pub(super) fn jump(&mut self, now: Time) {
        let (time, id) = match self.view() {
            Some(ViewKind::Chart(id)) => (self.drawn.cursor, id.clone()),
            _ => {
                let Some((site, change)) = self.moves().get(self.position()).copied() else { return };
                (Some(change.time), RowId { site, key: change.key.clone() })
            }
        };
        self.close_all();
        self.listing.select_row(&id);
        self.travel(time.filter(|time| *time < now));
    }
}
