//! Metrics of each source type and each kind of target, in the shape of v2.

use serde_json::{Value, json};

/// A metric as it is declared, as it is reported, and as `get` should print it.
pub struct Metric {
    pub spec: Value,
    pub status: Value,
    pub printed: Value,
}

pub fn without_containers() -> Vec<Metric> {
    of_every_type().into_iter().filter(|metric| metric.spec["type"] != "ContainerResource").collect()
}

/// CPU is last because v1, which old servers store, puts it there whatever the order was.
pub fn of_every_type() -> Vec<Metric> {
    let average = |value| json!({"type": "AverageValue", "averageValue": value});
    let total = |value| json!({"type": "Value", "value": value});
    let percent = |value| json!({"type": "Utilization", "averageUtilization": value});
    let ingress = json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "name": "front"});
    let queue = |name| json!({"metric": {"name": "queue", "selector": {"matchLabels": {"q": name}}}});
    let unreadable = Metric {
        // What the controller leaves for a metric that it could not read.
        status: json!({"type": ""}),
        ..Metric::new(
            ("External", "external"),
            queue("broken"),
            (total("9"), Value::Null),
            json!({"current": null, "target": 9, "unit": "count"}),
        )
    };
    vec![
        Metric::new(
            ("Resource", "resource"),
            json!({"name": "memory"}),
            (average("2Gi"), json!({"averageValue": "1536Mi"})),
            json!({"name": "memory", "current": 1536_u64 << 20, "target": 2_u64 << 30, "unit": "bytes"}),
        ),
        Metric::new(
            ("ContainerResource", "containerResource"),
            json!({"name": "cpu", "container": "app"}),
            (average("500m"), json!({"averageValue": "250m"})),
            json!({"current": 0.25, "target": 0.5, "unit": "cores"}),
        ),
        Metric::new(
            ("Pods", "pods"),
            json!({"metric": {"name": "sessions"}}),
            (average("1k"), json!({"averageValue": "950"})),
            json!({"name": "sessions", "current": 950, "target": 1000, "unit": "count"}),
        ),
        Metric::new(
            ("Object", "object"),
            json!({"metric": {"name": "hits"}, "describedObject": ingress}),
            (total("200"), json!({"value": "180500m"})),
            json!({"name": "hits", "current": 180.5, "target": 200, "unit": "count"}),
        ),
        unreadable,
        Metric::new(
            ("External", "external"),
            queue("orders"),
            (average("30"), json!({"averageValue": "28"})),
            json!({"current": 28, "target": 30, "unit": "count"}),
        ),
        Metric::new(
            ("Resource", "resource"),
            json!({"name": "cpu"}),
            (percent(50), json!({"averageUtilization": 48, "averageValue": "48m"})),
            json!({"name": "cpu", "current": 48, "target": 50, "unit": "percent"}),
        ),
    ]
}

impl Metric {
    fn new((source, member): (&str, &str), identity: Value, (target, current): (Value, Value), printed: Value) -> Self {
        let entry = |field: &str, value| {
            let mut entry = json!({"type": source, member: identity});
            entry[member][field] = value;
            entry
        };
        Self { spec: entry("target", target), status: entry("current", current), printed }
    }
}
