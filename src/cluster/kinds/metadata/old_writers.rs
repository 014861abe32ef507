//! Who still writes an autoscaler through a beta version.

use itertools::Itertools;

use super::Metadata;
use crate::model::OldWriter;

impl Metadata {
    /// A controller that writes only the status moves with the cluster, and scaletop with the server.
    pub(super) fn old_writers(&self) -> Box<[OldWriter]> {
        let managers = self.managed_fields.iter().filter(|fields| fields.owns.spec && fields.manager != "scaletop");
        let managers = managers.map(|fields| (fields.manager.as_str(), &fields.api_version));
        let applied = self
            .annotations
            .last_applied
            .api_version
            .as_ref()
            .filter(|version| !managers.clone().any(|(_, known)| known == *version));
        let all = managers.chain(applied.map(|version| ("kubectl apply", version)));
        let old = all.filter(|(_, version)| version.starts_with("autoscaling/v2beta")).unique();
        old.map(|(by, version)| OldWriter { by: by.into(), api_version: version.clone() }).collect()
    }
}
