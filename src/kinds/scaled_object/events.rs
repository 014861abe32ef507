//! KEDA's events. They give a failing trigger's error, and tell a return to zero from flapping.

use chrono::TimeDelta;

use super::{
    info::SCALED_OBJECT,
    operator::{has_failing_trigger, rests_at_zero},
    settings::Settings,
};
use crate::{
    kinds::related::{RelatedObject, RelatedResource, Wanted},
    model::{About, Autoscaler, Details, Event, Key, Related, RelatedKind, Row, Text, Time},
    wire::{WireEvent, parse},
};

/// Servers usually keep events for this long.
const EVENTS_LAST: TimeDelta = TimeDelta::hours(1);
const SCALER_FAILED: &str = "KEDAScalerFailed";
const DEACTIVATED: &str = "KEDAScaleTargetDeactivated";

pub static RESOURCES: [RelatedResource; 1] = [RelatedResource {
    kind: RelatedKind { name: "KEDA's events", needed_for: "why a trigger fails" },
    api_version: "v1",
    plural: "events",
    namespaced: true,
    fields: &[("involvedObject.kind", "ScaledObject")],
    name_field: Some("involvedObject.name"),
    wanted: Wanted::For(may_have_news),
    decode: |json| Ok(parse(json)?.map(read)),
}];

fn may_have_news(scaled_object: &Autoscaler, now: Time) -> bool {
    let was_active = Settings::of(scaled_object).last_active.is_some_and(|time| now - time < EVENTS_LAST);
    has_failing_trigger(scaled_object) || (was_active && rests_at_zero(scaled_object, scaled_object.bounds()))
}

fn read(wire: WireEvent) -> RelatedObject {
    let head = wire.metadata.clone();
    let about = About::Autoscaler(Key::new(SCALED_OBJECT, head.namespace.clone(), wire.involved_object.name.clone()));
    let event = Event::from(wire);
    if event.reason != SCALER_FAILED && event.reason != DEACTIVATED {
        return RelatedObject { head, says: None };
    }
    RelatedObject { head, says: Some(Related::Other { about, details: Details::new(event) }) }
}

/// No condition holds a trigger's real error.
pub fn trigger_error(row: &Row) -> Option<&Text> {
    Some(&newest(row, SCALER_FAILED)?.message)
}

/// When KEDA last took the target to zero.
pub fn last_deactivation(row: &Row) -> Option<Time> {
    newest(row, DEACTIVATED)?.last_seen
}

fn newest<'a>(row: &'a Row, reason: &str) -> Option<&'a Event> {
    row.related::<Event>().filter(|event| event.reason == reason).max_by_key(|event| event.last_seen)
}
