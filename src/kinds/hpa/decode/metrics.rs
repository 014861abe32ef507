//! Metric specs and values, in the nested shape of v2 and the flat shape of v2beta1 and v1.

use itertools::Itertools;
use serde::Deserialize;

use crate::{
    model::{Aim, Metric, MetricSource, Notation, Quantity, Text},
    wire::Selector,
};

/// One entry of `spec.metrics` or `status.currentMetrics`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(default)]
    r#type: Text,
    resource: Option<Box<Member>>,
    container_resource: Option<Box<Member>>,
    pods: Option<Box<Member>>,
    object: Option<Box<Member>>,
    external: Option<Box<Member>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    #[serde(alias = "metricName")]
    name: Option<Text>,
    container: Option<Text>,

    metric: Option<Identifier>,
    described_object: Option<Nested>,
    /// The threshold in the nested shape, but the described object in the flat one.
    target: Option<Nested>,
    current: Option<Nested>,

    #[serde(alias = "metricSelector")]
    selector: Option<Selector>,
    #[serde(rename = "targetAverageUtilization", alias = "currentAverageUtilization")]
    utilization: Option<i64>,
    #[serde(alias = "targetAverageValue", alias = "currentAverageValue")]
    average_value: Option<Amount>,
    #[serde(rename = "targetValue", alias = "currentValue")]
    value: Option<Amount>,
}

#[derive(Deserialize)]
struct Identifier {
    name: Option<Text>,
    selector: Option<Selector>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Nested {
    kind: Option<Text>,
    name: Option<Text>,
    average_utilization: Option<i64>,
    average_value: Option<Amount>,
    value: Option<Amount>,
}

/// A quantity as written. The server sends a string; other writers may leave a number.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Amount {
    Text(Text),
    Number(serde_json::Number),
}

impl Amount {
    pub fn quantity(&self) -> Option<Quantity> {
        match self {
            Self::Text(text) => Quantity::parse(text),
            Self::Number(number) => Quantity::parse(&number.to_string()),
        }
    }

    fn notation(&self) -> Option<Notation> {
        match self {
            Self::Text(text) if text.ends_with('i') => Some(Notation::Binary),
            Self::Text(text) if text.ends_with(['k', 'M', 'G', 'T']) => Some(Notation::Decimal),
            _ => None,
        }
    }
}

/// The numbers of a spec or a status, whichever shape held them.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    utilization: Option<i64>,
    average: Option<&'a Amount>,
    value: Option<&'a Amount>,
}

impl Numbers<'_> {
    /// A total that is not in use reads `"0"` in some versions, so an average beside it wins.
    fn aim(self) -> Aim {
        match self {
            Self { utilization: Some(_), .. } => Aim::Utilization,
            Self { average: Some(_), .. } => Aim::AverageValue,
            _ => Aim::Value,
        }
    }

    fn quantity(self, aim: Aim) -> Option<Quantity> {
        match aim {
            Aim::Utilization => self.utilization.map(Quantity::whole),
            Aim::AverageValue => self.average?.quantity(),
            Aim::Value => self.value.filter(|_| self.average.is_none())?.quantity(),
        }
    }
}

impl Entry {
    /// What the controller leaves in the status for a metric that it could not read.
    pub fn is_placeholder(&self) -> bool {
        self.r#type.is_empty()
    }

    pub fn to_spec(&self) -> Option<Metric> {
        self.read().map(|(metric, _)| metric)
    }

    fn read(&self) -> Option<(Metric, Numbers<'_>)> {
        let (source, member) = match self.r#type.as_str() {
            "Resource" => (MetricSource::Resource, &self.resource),
            "ContainerResource" => (MetricSource::ContainerResource, &self.container_resource),
            "Pods" => (MetricSource::Pods, &self.pods),
            "Object" => (MetricSource::Object, &self.object),
            "External" => (MetricSource::External, &self.external),
            _ => return None,
        };
        let member = member.as_ref()?;
        let nested = member.current.as_ref().or(member.target.as_ref());
        let numbers = Numbers {
            utilization: member.utilization.or(nested.and_then(|nested| nested.average_utilization)),
            average: member.average_value.as_ref().or(nested.and_then(|nested| nested.average_value.as_ref())),
            value: member.value.as_ref().or(nested.and_then(|nested| nested.value.as_ref())),
        };
        let name = member.name.as_ref().or(member.metric.as_ref().and_then(|metric| metric.name.as_ref()))?;
        let selector = member.selector.as_ref().or(member.metric.as_ref().and_then(|metric| metric.selector.as_ref()));
        let described = member.described_object.as_ref().or(member.target.as_ref()).and_then(Nested::described);

        let mut metric = Metric::new(source, name, numbers.aim(), numbers.quantity(numbers.aim()));
        metric.subject = member.container.clone().filter(|name| !name.is_empty()).or(described);
        metric.selector = selector.and_then(Selector::text);
        metric.notation = numbers.average.or(numbers.value).and_then(Amount::notation).unwrap_or(metric.notation);
        Some((metric, numbers))
    }
}

impl Nested {
    fn described(&self) -> Option<Text> {
        let name = self.name.as_ref().filter(|name| !name.is_empty())?;
        Some(format!("{}/{name}", self.kind.as_ref()?).into())
    }
}

/// Gives each metric its value, by what the value says it is and not by where it stands.
///
/// A value may leave out its selector or described object. It then goes to the only metric that it
/// could belong to or, among equals, to the one in its own position.
pub fn pair(metrics: &mut [Metric], values: &[Entry]) {
    for (position, entry) in values.iter().enumerate() {
        let Some((value, numbers)) = entry.read() else { continue };
        let alike = |metric: &Metric| {
            (metric.source, &metric.name) == (value.source, &value.name) && numbers.quantity(metric.aim).is_some()
        };
        let same =
            |metric: &Metric| alike(metric) && (&metric.subject, &metric.selector) == (&value.subject, &value.selector);
        let agrees = |stated: &Option<Text>, wanted: &Option<Text>| stated.is_none() || stated == wanted;
        let possible = |metric: &Metric| {
            alike(metric)
                && (metric.subject.is_none() || agrees(&value.subject, &metric.subject))
                && agrees(&value.selector, &metric.selector)
        };

        let mut owners: Vec<_> = metrics.iter().positions(same).collect();
        if owners.is_empty() {
            owners = metrics.iter().positions(possible).collect();
            if owners.len() > 1 {
                owners.retain(|owner| *owner == position && values.len() == metrics.len());
            }
        }
        for owner in owners {
            let value = numbers.quantity(metrics[owner].aim);
            metrics[owner].out_of_range = value.is_some_and(is_out_of_range);
            metrics[owner].current = if metrics[owner].out_of_range { None } else { value };
        }
    }
}

/// The controller writes the largest int64 for a sum that is negative or has overflowed, and for an
/// average over no pods. As an average, that number has been divided by the pods, in floating point.
fn is_out_of_range(value: Quantity) -> bool {
    const MOST_PODS: f64 = 100_000.0;
    let size = value.millis().unsigned_abs() as f64;
    let pods = i64::MAX as f64 / size;
    pods <= 1.0 || (pods <= MOST_PODS && (pods - pods.round()).abs() < 1e-8)
}
