//! The manifest that a simulated autoscaler would have, for the YAML page.

use serde_json::{Value, json};

use crate::model::{Aim, Autoscaler, Kind, Metric, MetricSource};

pub fn of(autoscaler: &Autoscaler) -> Value {
    let Autoscaler { key, target, written, status, metrics, .. } = autoscaler;
    let [min, max] = key.kind().bound_fields();
    let mut manifest = json!({
        "apiVersion": autoscaler.api_version,
        "kind": key.kind(),
        "metadata": {"name": key.name(), "namespace": key.namespace(), "creationTimestamp": autoscaler.created.map(|time| format!("{}", time.format("%FT%TZ")))},
        "spec": {"scaleTargetRef": {"kind": target.kind.name, "name": target.name}, min: written.min, max: written.max},
    });
    match key.kind() {
        Kind::HorizontalPodAutoscaler => {
            let condition = |condition: &crate::model::Condition| {
                let holds = if condition.holds == Some(true) { "True" } else { "False" };
                json!({"type": condition.kind, "status": holds, "reason": condition.reason, "message": condition.message})
            };
            manifest["spec"]["metrics"] = metrics.iter().map(metric).collect();
            let conditions: Value = status.conditions.iter().map(condition).collect();
            manifest["status"] =
                json!({"currentReplicas": status.current, "desiredReplicas": status.desired, "conditions": conditions});
        }
        Kind::ScaledObject => {
            let trigger = |metric: &Metric| json!({"type": "prometheus", "name": metric.name, "metadata": {"threshold": metric.show(metric.target)}});
            manifest["spec"]["triggers"] = metrics.iter().map(trigger).collect();
        }
        Kind::MachineAutoscaler => {}
    }
    manifest
}

fn metric(metric: &Metric) -> Value {
    let target = match metric.aim {
        Aim::Utilization => json!({"type": metric.aim, "averageUtilization": metric.target}),
        Aim::AverageValue | Aim::Value => json!({"type": metric.aim, "averageValue": metric.show(metric.target)}),
    };
    match metric.source {
        MetricSource::Resource => json!({"type": metric.source, "resource": {"name": metric.name, "target": target}}),
        _ => json!({"type": metric.source, "pods": {"metric": {"name": metric.name}, "target": target}}),
    }
}
