//! A VerticalPodAutoscaler acts on what the HPA measures.

use std::slice;

use itertools::Itertools;

use crate::{
    analysis::Clock,
    kinds::hpa::related::Vpa,
    model::{Finding, FindingId, Metric, Row, Severity, Text},
};

pub fn vpa_conflict(row: &Row, _: &Clock) -> Option<Finding> {
    for vpa in row.related::<Vpa>() {
        let contested = row.metrics().filter(|metric| is_controlled(row, metric, vpa));
        let resources = contested.map(|metric| &metric.name).unique().join(" and ");
        if !resources.is_empty() {
            let message = format!("VPA {} also acts on {resources}, so each undoes the other's work.", vpa.name);
            let next_step =
                format!("Take {resources} out of the VPA's controlledResources, or set its updateMode to Off.");
            return Some(Finding::new(FindingId::VpaConflict, Severity::Warning, message, next_step));
        }
    }
    None
}

fn is_controlled(row: &Row, metric: &Metric, vpa: &Vpa) -> bool {
    let any = [Text::literal("*")];
    let measured = match (&metric.subject, &row.evidence.workload) {
        (Some(container), _) => slice::from_ref(container),
        (None, Some(workload)) if !workload.containers.is_empty() => &workload.containers,
        (None, _) => &any,
    };
    metric.source.is_resource() && measured.iter().any(|container| vpa.controls(container, &metric.name))
}
