//! History from kube-state-metrics' series in Prometheus, for time that the store does not have.

mod address;
mod answer;

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, ensure};
use futures::future::try_join_all;
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use self::{
    address::Address,
    answer::{Answer, METRICS, Matrix, PREFIX, Point, check_one_cluster, points},
};
use super::{Origin, Reading, Series};
use crate::{
    model::{Bounds, Key, Kind, Time},
    net::Url,
    source::Source,
    web,
};

/// Prometheus refuses a query of more than 11,000 points, so a long range is asked for in parts.
const POINTS: i64 = 10_000;
/// Seconds between points. They stay near the scrape interval at any range, so that spikes survive.
const FINE_STEP: i64 = 15;
const COARSE_STEP: i64 = 30;
#[derive(Clone)]
pub struct Prometheus {
    address: Address,
    matchers: String,
}

impl Prometheus {
    /// `address` is a URL, or `service/NAMESPACE/NAME:PORT` with an optional path after it.
    pub fn new(address: &str, token: Option<String>, labels: &BTreeMap<String, String>) -> anyhow::Result<Self> {
        let address = Address::parse(address, token)?;
        let mut matchers = String::new();
        for (name, value) in labels {
            check_label_name(name)?;
            matchers += &format!(",{name}={}", quote(value));
        }
        Ok(Self { address, matchers })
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
        let step = if (to - from).num_seconds() > FINE_STEP * POINTS { COARSE_STEP } else { FINE_STEP };
        let first = from.timestamp().div_euclid(step) * step;
        let last = to.timestamp();
        let parts = (first..=last).step_by((step * POINTS) as usize).map(|start| {
            let end = last.min(start + step * (POINTS - 1));
            self.ask(source, format!("/api/v1/query_range?query={query}&start={start}&end={end}&step={step}"))
        });
        let matrices = try_join_all(parts).await?.into_iter().flat_map(Answer::into_matrices).collect_vec();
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

fn check_label_name(name: &str) -> anyhow::Result<()> {
    let is_name = !name.is_empty()
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // A URL that was given as a label has been cut at its first `=`, which may be within its password.
    ensure!(!name.contains(':'), "a URL is not a Prometheus label name");
    ensure!(is_name, "\"{name}\" is not a Prometheus label name");
    Ok(())
}

/// A PromQL string has the same escapes as a JSON one.
fn quote(value: &str) -> String {
    serde_json::Value::from(value).to_string()
}

fn to_series(matrices: &[Matrix], step: i64, kind: Kind) -> Series {
    let time = |second| Time::from_timestamp(second, 0).unwrap_or(Time::MAX_UTC);
    let mut series = Series::default();
    for (second, Point { current, desired, min, max }) in points(matrices) {
        // An autoscaler that works through an HPA gives it a min of 1 where its own is 0.
        let min = min.filter(|min| kind.is_built_in() || *min > 1);
        let reading = current.or(desired).map(|count| Reading {
            min,
            max: max.filter(|max| *max < Bounds::LARGEST),
            ..Reading::of(count, Origin::Prometheus)
        });
        // A point tells of one step. The next point, if there is one, takes the place of this end.
        series.push(time(second), reading);
        series.push(time(second.saturating_add(step)), None);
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
