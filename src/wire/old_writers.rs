//! Who still writes an autoscaler through a beta version.
//!
//! `managedFields` keeps a separate entry for each version through which a manager has made updates.
//! After a move to `v2`, the old entry still owns every field whose value has not changed, and the new
//! one may own no more than an annotation. So an entry counts only while it is its manager's latest.

use itertools::Itertools;

use super::{Metadata, managed::ManagedFields};
use crate::model::OldWriter;

/// These have no manifest to change. The last is the server's name for whoever wrote before it kept track.
const WITHOUT_MANIFEST: [&str; 3] = ["scaletop", "kube-controller-manager", "before-first-apply"];

/// The names under which kubectl writes a manifest. `edit`, `patch` and the like choose their own version.
const KUBECTL: [&str; 4] = ["kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace"];

impl Metadata {
    pub(super) fn old_writers(&self) -> Box<[OldWriter]> {
        let mut writers = Vec::new();
        for entry in &self.managed_fields {
            if self.writes_old_manifest(entry) && !self.has_moved_on(entry) {
                writers.push(OldWriter { by: entry.manager.clone(), api_version: entry.api_version.clone() });
            }
        }
        // The annotation speaks only where `managedFields` is silent, as on a server that keeps none.
        if let Some(version) = &self.annotations.last_applied.api_version
            && is_beta(version)
            && !self.managed_fields.iter().any(|entry| entry.api_version == *version && self.writes_old_manifest(entry))
        {
            writers.push(OldWriter { by: "kubectl apply".into(), api_version: version.clone() });
        }
        writers.into_iter().unique_by(|writer| (writer.by.clone(), writer.api_version.clone())).collect()
    }

    fn writes_old_manifest(&self, entry: &ManagedFields) -> bool {
        is_beta(&entry.api_version)
            && entry.subresource.is_empty()
            && !WITHOUT_MANIFEST.contains(&entry.manager.as_str())
            && (entry.owns.spec || self.is_last_applied(entry))
    }

    fn is_last_applied(&self, entry: &ManagedFields) -> bool {
        self.annotations.last_applied.api_version.as_ref() == Some(&entry.api_version)
    }

    /// The entry's manager has since written through another version.
    fn has_moved_on(&self, old: &ManagedFields) -> bool {
        self.managed_fields.iter().any(|other| {
            other.api_version != old.api_version
                && other.subresource.is_empty()
                && is_same_writer(&other.manager, &old.manager)
                && self.is_later(other, old)
        })
    }

    fn is_later(&self, other: &ManagedFields, old: &ManagedFields) -> bool {
        match (other.time, old.time) {
            (Some(other_time), Some(old_time)) if other_time != old_time => other_time > old_time,
            // Times are in whole seconds, and a server-side apply that changes nothing may have none.
            // Unless the annotation says otherwise, the move was towards the newer version.
            _ if self.is_last_applied(old) && other.operation != "Apply" => false,
            _ => !is_beta(&other.api_version) || other.api_version > old.api_version,
        }
    }
}

fn is_beta(api_version: &str) -> bool {
    api_version.starts_with("autoscaling/v2beta")
}

fn is_same_writer(one: &str, other: &str) -> bool {
    one == other || KUBECTL.contains(&one) && KUBECTL.contains(&other)
}
