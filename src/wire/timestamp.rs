//! Timestamps. chrono's own decoder also takes looser forms, and is slow for it.

use chrono::DateTime;
use compact_str::CompactString;
use serde::{Deserialize, Deserializer, de::Error};

use crate::model::Time;

/// For `#[serde(deserialize_with)]`.
pub fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
    let parse = |text: CompactString| DateTime::parse_from_rfc3339(&text).map(|time| time.to_utc());
    Option::deserialize(deserializer)?.map(parse).transpose().map_err(Error::custom)
}
