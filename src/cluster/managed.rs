//! What `managedFields` and the last-applied annotation say about who writes an object.
//!
//! Both are large and nearly always irrelevant, so their text is searched and not decoded.

use memchr::memmem;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::model::{Text, Time};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedFields {
    pub manager: Text,
    pub operation: Text,
    pub api_version: Text,
    /// Writes through `/scale` leave none.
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
        let fields = <&RawValue>::deserialize(deserializer)?.get();
        // The server writes keys in order, so `f:spec` ends where `f:status` begins.
        let before_status = fields.split("\"f:status\"").next().unwrap_or_default();
        let Some((_, spec)) = before_status.split_once("\"f:spec\"") else { return Ok(Self::default()) };
        Ok(Self {
            spec: true,
            min: spec.contains("\"f:minReplica"),
            max: spec.contains("\"f:maxReplica"),
            replicas: spec.contains("\"f:replicas\""),
        })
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
