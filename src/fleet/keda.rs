//! Folds the HPA that KEDA runs for a ScaledObject into that ScaledObject's row.

use crate::model::{Autoscaler, Keda, Metric, MetricSource, Particulars, Status};

pub fn merge(scaled_object: &Autoscaler, hpa: &Autoscaler) -> Autoscaler {
    let conditions = hpa.status.conditions.iter().chain(&scaled_object.status.conditions).cloned().collect();
    let keda = Keda { hpa_bounds: Some(hpa.bounds()), ..scaled_object.keda().cloned().unwrap_or_default() };
    let mut metrics = Vec::with_capacity(hpa.metrics.len());
    for metric in &hpa.metrics {
        let mut metric = named_after_trigger(metric, &scaled_object.metrics);
        // A value that the fallback has made up is no reading, and nor is a formula over one.
        let is_formula = metric.name == "composite-metric";
        if keda.in_fallback.iter().any(|trigger| is_formula || *trigger == metric.name) {
            metric.current = None;
        }
        metrics.push(metric);
    }
    Autoscaler {
        metrics,
        behavior: hpa.behavior.clone(),
        status: Status { conditions, ..hpa.status },
        particulars: Particulars::ScaledObject(Box::new(keda)),
        ..scaled_object.clone()
    }
}

/// KEDA calls the metric of its third trigger `s2-…`, and selects it by the ScaledObject's name.
fn named_after_trigger(metric: &Metric, triggers: &[Metric]) -> Metric {
    let index = metric.name.strip_prefix('s').and_then(|name| name.split_once('-')?.0.parse::<usize>().ok());
    match index.and_then(|index| triggers.get(index)) {
        Some(trigger) if metric.source == MetricSource::External => {
            Metric { name: trigger.name.clone(), selector: None, ..metric.clone() }
        }
        _ => metric.clone(),
    }
}
