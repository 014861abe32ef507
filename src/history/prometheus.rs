//! History from kube-state-metrics' series in Prometheus, for time that the store does not have.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, bail, ensure};
use futures::future::try_join_all;
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::{Origin, Reading, Series};
use crate::{
    model::{Bounds, Key, Kind, Scope, Text, Time},
    net::Url,
    source::Source,
    web,
};

const PREFIX: &str = "kube_horizontalpodautoscaler_";
/// The first is the target's requested count. The second stands in where the first is not kept.
const METRICS: [&str; 4] =
    ["status_current_replicas", "status_desired_replicas", "spec_min_replicas", "spec_max_replicas"];
/// Prometheus refuses a query of more than 11,000 points, so a long range is asked for in parts.
const POINTS: i64 = 10_000;
/// Seconds between points. It stays near the scrape interval at any range, so that spikes survive.
const STEPS: [i64; 2] = [15, 30];
/// Labels that differ between replicas and restarts of one exporter, and do not mean another cluster.
const EXPORTER_LABELS: [&str; 11] = [
    "__name__",
    "instance",
    "pod",
    "uid",
    "node",
    "job",
    "container",
    "endpoint",
    "service",
    "prometheus_replica",
    "replica",
];

#[derive(Clone)]
pub struct Prometheus {
    address: Address,
    matchers: String,
}

#[derive(Clone)]
enum Address {
    Url {
        base: String,
        token: Option<String>,
    },
    /// A path on the API server.
    Proxy(String),
}

#[derive(Deserialize)]
struct Answer {
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<Matrix>,
}

#[derive(Deserialize)]
struct Matrix {
    metric: BTreeMap<Text, Text>,
    values: Vec<(f64, Text)>,
}

