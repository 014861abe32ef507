//! A `scaleTargetRef`, or any other reference to an object in the same namespace.

use serde::Deserialize;

use crate::model::{TargetKey, TargetKind, Text};

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
}

impl Reference {
    /// Fills in the fields that were left empty, for an autoscaler that assumes a kind of target.
    pub fn or_kind(mut self, api_version: &str, kind: &str) -> Self {
        if self.api_version.is_empty() {
            self.api_version = api_version.into();
        }
        if self.kind.is_empty() {
            self.kind = kind.into();
        }
        self
    }

    pub fn into_target(self, namespace: &Text) -> TargetKey {
        let kind = TargetKind::new(&self.api_version, &self.kind);
        TargetKey { kind, namespace: namespace.clone(), name: self.name }
    }
}
