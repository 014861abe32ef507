//! Turns a changing fleet into the few facts that are worth storing.

use std::{array, mem, sync::Arc};

use chrono::TimeDelta;
use foldhash::HashMap;

use crate::{
    analysis::demand::demand,
    fleet::{Fleet, Link},
    model::{Key, Metric, Related, Row, Time},
    store::{Batch, Observation, Record, SHORTEST_GAP, Value, WatchScope},
};

/// How often the store is told that we are still watching, and so how much a crash can cost.
const HEARTBEAT: TimeDelta = TimeDelta::seconds(2);
/// After a break, a watch delivers what it missed in a rush. Those changes did not happen just now.
const BACKLOG: TimeDelta = TimeDelta::seconds(2);
/// Load is stored when demand has moved and the first has passed, or the value has and the second has.
const LOAD_INTERVALS: [TimeDelta; 2] = [TimeDelta::seconds(15), TimeDelta::minutes(5)];

#[derive(Default)]
pub struct Recorder {
    /// A label selector hides part of each namespace.
    partial: bool,
    watching: Option<Vec<WatchScope>>,
    last_seen: Time,
    last_beat: Time,
    /// When an outage, or a sleep, was last noticed.
    last_break: Time,
    /// When a change last came from the server, which shows that it could still be heard.
    last_news: Time,
    stored: HashMap<Key, Box<Stored>>,
    batch: Batch,
}

/// What the store has been told of one row.
#[derive(Default)]
struct Stored {
    /// For each [`Field`].
    values: Option<[Value; 4]>,
    load: Option<(Time, LoadMark)>,
    /// The load has changed, too soon after the last to be stored.
    load_waits: bool,
    related: Vec<Arc<Related>>,
}

/// The demand, and the pressure in percent.
type LoadMark = Option<(Option<u32>, i32)>;

impl Recorder {
    pub fn new(partial: bool) -> Self {
        Self { partial, ..Self::default() }
    }

    pub fn take(&mut self) -> Batch {
        mem::take(&mut self.batch)
    }

    /// Records the rows that changed. Call it with none at least every few seconds, too.
    ///
    /// `touched` gets each row with something new to draw. Returns whether watching began or ended.
    pub fn observe(&mut self, fleet: &Fleet, changed: &[Key], now: Time, mut touched: impl FnMut(&Key)) -> bool {
        let was = self.watching.is_some();
        let mut interrupted = true;
        match fleet.link() {
            // The machine slept, or the process was stopped.
            _ if was && now - self.last_seen > SHORTEST_GAP => {
                self.last_break = now;
                self.stop(self.last_seen)
            }
            Link::Stale { since, .. } => {
                self.last_break = now;
                self.stop(since.min(self.last_seen).max(self.last_news + TimeDelta::milliseconds(1)))
            }
            _ if self.watching.as_ref().is_some_and(|covers| !fleet.covers().eq(covers.iter().cloned())) => {
                self.stop(self.last_seen)
            }
            _ => interrupted = false,
        }
        self.last_seen = now;

        if self.watching.is_none() {
            if fleet.link() == Link::Live && now - self.last_break >= BACKLOG {
                self.start(fleet, now);
            }
            return interrupted && was || self.watching.is_some();
        }
        let beat = now - self.last_beat >= HEARTBEAT;
        let waiting: Vec<_> = self
            .stored
            .iter()
            .take(if beat { usize::MAX } else { 0 })
            .filter(|(_, stored)| stored.load_waits)
            .map(|(key, _)| key.clone())
            .collect();
        for key in changed.iter().chain(&waiting) {
            let before = self.batch.len();
            self.record(fleet, key, now);
            (self.batch.len() > before).then(|| touched(key));
        }
        if beat {
            self.last_beat = now;
            self.batch.push((now, Record::StillWatching));
        }
        false
    }

    /// Ends the watched stretch. The next observation begins another, with every row.
    pub fn stop(&mut self, time: Time) {
        if self.watching.take().is_some() {
            self.batch.push((time, Record::Stopped));
            self.stored.clear();
        }
    }

    fn start(&mut self, fleet: &Fleet, now: Time) {
        let covers: Vec<_> = fleet.covers().collect();
        if !self.partial {
            self.batch
                .push((now, Record::Watching(covers.clone(), fleet.rows().map(|row| row.key().clone()).collect())));
        }
        (self.watching, self.last_beat) = (Some(covers), now);
        // After a sleep the rows may be old, with the connection dead and not yet known to be.
        let heard = if self.last_break == Time::default() { now } else { self.last_news };
        fleet.rows().for_each(|row| self.record(fleet, row.key(), now));
        self.last_news = heard;
    }

    fn record(&mut self, fleet: &Fleet, key: &Key, now: Time) {
        let mut say = |record| self.batch.push((now, record));
        let Some(row) = fleet.row(key) else {
            if self.stored.remove(key).is_some() {
                say(if self.partial { Record::InSight(key.clone(), false) } else { Record::Gone(key.clone()) });
            }
            return;
        };
        let stored = self.stored.entry(key.clone()).or_default();
        let is_first = stored.values.is_none();
        if is_first && self.partial {
            say(Record::InSight(key.clone(), true));
        }

        let (autoscaler, bounds) = (row.autoscaler.clone(), row.autoscaler.bounds());
        let count = row.count().filter(|_| !fleet.is_loading_target(row));
        let values =
            [[count, None], [row.ready(), None], [Some(bounds.min), bounds.limit().0], [Some(row.state.code()), None]];
        let old = stored.values.replace(values);
        let changes =
            array::from_fn(|track| Some(values[track]).filter(|new| old.is_none_or(|old| old[track] != *new)));
        let counted = row.evidence.workload.as_ref().map_or(autoscaler.revision, |workload| workload.revision);
        let observation = Observation { autoscaler, is_first, changes, counted, load: stored.load(row, now) };
        if observation.changes().any(|(.., revision)| revision.is_some()) {
            self.last_news = now;
        }
        if old != Some(values) || observation.load.is_some() {
            say(Record::Seen(observation));
        }

        for clue in row.evidence.related.iter().filter(|clue| !stored.related.contains(clue)) {
            if let Related::Rescale(rescale) = &**clue {
                say(Record::Rescale(key.clone(), Box::new(rescale.clone())));
            }
        }
        stored.related.clone_from(&row.evidence.related);
    }
}

impl Stored {
    /// The demand, if it is time to store the load.
    fn load(&mut self, row: &Row, now: Time) -> Option<Option<u32>> {
        let pressure = row.autoscaler.leading_metric().and_then(Metric::pressure);
        let mark = pressure.map(|pressure| (demand(row), (pressure * 100.0) as i32));
        let demand_of = |mark: LoadMark| mark.map(|(demand, _)| demand);
        let is_due = |(time, old): (Time, LoadMark)| {
            old != mark && now - time >= LOAD_INTERVALS[usize::from(demand_of(old) == demand_of(mark))]
        };
        let due = self.load.is_none_or(is_due);
        self.load_waits = !due && self.load.is_some_and(|(_, old)| demand_of(old) != demand_of(mark));
        due.then(|| {
            self.load = Some((now, mark));
            demand_of(mark).flatten()
        })
    }
}
