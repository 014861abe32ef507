//! Deprecated APIs, and who still uses them.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use crate::model::{ApiUse, Finding, Kind, Minor, Row, Severity};

#[derive(Debug, Deserialize)]
pub struct Removal {
    api_version: String,
    resource: String,
    pub deprecated: Option<Minor>,
    /// The first version that does not serve it.
    pub removed: Minor,
    replacement: Option<String>,
}

static REMOVALS: LazyLock<Vec<Removal>> = LazyLock::new(|| {
    let table = csv::Reader::from_reader(include_str!("../../assets/removals.csv").as_bytes());
    table.into_deserialize().collect::<Result<_, _>>().expect("the built-in table of removals is tested")
});

pub fn find(api_version: &str, resource: &str) -> Option<&'static Removal> {
    REMOVALS.iter().find(|removal| removal.api_version == api_version && removal.resource == resource)
}

/// The version that removals are judged against.
pub fn horizon(current: Minor, upgrade_to: Option<Minor>) -> Minor {
    upgrade_to.unwrap_or(Minor(current.0, current.1.saturating_add(1)))
}

fn finding(what: &str, removed: Option<Minor>, horizon: Minor, next_step: String) -> Finding {
    match removed {
        Some(removed) if removed <= horizon => Finding::new(
            "removed-api",
            Severity::Warning,
            format!("{what}. It is not served from {removed}."),
            next_step,
        ),
        Some(removed) => Finding::new(
            "deprecated-api",
            Severity::Info,
            format!("{what}. It is deprecated, and goes in {removed}."),
            next_step,
        ),
        None => Finding::new("deprecated-api", Severity::Info, format!("{what}. It is deprecated."), next_step),
    }
}

/// The autoscaler's own writers use an old version.
pub(super) fn of_writers(row: &Row) -> Option<Finding> {
    let writers = &row.autoscaler.old_writers;
    let current = row.evidence.kubernetes.filter(|_| !writers.is_empty())?;
    let horizon = horizon(current, row.evidence.upgrade_to);
    let known = writers
        .iter()
        .filter_map(|writer| Some((writer, find(&writer.api_version, Kind::HorizontalPodAutoscaler.plural())?)));
    let due = known
        .filter(|(_, removal)| removal.removed <= horizon || removal.deprecated.is_some_and(|since| since <= current))
        .collect_vec();
    let first = due.iter().map(|(_, removal)| *removal).min_by_key(|removal| removal.removed)?;
    let what = due.iter().map(|(writer, _)| format!("{} writes it as {}", writer.by, writer.api_version)).join("; ");
    let next_step = format!("Change its manifest to {}, which is served from 1.23.", first.replacement.as_deref()?);
    Some(finding(&what, Some(first.removed), horizon, next_step))
}

/// Some client of the cluster requests a deprecated API.
pub fn of_use(api: &ApiUse, horizon: Minor) -> Finding {
    let removal = find(&api.api_version, &api.resource);
    let next_step = match removal.and_then(|removal| removal.replacement.as_ref()) {
        Some(replacement) => format!("Find the client in the audit log, and move it to {replacement}."),
        None if api.api_version == "v1" => {
            "Kubernetes' own controllers may be the client; the audit log says.".to_owned()
        }
        None => "Find the client in the audit log, and move it off this API.".to_owned(),
    };
    let what = format!("{} {} has been requested, {}", api.api_version, api.resource, api.witness);
    finding(&what, api.removed.or(removal.map(|removal| removal.removed)), horizon, next_step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{analysis::fixture::Hpa, model::OldWriter};

    #[test]
    fn an_old_writer_matters_once_its_version_is_deprecated_or_about_to_go() {
        let id = |minor, upgrade_to: Option<u16>| {
            let mut hpa = Hpa::at(2).with(|hpa| {
                hpa.old_writers = [OldWriter { by: "helm".into(), api_version: "autoscaling/v2beta2".into() }].into()
            });
            (hpa.evidence.kubernetes, hpa.evidence.upgrade_to) =
                (Some(Minor(1, minor)), upgrade_to.map(|minor| Minor(1, minor)));
            hpa.row().findings.first().map(|finding| finding.id)
        };
        assert_eq!(
            [22, 23, 24, 25].map(|minor| id(minor, None)),
            [None, Some("deprecated-api"), Some("deprecated-api"), Some("removed-api")]
        );
        assert_eq!(id(21, Some(26)), Some("removed-api"));
    }
}
