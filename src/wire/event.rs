//! A Kubernetes Event, as the core API sends it.

use serde::Deserialize;

use super::{Head, Reference};
use crate::model::{Event, Text, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WireEvent {
    pub metadata: Head,
    pub involved_object: Reference,
    r#type: Text,
    reason: Text,
    message: Text,
    count: Option<u32>,
    first_timestamp: Option<Time>,
    last_timestamp: Option<Time>,
    /// Writers of the newer events API leave the three fields above empty.
    event_time: Option<Time>,
    series: Option<Series>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Series {
    count: Option<u32>,
    last_observed_time: Option<Time>,
}

impl WireEvent {
    pub fn first_seen(&self) -> Option<Time> {
        self.first_timestamp.or(self.event_time)
    }
}

impl From<WireEvent> for Event {
    fn from(wire: WireEvent) -> Self {
        let (count, last_observed) =
            wire.series.map_or((None, None), |series| (series.count, series.last_observed_time));
        Self {
            last_seen: last_observed.or(wire.last_timestamp).or(wire.event_time),
            is_warning: wire.r#type == "Warning",
            reason: wire.reason,
            message: wire.message,
            count: count.or(wire.count).unwrap_or(1).max(1),
        }
    }
}
