//! Folds the HPA that KEDA runs for a ScaledObject into that ScaledObject's row.

use super::settings::{PAUSED_SCALE_IN, PAUSED_SCALE_OUT, Settings};
use crate::{
    kinds::{hpa::HPA, interface::Worker},
    model::{Autoscaler, Details, Metric, MetricSource, Rules, Select, Status, Text},
};

pub static WORKER: Worker = Worker { kind: HPA, name: hpa_name, merge };

fn hpa_name(scaled_object: &Autoscaler) -> Text {
    let default = || format!("keda-hpa-{}", scaled_object.key.name()).into();
    Settings::of(scaled_object).hpa.clone().unwrap_or_else(default)
}

fn merge(scaled_object: &Autoscaler, hpa: &Autoscaler) -> Autoscaler {
    let conditions = hpa.status.conditions.iter().chain(&scaled_object.status.conditions).cloned().collect();
    let settings = Settings { hpa_bounds: Some(hpa.bounds()), ..Settings::of(scaled_object).clone() };
    let mut metrics = Vec::with_capacity(hpa.metrics.len());
    for metric in &hpa.metrics {
        let mut metric = named_after_trigger(metric, &scaled_object.metrics);
        // A value that the fallback has made up is no reading, and nor is a formula over one.
        let is_formula = metric.name == "composite-metric";
        if settings.in_fallback.iter().any(|trigger| is_formula || *trigger == metric.name) {
            metric.current = None;
        }
        metrics.push(metric);
    }
    // KEDA carries these two out by disabling that direction in the HPA.
    let mut behavior = hpa.behavior.clone();
    if settings.scale_out_paused {
        disable(&mut behavior.get_or_insert_default().up, PAUSED_SCALE_OUT);
    }
    if settings.scale_in_paused {
        disable(&mut behavior.get_or_insert_default().down, PAUSED_SCALE_IN);
    }
    Autoscaler {
        metrics,
        behavior,
        status: Status { conditions, previous_target: None, ..hpa.status },
        details: Details::new(settings),
        ..scaled_object.clone()
    }
}

fn disable(rules: &mut Rules, annotation: &'static str) {
    rules.select = Select::Disabled;
    rules.disabled_by = Some(annotation);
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
