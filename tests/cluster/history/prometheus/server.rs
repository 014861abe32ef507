//! A real Prometheus on loopback, holding a week of kube-state-metrics' series.

use std::net::{Ipv4Addr, TcpStream};

use chrono::{DurationRound, TimeDelta, Utc};
use tempfile::TempDir;

use super::super::report::Time;
use crate::lab::tools::{self, Process};
use crate::lab::{eventually, free_port};

const DAY: i64 = 24 * 60;
/// Minutes ago, and from then on the count and the max in the cluster `prod`. `None` was not scraped.
pub const WEEK: [(i64, Option<(u32, u32)>); 9] = [
    (8 * DAY, Some((3, 10))),
    // A spike of one sample.
    (6 * DAY, Some((9, 10))),
    (6 * DAY - 1, Some((3, 10))),
    (4 * DAY, None),
    (4 * DAY - 120, Some((4, 10))),
    (2 * DAY, Some((4, 20))),
    (DAY, Some((6, 20))),
    (40, Some((7, 20))),
    (20, Some((6, 20))),
];
/// The count in the cluster `staging`, which has an autoscaler of the same name.
pub const STAGING: u32 = 15;

pub struct Prometheus {
    pub port: u16,
    /// The whole minute that [`WEEK`] counts back from.
    pub origin: Time,
    _process: Process,
    _folder: TempDir,
}

impl Prometheus {
    /// Its series are those of `web` in `namespace`.
    pub fn start(namespace: &str) -> Self {
        let (folder, port) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a folder"), free_port());
        let config = folder.path().join("config.yml");
        std::fs::write(&config, "{}").expect("a config");
        let flags = [
            format!("--config.file={}", config.display()),
            format!("--storage.tsdb.path={}", folder.path().join("data").display()),
            format!("--web.listen-address=127.0.0.1:{port}"),
            // conda-forge's build has no promtool to make blocks with.
            "--web.enable-remote-write-receiver".into(),
            // One block, so that it does not spend the test compacting.
            "--storage.tsdb.min-block-duration=30d".into(),
            "--storage.tsdb.retention.time=1y".into(),
        ];
        let mut process = Process::spawn(&tools::prometheus(), &flags, folder.path().join("log"));
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        eventually("Prometheus to be ready", || {
            process.assert_running();
            agent.get(format!("http://127.0.0.1:{port}/-/ready")).call().map_err(|error| error.to_string())
        });
        let origin = Utc::now().duration_trunc(TimeDelta::minutes(1)).expect("a whole minute");
        let written =
            agent.post(format!("http://127.0.0.1:{port}/api/v1/write")).send(snappy(&week(namespace, origin)));
        assert!(written.is_ok(), "{written:?}\n{}", process.log_tail());
        Self { port, origin, _process: process, _folder: folder }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn connector(&self) -> impl Fn() -> TcpStream + Send + Sync + use<> {
        let port = self.port;
        move || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("Prometheus listens")
    }
}

/// A remote-write request, in protobuf, with a sample a minute. It runs on past the end of any test.
fn week(namespace: &str, origin: Time) -> Vec<u8> {
    let at = |ago: i64| WEEK.iter().rfind(|(since, _)| *since >= ago)?.1;
    let mut request = Vec::new();
    for cluster in ["prod", "staging"] {
        for (index, metric) in ["status_current_replicas", "spec_min_replicas", "spec_max_replicas"].iter().enumerate()
        {
            let name = format!("kube_horizontalpodautoscaler_{metric}");
            let labels = [
                ("__name__", &*name),
                ("cluster", cluster),
                ("horizontalpodautoscaler", "web"),
                ("namespace", namespace),
            ];
            let mut series = Vec::new();
            for (name, value) in labels {
                series.extend(field(1, &[field(1, name.as_bytes()), field(2, value.as_bytes())].concat()));
            }
            for (ago, (count, max)) in (-30..=WEEK[0].0).rev().filter_map(|ago| Some((ago, at(ago)?))) {
                let value = f64::from([if cluster == "prod" { count } else { STAGING }, 2, max][index]);
                let time = (origin - TimeDelta::minutes(ago)).timestamp_millis();
                // Field 1 is a double, and field 2 a varint.
                series.extend(field(2, &[&[0x09][..], &value.to_le_bytes(), &[0x10], &varint(time as usize)].concat()));
            }
            request.extend(field(1, &series));
        }
    }
    request
}

fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2][..], &varint(bytes.len()), bytes].concat()
}

fn varint(number: usize) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}

/// A Snappy block that is one literal, with no compression.
fn snappy(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len())[..], &[63 << 2], &(bytes.len() as u32 - 1).to_le_bytes(), bytes].concat()
}
