//! `scaletop check`: findings and version warnings, for a person or a CI job.

use std::{
    cmp::Reverse,
    io::{self, BufWriter, Write},
};

use anyhow::{Context, ensure};
use chrono::{NaiveDate, Utc};
use itertools::Itertools;
use serde::Serialize;

use super::{
    Refused,
    args::{CheckFlags, ClusterFlags, Report},
    dates, require_autoscalers,
};
use crate::{
    analysis::{calendar::Phase, removals},
    model::{Distribution, Finding, Key, Kind, Minor, Text, plural},
    source::{Source, snapshot},
};

#[derive(Serialize)]
struct Outcome<'a> {
    clusters: Vec<Cluster<'a>>,
    findings: Vec<Located<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Cluster<'a> {
    context: &'a Text,
    distribution: Distribution,
    version: &'a Text,
    kubernetes: &'a Text,
    support: Support,
    not_checked: Vec<String>,
    #[serde(skip)]
    heading: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Support {
    status: Phase,
    ends: Option<NaiveDate>,
    extended_ends: Option<NaiveDate>,
    approximate: bool,
    as_of: NaiveDate,
}

#[derive(Serialize)]
struct Located<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    context: &'a Text,
    kind: Option<Kind>,
    namespace: Option<&'a Text>,
    name: Option<&'a Text>,
    #[serde(skip)]
    key: Option<&'a Key>,
}

pub async fn run(
    source: &dyn Source,
    flags: &ClusterFlags,
    CheckFlags { upgrade_to, fail_on, output }: CheckFlags,
) -> anyhow::Result<()> {
    let context = &source.identity().context;
    let (mut fleet, usage) = tokio::join!(snapshot(source, flags.query(source.identity())), source.api_usage());
    require_autoscalers(&fleet, None)?;
    let server = fleet.server().context("the server did not say which version it is")?.clone();
    let current = server.minor().with_context(|| format!("cannot read the server's version, {}", server.version))?;
    if let Some(version) = upgrade_to {
        ensure!(version >= current, "--upgrade-to {version} is older than the cluster, which runs {current}");
        fleet.plan_upgrade(version, Utc::now());
    }

    let (calendar, today) = (dates::calendar(), Utc::now().date_naive());
    let support = calendar.support(&server, today);
    let usage = usage.apart_from_own(fleet.hpa_version(), server.minor());
    let horizon: Minor = removals::horizon(current, upgrade_to);
    let general = support
        .finding(&server, today)
        .into_iter()
        .chain(usage.uses.iter().map(|api| removals::of_use(api, horizon)))
        .collect_vec();
    let own = fleet.rows().flat_map(|row| row.findings.iter().map(move |finding| (finding, Some(row.key()))));
    let findings = general
        .iter()
        .map(|finding| (finding, None))
        .chain(own)
        .sorted_by_key(|(finding, key)| (Reverse(finding.severity), *key));
    let locate = |(finding, key): (_, Option<_>)| Located {
        finding,
        context,
        kind: key.map(Key::kind),
        namespace: key.map(Key::namespace),
        name: key.map(Key::name),
        key,
    };

    let cluster = Cluster {
        context,
        distribution: server.distribution,
        version: server.release.as_ref().unwrap_or(&server.version),
        kubernetes: &server.version,
        support: Support {
            status: support.phase,
            ends: support.release.map(|release| release.standard_ends),
            extended_ends: support.release.and_then(|release| release.extended_ends),
            approximate: support.release.is_some_and(|release| release.approximate),
            as_of: calendar.as_of,
        },
        not_checked: fleet
            .notices()
            .chain(fleet.unchecked())
            .chain(usage.not_checked.iter().map(Text::to_string))
            .collect(),
        heading: format!(
            "{context} · {server} · {support} · {} in {}\n{}.",
            plural(fleet.rows().len(), "autoscaler"),
            fleet.scope(),
            calendar.age(today)
        ),
    };
    let outcome = Outcome { clusters: vec![cluster], findings: findings.map(locate).collect() };
    let printed = print(&outcome, output);
    // The verdict stands even if nobody read the report.
    let failing = outcome.findings.iter().filter(|located| located.finding.severity >= fail_on).count();
    ensure!(failing == 0, Refused(format!("{} at or above {}", plural(failing, "finding"), fail_on.name())));
    Ok(printed?)
}

fn print(outcome: &Outcome, format: Report) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if format == Report::Json {
        serde_json::to_writer_pretty(&mut out, outcome)?;
        return writeln!(out).and_then(|()| out.flush());
    }
    for cluster in &outcome.clusters {
        writeln!(out, "{}", cluster.heading)?;
        cluster.not_checked.iter().try_for_each(|reason| writeln!(out, "? not checked: {reason}"))?;
    }
    for Located { finding, key, .. } in &outcome.findings {
        let place = key.map_or_else(|| "cluster".to_owned(), |key| format!("{}/{}", key.namespace(), key.label()));
        let severity = finding.severity;
        writeln!(
            out,
            "\n{} {}  {}  {place}\n  {}\n  → {}",
            severity.tone().glyph(),
            severity.name(),
            finding.id,
            finding.message,
            finding.next_step
        )?;
    }
    if outcome.findings.is_empty() {
        writeln!(out, "\nNo findings in what was checked.")?;
    }
    out.flush()
}
