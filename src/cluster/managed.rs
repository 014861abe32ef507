//! What `managedFields` and the last-applied annotation say about who writes an object.
//!
//! Both are large and nearly always irrelevant, so their text is searched and not decoded.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::timestamp;
use crate::model::{Text, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedFields {
    pub manager: Text,
    pub operation: Text,
    pub api_version: Text,
    /// Such as `status` or `scale`. Empty for a write to the object itself.
    pub subresource: Text,
    /// Writes through `/scale` leave none.
    #[serde(deserialize_with = "timestamp::read")]
    pub time: Option<Time>,
    #[serde(rename = "fieldsV1")]
    pub owns: Owned,
}

/// Which of the fields that we care about are in a field set.
#[derive(Default)]
pub struct Owned {
    pub spec: bool,
    pub min: bool,
    pub max: bool,
    pub replicas: bool,
}

impl<'de> Deserialize<'de> for Owned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        static KEYS: LazyLock<[Finder; 5]> = LazyLock::new(|| {
            ["\"f:spec\"", "\"f:status\"", "\"f:minReplica", "\"f:maxReplica", "\"f:replicas\""].map(Finder::new)
        });
        let [spec, status, min, max, replicas] = &*KEYS;
        let fields = <&RawValue>::deserialize(deserializer)?.get().as_bytes();
        // The server writes keys in order, so `f:spec` ends where `f:status` begins.
        let before_status = &fields[..status.find(fields).unwrap_or(fields.len())];
        let Some(start) = spec.find(before_status) else { return Ok(Self::default()) };
        let [min, max, replicas] = [min, max, replicas].map(|key| key.find(&before_status[start..]).is_some());
        Ok(Self { spec: true, min, max, replicas })
    }
}

/// The manifest that `kubectl apply` last sent, if it has `replicas` or is of a beta version.
#[derive(Default)]
pub struct LastApplied {
    pub api_version: Option<Text>,
    pub replicas: Option<u32>,
}

impl<'de> Deserialize<'de> for LastApplied {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Manifest {
            api_version: Option<Text>,
            spec: Spec,
        }
        #[derive(Default, Deserialize)]
        struct Spec {
            replicas: Option<u32>,
        }

        let quoted = <&RawValue>::deserialize(deserializer)?.get();
        let relevant =
            [&br#"\"replicas\""#[..], b"v2beta"].iter().any(|mark| memmem::find(quoted.as_bytes(), mark).is_some());
        let decode = || serde_json::from_str::<Manifest>(&serde_json::from_str::<String>(quoted).ok()?).ok();
        let Manifest { api_version, spec } = relevant.then(decode).flatten().unwrap_or_default();
        Ok(Self { api_version, replicas: spec.replicas })
    }
}
