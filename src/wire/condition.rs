//! A status condition. KEDA's have no times, so `meta/v1`'s type would refuse them.

use serde::Deserialize;

use super::timestamp;
use crate::model::{Condition, Text, Time};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireCondition {
    r#type: Text,
    #[serde(default)]
    status: Text,
    #[serde(default)]
    reason: Text,
    #[serde(default)]
    message: Text,
    #[serde(default, deserialize_with = "timestamp::read")]
    last_transition_time: Option<Time>,
}

pub fn conditions(wire: Option<Vec<WireCondition>>) -> Vec<Condition> {
    let convert = |wire: WireCondition| Condition {
        kind: wire.r#type,
        holds: match wire.status.as_str() {
            "True" => Some(true),
            "False" => Some(false),
            _ => None,
        },
        reason: wire.reason,
        message: wire.message.into(),
        since: wire.last_transition_time,
    };
    wire.into_iter().flatten().map(convert).collect()
}
