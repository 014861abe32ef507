//! Each autoscaler's replicas and bounds over the last hour, in memory.

mod series;
pub mod store;

use foldhash::HashMap;

pub use series::{Bucket, Reading, Series, Window};

use crate::{
    analysis::demand::demand,
    fleet::{Fleet, Link},
    model::{Key, Row, State, Time},
};

#[derive(Default)]
pub struct History {
    series: HashMap<Key, Series>,
}

impl History {
    pub fn of(&self, key: &Key) -> Option<&Series> {
        self.series.get(key)
    }

    /// Records how these rows stand now. Time in which the fleet is not current becomes a gap.
    pub fn observe<'a>(&mut self, fleet: &Fleet, keys: impl IntoIterator<Item = &'a Key>, now: Time) {
        let link = fleet.link();
        for key in keys {
            let (time, reading) = match link {
                Link::Stale { since, .. } => (since, None),
                _ => (now, fleet.row(key).filter(|row| !fleet.is_loading_target(row)).and_then(reading)),
            };
            if reading.is_some() || self.series.contains_key(key) {
                self.series.entry(key.clone()).or_default().push(time, reading);
            }
        }
    }

    /// Forgets the autoscalers that have been gone for longer than is ever shown.
    pub fn prune(&mut self, now: Time) {
        self.series.retain(|_, series| !series.is_spent(now));
    }
}

fn reading(row: &Row) -> Option<Reading> {
    let wanted = (row.state == State::Capped).then(|| demand(row)).flatten();
    Some(Reading { replicas: row.count()?, bounds: row.autoscaler.bounds(), wanted })
}
