use std::fmt;

use serde::Serialize;

use super::{Notation, Quantity, Text, or_unknown};

/// One metric of an autoscaler, paired with its latest value.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    pub source: MetricSource,
    pub name: Text,
    /// The container of a `ContainerResource` metric, or `Kind/name` of an `Object` metric.
    pub subject: Option<Text>,
    pub selector: Option<Text>,
    pub aim: Aim,
    pub target: Option<Quantity>,
    /// `None` when the controller could not read it, or when the value in the status is left over.
    pub current: Option<Quantity>,
    /// The status holds the largest or smallest number there is, in place of a value.
    pub out_of_range: bool,
    pub notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum MetricSource {
    Resource,
    ContainerResource,
    Pods,
    Object,
    External,
}

impl MetricSource {
    pub fn is_resource(self) -> bool {
        matches!(self, Self::Resource | Self::ContainerResource)
    }

    pub fn is_per_pod(self) -> bool {
        self.is_resource() || self == Self::Pods
    }
}

/// What the target value is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Aim {
    Utilization,
    AverageValue,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Percent,
    Cores,
    Bytes,
    Count,
}

impl Metric {
    /// A share of the pods' requests, such as CPU at 60%.
    pub fn utilization(resource: &str, target: u32) -> Self {
        Self::new(MetricSource::Resource, resource, Aim::Utilization, Some(Quantity::whole(target)))
    }

    pub fn new(source: MetricSource, name: &str, aim: Aim, target: Option<Quantity>) -> Self {
        let notation = if source.is_resource() && name != "cpu" { Notation::Binary } else { Notation::Decimal };
        Self {
            source,
            name: name.into(),
            subject: None,
            selector: None,
            aim,
            target,
            current: None,
            out_of_range: false,
            notation,
        }
    }

    pub fn unit(&self) -> Unit {
        match (self.aim, self.name.as_str()) {
            (Aim::Utilization, _) => Unit::Percent,
            _ if !self.source.is_resource() => Unit::Count,
            (_, "cpu") => Unit::Cores,
            (_, "memory" | "ephemeral-storage" | "storage") => Unit::Bytes,
            _ => Unit::Count,
        }
    }

    /// The one metric that `autoscaling/v1` has a field for.
    pub fn is_cpu_utilization(&self) -> bool {
        self.source == MetricSource::Resource && self.name == "cpu" && self.aim == Aim::Utilization
    }

    /// `cpu`, or `app/cpu` for one container's.
    pub fn label(&self) -> String {
        match (&self.subject, self.source) {
            (Some(container), MetricSource::ContainerResource) => format!("{container}/{}", self.name),
            _ => self.name.to_string(),
        }
    }

    /// Current over target: above 1 asks for more replicas.
    pub fn pressure(&self) -> Option<f64> {
        let target = self.target?.millis();
        (target > 0).then_some(self.current?.millis() as f64 / target as f64)
    }

    pub fn show(&self, value: Option<Quantity>) -> String {
        or_unknown(value.map(|value| match self.aim {
            Aim::Utilization => format!("{}%", value.to_f64()),
            Aim::AverageValue | Aim::Value => value.display(self.notation),
        }))
    }

    /// `150%/60%`.
    pub fn reading(&self) -> String {
        format!("{}/{}", self.show(self.current), self.show(self.target))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.label(), self.reading())
    }
}
