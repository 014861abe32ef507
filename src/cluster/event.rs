//! A Kubernetes Event, as the core API sends it.

use serde::Deserialize;

use super::{kinds::Reference, stream::Head};
use crate::model::{Event, KedaEvent, Key, Kind, Related, Rescale, Text, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WireEvent {
    pub metadata: Head,
    involved_object: Reference,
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
    /// What an event about a ScaledObject tells, if anything.
    pub fn into_keda_clue(self) -> Option<Related> {
        let name = self.involved_object.name.clone();
        let scaled_object = Key::new(Kind::ScaledObject, self.metadata.namespace.clone(), name);
        let Event { last_seen, reason, message, .. } = self.into();
        let event = KedaEvent { scaled_object, time: last_seen?, message };
        match reason.as_str() {
            "KEDAScalerFailed" => Some(Related::ScalerFailure(event)),
            "KEDAScaleTargetDeactivated" => Some(Related::Deactivation(event)),
            _ => None,
        }
    }

    /// Reads `New size: 8; reason: cpu … above target`.
    pub fn into_rescale(self) -> Option<Rescale> {
        let hpa =
            Key::new(Kind::HorizontalPodAutoscaler, self.metadata.namespace.clone(), self.involved_object.name.clone());
        let first = self.first_timestamp.or(self.event_time);
        let event = Event::from(self);
        let (prefix, rest) = event.message.split_once("New size: ")?;
        let (size, reason) = rest.split_once("; reason: ").unwrap_or((rest, ""));
        let last = event.last_seen?;
        // "(combined from similar events)" counts other sizes too. Only the last is this one.
        let (first, count) = if prefix.is_empty() { (first.unwrap_or(last), event.count) } else { (last, 1) };
        Some(Rescale { hpa, size: size.parse().ok()?, reason: reason.into(), first, last, count })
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
