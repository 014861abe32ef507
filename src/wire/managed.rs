//! What `managedFields` and the last-applied annotation say about who writes an object.
//!
//! Both are large and nearly always irrelevant, so their text is searched and not decoded.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::timestamp;
use crate::model::{Bound, Text, Time};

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

impl ManagedFields {
    /// Whether this is a server-side apply, and not any other write.
    pub fn is_apply(&self) -> bool {
        self.operation == "Apply"
    }
}

/// Which of the fields that we care about are in a field set.
#[derive(Default)]
pub struct Owned {
    pub spec: bool,
    pub min: bool,
    pub max: bool,
    pub replicas: bool,
}

impl Owned {
    pub fn bound(&self, bound: Bound) -> bool {
        match bound {
            Bound::Min => self.min,
            Bound::Max => self.max,
        }
    }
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

/// The manifest that a client-side apply last sent.
#[derive(Default)]
pub struct LastApplied {
    /// Read only if the manifest has `replicas` or is of a beta version.
    pub api_version: Option<Text>,
    pub replicas: Option<u32>,
    /// Which fields it sets. Without the annotation that is none, not even `spec`.
    pub sets: Owned,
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
        let sets = Owned { replicas: spec.replicas.is_some(), ..bounds_in(quoted.as_bytes()) };
        Ok(Self { api_version, replicas: spec.replicas, sets })
    }
}

/// The bounds in a manifest that is quoted as a JSON string. Its `metadata` comes before its `spec`.
fn bounds_in(quoted: &[u8]) -> Owned {
    static KEYS: LazyLock<[Finder; 3]> =
        LazyLock::new(|| [r#"\"spec\":"#, r#"\"minReplica"#, r#"\"maxReplica"#].map(Finder::new));
    let [spec, min, max] = &*KEYS;
    let Some(start) = spec.find(quoted) else { return Owned::default() };
    let spec = &quoted[start..];
    Owned { spec: true, min: min.find(spec).is_some(), max: max.find(spec).is_some(), replicas: false }
}
