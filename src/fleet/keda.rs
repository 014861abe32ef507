//! Folds the HPA that KEDA runs for a ScaledObject into that ScaledObject's row.

use crate::model::{Autoscaler, Metric, MetricSource, Status};

pub fn merge(scaled_object: &Autoscaler, hpa: &Autoscaler) -> Autoscaler {
    let conditions = hpa.status.conditions.iter().chain(&scaled_object.status.conditions).cloned().collect();
    Autoscaler {
        metrics: hpa.metrics.iter().map(|metric| named_after_trigger(metric, &scaled_object.metrics)).collect(),
        behavior: hpa.behavior.clone(),
        status: Status { conditions, ..hpa.status },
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
