//! Seeded HPAs and loads. Nothing here says what count a case should come to: the controller does.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::lab::objects::hpa;

/// Each type of metric with each type of target that it takes.
pub const SHAPES: [(&str, &str); 9] = [
    ("Resource", "Utilization"),
    ("Resource", "AverageValue"),
    ("ContainerResource", "Utilization"),
    ("ContainerResource", "AverageValue"),
    ("Pods", "AverageValue"),
    ("Object", "Value"),
    ("Object", "AverageValue"),
    ("External", "Value"),
    ("External", "AverageValue"),
];
/// The load in percent of the target: on each edge of the default tolerance, and to either side.
const EDGES: [u64; 6] = [89, 90, 91, 109, 110, 111];
const MEBIBYTE: u64 = 1024 * 1024 * 1000;

#[derive(Debug)]
pub struct Case {
    pub name: String,
    pub replicas: u64,
    pub pods: Pods,
    pub hpa: Value,
    /// For the metrics stand-in, in thousandths.
    pub totals: Vec<(String, u64)>,
}

/// A target's pods, which need not be as many as it requests.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pods {
    pub ready: u64,
    /// Ready, but with no samples.
    pub unsampled: u64,
    pub pending: u64,
    /// Running, and not ready yet.
    pub starting: u64,
    /// Running, and no longer ready.
    pub overloaded: u64,
}

impl Pods {
    pub fn existing(self) -> u64 {
        self.ready + self.unsampled + self.pending + self.starting + self.overloaded
    }

    fn sampled(self) -> u64 {
        self.ready + self.starting + self.overloaded
    }
}

/// Each pod has two, so that a container's metric differs from its pod's.
pub fn containers() -> Value {
    let container =
        |name| json!({"name": name, "image": name, "resources": {"requests": {"cpu": "100m", "memory": "100Mi"}}});
    json!([container("app"), container("side")])
}

/// `own_tolerance` says whether the server takes a tolerance in `behavior`.
pub fn generate(seed: u64, own_tolerance: bool) -> Vec<Case> {
    let mut maker = Maker { random: Rng::with_seed(seed), cases: Vec::new() };
    for shape in SHAPES {
        // With 10 pods, a step outside the tolerance changes the count in either direction.
        EDGES.into_iter().for_each(|percent| maker.add(10, [1, 30], &[(shape, percent)], Value::Null));
    }
    for shape in [("Object", "Value"), ("External", "Value")] {
        [0, 5, 100, 250, 900].into_iter().for_each(|percent| maker.add(0, [0, 30], &[(shape, percent)], Value::Null));
    }
    for index in 0..270 {
        let random = &mut maker.random;
        let replicas = random.u64(1..=6);
        let bounds = [random.u64(1..=replicas.div_ceil(2)), replicas + random.u64(0..=20)];
        let others = [0, 0, 1, 2][random.usize(..4)];
        let shapes = [index % SHAPES.len(), random.usize(..SHAPES.len()), random.usize(..SHAPES.len())];
        let ceiling = [100, 100, 130, 250, 600][random.usize(..5)];
        let loads: Vec<_> = shapes[..=others].iter().map(|&shape| (SHAPES[shape], random.u64(..=ceiling))).collect();
        let behavior = json!({"scaleUp": rules(random, own_tolerance), "scaleDown": rules(random, own_tolerance)});
        maker.add(replicas, bounds, &loads, if index % 2 == 0 { behavior } else { Value::Null });
    }
    maker.cases
}

