//! What the store is given to write.

use std::sync::Arc;

use chrono::TimeDelta;
use itertools::izip;

use crate::model::{Autoscaler, Key, Kind, Metric, Rescale, Text, Time};

/// Time that nobody watched is a gap once it is longer than this.
pub const SHORTEST_GAP: TimeDelta = TimeDelta::seconds(10);

/// A kind of autoscaler, in one namespace or all.
pub type WatchScope = (Kind, Option<Text>);

/// Each is stored apart, since each comes from one object whose revisions give it an exact order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Requested,
    Ready,
    Bounds,
    /// With no value, the autoscaler is gone.
    State,
}

pub type Value = [Option<u32>; 2];

#[derive(Debug)]
pub enum Record {
    /// From now everything in these is being watched, and these autoscalers are all there are.
    Watching(Vec<WatchScope>, Vec<Key>),
    /// Under a label selector, an autoscaler comes into sight or leaves it.
    InSight(Key, bool),
    StillWatching,
    Stopped,
    Seen(Observation),
    Gone(Key),
    Rescale(Key, Box<Rescale>),
}

/// What is new of one row. The first batch has one for each row of the fleet, so it is kept small.
#[derive(Debug)]
pub struct Observation {
    pub autoscaler: Arc<Autoscaler>,
    /// Nothing has been said of it since watching began.
    pub is_first: bool,
    /// For each [`Field`], its value if that has changed.
    pub changes: [Option<Value>; 4],
    /// The revision that its counts are from.
    pub counted: Option<u64>,
    /// The demand, if it is time to store the load.
    pub load: Option<Option<u32>>,
}

impl Field {
    pub const ALL: [Self; 4] = [Self::Requested, Self::Ready, Self::Bounds, Self::State];
}

impl Observation {
    /// Each track that has changed, with its value and the revision that gave it.
    pub fn changes(&self) -> impl Iterator<Item = (Field, Value, Option<u64>)> {
        let revisions = [self.counted, self.counted, self.autoscaler.revision, None];
        izip!(Field::ALL, self.changes, revisions)
            .filter_map(|(track, value, revision)| Some((track, value?, revision)))
    }
}

pub type Batch = Vec<(Time, Record)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub demand: Option<u32>,
    /// The metric that was furthest over its target.
    pub metric: Metric,
}