impl Prometheus {
    /// `address` is a URL, or `service/NAMESPACE/NAME:PORT` with an optional path after it.
    pub fn new(address: &str, token: Option<String>, labels: &BTreeMap<String, String>) -> anyhow::Result<Self> {
        let address = address.trim().trim_end_matches('/');
        let address = match address.strip_prefix("service/").or_else(|| address.strip_prefix("svc/")) {
            Some(service) => {
                let (namespace, rest) =
                    service.split_once('/').context("a Prometheus service is given as service/NAMESPACE/NAME:PORT")?;
                let (name, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_:/".contains(c));
                ensure!(
                    !name.is_empty() && plain(rest),
                    "a Prometheus service is given as service/NAMESPACE/NAME:PORT"
                );
                Address::Proxy(format!(
                    "/api/v1/namespaces/{}/services/{name}/proxy{path}",
                    Scope::parse_namespace(namespace).map_err(anyhow::Error::msg)?
                ))
            }
            None => {
                ensure!(
                    address.contains("://"),
                    "Prometheus is given as an http:// or https:// URL, or as service/NAMESPACE/NAME:PORT"
                );
                Url::parse_web(address).map_err(|error| anyhow!("the Prometheus URL {error}"))?;
                ensure!(!address.contains(['?', '#']), "the Prometheus URL cannot have a ? or a #");
                Address::Url { base: address.to_owned(), token }
            }
        };
        let is_name = |name: &str| {
            !name.is_empty()
                && !name.starts_with(|c: char| c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if let Some(name) = labels.keys().find(|name| !is_name(name)) {
            // A URL that was given as a label has been cut at its first `=`, which may be within its password.
            let name = if name.contains(':') { "a URL".to_owned() } else { format!("\"{name}\"") };
            bail!("{name} is not a Prometheus label name");
        }
        Ok(Self { address, matchers: labels.iter().map(|(name, value)| format!(",{name}={}", quote(value))).collect() })
    }

    /// Fails if its token will be withheld, as every query then would.
    pub fn check_privacy(&self) -> anyhow::Result<()> {
        match &self.address {
            Address::Url { base, token: Some(_) } => web::require_privacy(&Url::parse_web(base)?),
            Address::Url { token: None, .. } | Address::Proxy(_) => Ok(()),
        }
    }

    /// The history of the row `key`, whose HPA is `hpa`.
    pub async fn series(
        &self,
        source: &dyn Source,
        key: &Key,
        hpa: &Key,
        from: Time,
        to: Time,
    ) -> anyhow::Result<Series> {
        let (namespace, name) = (quote(hpa.namespace()), quote(hpa.name()));
        let query = format!(
            "{{__name__=~\"{PREFIX}({})\",namespace={namespace},horizontalpodautoscaler={name}{}}}",
            METRICS.join("|"),
            self.matchers
        );
        let query = utf8_percent_encode(&query, NON_ALPHANUMERIC).to_string();
        let step = STEPS[usize::from((to - from).num_seconds() > STEPS[0] * POINTS)];
        let (first, last) = (from.timestamp().div_euclid(step) * step, to.timestamp());
        let parts = (first..=last).step_by((step * POINTS) as usize).map(|start| {
            self.ask(
                source,
                format!(
                    "/api/v1/query_range?query={query}&start={start}&end={}&step={step}",
                    last.min(start + step * (POINTS - 1))
                ),
            )
        });
        let matrices = try_join_all(parts).await?.into_iter().flat_map(|answer| answer.data.result).collect_vec();
        check_one_cluster(&matrices)?;
        Ok(to_series(&matrices, step, key.kind()))
    }

    async fn ask(&self, source: &dyn Source, path: String) -> anyhow::Result<Answer> {
        match &self.address {
            Address::Url { base, token } => {
                web::Request::get(format!("{base}{path}")).with_token(token.clone()).send().await
            }
            Address::Proxy(proxy) => {
                let answer =
                    source.get(&format!("{proxy}{path}")).await.map_err(|fault| anyhow!("{}", fault.message))?;
                serde_json::from_str(answer.get()).context("its answer is not Prometheus's")
            }
        }
    }
}

/// A PromQL string has the same escapes as a JSON one.
fn quote(value: &str) -> String {
    serde_json::Value::from(value).to_string()
}

/// Series from two clusters must not be drawn as one.
fn check_one_cluster(matrices: &[Matrix]) -> anyhow::Result<()> {
    let at_once = |(a, b): &(&Matrix, &Matrix)| {
        let same_metric = a.metric.get("__name__") == b.metric.get("__name__");
        same_metric
            && a.values
                .iter()
                .merge_join_by(&b.values, |a, b| a.0.total_cmp(&b.0))
                .any(|pair| pair.both().is_some_and(|(a, b)| a.1 != b.1))
    };
    for (a, b) in matrices.iter().tuple_combinations().filter(at_once) {
        let differs =
            |name: &&Text| !EXPORTER_LABELS.contains(&name.as_str()) && a.metric.get(*name) != b.metric.get(*name);
        if let Some(name) = a.metric.keys().chain(b.metric.keys()).find(differs) {
            bail!(
                "it has several autoscalers of this name, which differ in the label {name}; choose one with --prometheus-label {name}=VALUE"
            );
        }
    }
    Ok(())
}

fn to_series(matrices: &[Matrix], step: i64, kind: Kind) -> Series {
    let mut points = BTreeMap::<i64, [Option<u32>; 4]>::new();
    for matrix in matrices {
        let name = matrix.metric.get("__name__").and_then(|name| name.strip_prefix(PREFIX));
        let Some(index) = METRICS.iter().position(|known| Some(*known) == name) else { continue };
        for (time, value) in &matrix.values {
            let slot = &mut points.entry(*time as i64).or_default()[index];
            *slot = value
                .parse::<f64>()
                .ok()
                .filter(|value| (0.0..=f64::from(u32::MAX)).contains(value))
                .map(|value| value as u32)
                .max(*slot);
        }
    }
    let mut series = Series::default();
    for (second, [current, desired, min, max]) in points {
        // KEDA gives its HPA a min of 1 where the ScaledObject's is 0.
        let min = min.filter(|min| kind != Kind::ScaledObject || *min > 1);
        let reading = current.or(desired).map(|count| Reading {
            min,
            max: max.filter(|max| *max < Bounds::LARGEST),
            ..Reading::of(count, Origin::Prometheus)
        });
        for (second, reading) in [(second, reading), (second.saturating_add(step), None)] {
            series.push(Time::from_timestamp(second, 0).unwrap_or(Time::MAX_UTC), reading);
        }
    }
    series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_cannot_end_its_own_matcher() {
        let with = |name: &str, value: &str| {
            Prometheus::new("http://localhost", None, &[(name.to_owned(), value.to_owned())].into())
                .map(|own| own.matchers)
        };
        assert_eq!(with("cluster", "a\"} or {b=\"\\").unwrap(), r#",cluster="a\"} or {b=\"\\""#);
        assert!(with("a=\"b\",c", "d").is_err());
    }

    #[test]
    fn a_service_cannot_name_another_path_of_the_api_server() {
        for address in [
            "service/a",
            "service/a/b/../../secrets",
            "service/../b",
            "service/a/b?x",
            "ftp://a",
            "http://user:secret@a",
        ] {
            assert!(
                Prometheus::new(address, None, &BTreeMap::new())
                    .is_err_and(|error| !error.to_string().contains("secret")),
                "{address}"
            );
        }
    }
}