pub fn rules(random: &mut Rng, own_tolerance: bool) -> Value {
    let mut rules = json!({"stabilizationWindowSeconds": 0});
    let policy = |_| match random.bool() {
        true => json!({"type": "Pods", "value": random.u32(1..=3), "periodSeconds": 60}),
        false => json!({"type": "Percent", "value": random.u32(1..=10) * 10, "periodSeconds": 60}),
    };
    let policies: Vec<_> = (0..2).map(policy).collect();
    // With none, the server fills in its own.
    if let count @ 1.. = random.usize(..=2) {
        rules["policies"] = json!(policies[..count]);
    }
    rules["selectPolicy"] = json!(["Max", "Max", "Max", "Min", "Min", "Min", "Disabled"][random.usize(..7)]);
    // Drawn on every release, so that one seed gives the same cases on each.
    if let Some(tolerance) = ["0", "0.05", "0.5"].get(random.usize(..6)).filter(|_| own_tolerance) {
        rules["tolerance"] = json!(tolerance);
    }
    rules
}

pub struct Maker {
    pub random: Rng,
    pub cases: Vec<Case>,
}

impl Maker {
    /// Each of `loads` is a metric's shape, and its value in percent of its target.
    fn add(&mut self, replicas: u64, bounds: [u64; 2], loads: &[((&str, &str), u64)], behavior: Value) {
        self.add_with_pods(replicas, Pods { ready: replicas, ..Pods::default() }, bounds, loads, behavior);
    }

    pub fn add_with_pods(
        &mut self,
        replicas: u64,
        pods: Pods,
        [min, max]: [u64; 2],
        loads: &[((&str, &str), u64)],
        behavior: Value,
    ) {
        let name = format!("case-{}", self.cases.len());
        let mut case = Case { hpa: hpa(&name, min as u32, max as u32), name, replicas, pods, totals: Vec::new() };
        let mut resources = vec!["cpu", "memory"];
        self.random.shuffle(&mut resources);
        let metrics = loads.iter().enumerate().filter_map(|(index, &(shape, percent))| {
            let is_resource = shape.0.ends_with("Resource");
            let name = if is_resource { resources.pop()?.to_owned() } else { format!("metric-{index}") };
            Some(self.metric(&mut case, &name, shape, percent))
        });
        case.hpa["spec"]["metrics"] = metrics.collect();
        case.hpa["spec"]["behavior"] = behavior;
        self.cases.push(case);
    }

    fn metric(&mut self, case: &mut Case, name: &str, (source, aim): (&str, &str), percent: u64) -> Value {
        // One percent of a container's request, or for other metrics an arbitrary scale.
        let unit = match name {
            "cpu" => 1,
            "memory" => MEBIBYTE,
            _ => [10, 1000, 1_000_000][self.random.usize(..3)],
        };
        let size = self.random.u64(3..=9) * 10;
        let target = match aim {
            "Utilization" => json!({"type": aim, "averageUtilization": size}),
            "AverageValue" => json!({"type": aim, "averageValue": format!("{}m", size * unit)}),
            _ => json!({"type": aim, "value": format!("{}m", size * unit)}),
        };
        let pods = match (source, aim) {
            (_, "Value") => 1,
            ("Object" | "External", _) => case.pods.existing(),
            _ => case.pods.sampled(),
        };
        let total = size * unit * pods * percent / 100;
        let identity = json!({"name": name, "selector": {"matchLabels": {"app": case.name}}});
        let service = json!({"apiVersion": "v1", "kind": "Service", "name": case.name});
        let (member, mut spec, side) = match (source, aim) {
            ("Resource", "Utilization") => ("resource", json!({"name": name}), total),
            ("Resource", _) => ("resource", json!({"name": name}), 0),
            ("ContainerResource", _) => ("containerResource", json!({"name": name, "container": "app"}), 7 * unit),
            ("Pods", _) => ("pods", json!({"metric": {"name": name}}), 0),
            ("Object", _) => ("object", json!({"metric": {"name": name}, "describedObject": service}), 0),
            _ => ("external", json!({"metric": identity}), 0),
        };
        spec["target"] = target;
        case.totals.extend([(name.to_owned(), total), (format!("side/{name}"), side)]);
        json!({"type": source, member: spec})
    }
}
