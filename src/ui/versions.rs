//! The distribution's releases on a timeline, and the APIs that an upgrade would take away.

use chrono::{Datelike, NaiveDate, TimeDelta};
use itertools::Itertools;
use ratatui::{
    layout::Rect,
    style::Stylize,
    text::{Line, Span},
};

use super::{canvas::Canvas, page::Page};
use crate::{
    analysis::{
        calendar::{Phase, Release},
        removals,
    },
    app::{ClusterState, views::Scroll},
    kinds,
    model::{FindingId, Note, Server, Tone, or_unknown},
};

/// For the release's name.
const LEFT_MARGIN: usize = 8;
/// For its end date, and the mark of the cluster's own.
const RIGHT_MARGIN: usize = 29;
/// Releases that have ended are left out, but for this many and the cluster's own.
const ENDED_SHOWN: usize = 2;

pub fn draw(canvas: &mut Canvas, area: Rect, cluster: &ClusterState, scroll: &Scroll) {
    let app = canvas.app;
    let inner = canvas.panel(area, canvas.heading("Versions", &cluster.identity.context));
    let Some(server) = cluster.fleet().server() else {
        return canvas.line(inner, 0, "The server has not said which version it is.");
    };
    let today = canvas.now.date_naive();
    let support = app.settings.calendar.support(server, today);
    let mut page = Page::new(canvas, inner.width);
    page.note(&match (support.finding(server, today), support.phase) {
        (Some(finding), _) => Note::new(Tone::Warning, finding.message),
        (None, Phase::Unknown) => {
            Note::new(Tone::Plain, format!("{server} is not in the table, so when its support ends is unknown."))
        }
        (None, _) => Note::new(Tone::Good, format!("{server} is {support}.")),
    });
    page.lines.push(Line::default());
    let lines = timeline(page.canvas, server, support.release, inner.width.into());
    page.lines.extend(lines);
    page.remark(
        Tone::Quiet,
        &format!(
            "▆ standard  ░ extended. {}; `scaletop update-dates` refreshes them.",
            app.settings.calendar.age(today)
        ),
    );
    served(&mut page, cluster, server);
    in_use(&mut page, cluster, server);
    page.show(area, inner, scroll);
}

fn timeline(canvas: &Canvas, server: &Server, own: Option<&Release>, width: usize) -> Vec<Line<'static>> {
    let today = canvas.now.date_naive();
    let (ended, running): (Vec<_>, Vec<_>) = canvas
        .app
        .settings
        .calendar
        .releases(server.distribution)
        .partition(|release| release.phase(today) == Phase::Ended);
    let ended = ended
        .into_iter()
        .enumerate()
        .filter(|(index, release)| *index < ENDED_SHOWN || own == Some(release))
        .map(|(_, release)| release);
    let releases =
        running.into_iter().chain(ended).sorted_by_key(|release| std::cmp::Reverse(release.release)).collect_vec();

    let dates = releases
        .iter()
        .flat_map(|release| [release.released, Some(release.standard_ends), release.extended_ends])
        .flatten()
        .chain([today]);
    let Some((first, last)) = dates.minmax().into_option() else { return Vec::new() };
    let columns = width.saturating_sub(LEFT_MARGIN + RIGHT_MARGIN);
    if columns < 10 {
        return Vec::new();
    }
    let days = (last - first).num_days() + 1;
    let column = |date: NaiveDate| ((date - first).num_days() * columns as i64 / days) as usize;
    let date = |column: usize| first + TimeDelta::days(column as i64 * days / columns as i64);

    let bar = |release: &Release| {
        let is_own = own == Some(release);
        let ink = match release.phase(today) {
            _ if !is_own => canvas.theme.trend,
            Phase::Supported => canvas.theme.good,
            _ => canvas.theme.warning,
        };
        // With no release date, only its end can be drawn.
        let start = column(release.released.unwrap_or(release.standard_ends));
        let cell = |index: usize| match index {
            _ if index == column(today) => Span::raw("┃").fg(canvas.theme.accent),
            _ if index < start => " ".into(),
            _ if index <= column(release.standard_ends) => "▆".fg(ink),
            _ if release.extended_ends.is_some_and(|end| index <= column(end)) => "░".fg(ink),
            _ => " ".into(),
        };
        let tone = if is_own { Tone::Plain } else { Tone::Quiet };
        let end =
            format!(" {:>11}{}", release.show(release.standard_ends), if is_own { " ◀ this cluster" } else { "" });
        let name = canvas.span(tone, format!("  {:6}", release.release.to_string()));
        Line::from_iter([name].into_iter().chain((0..columns).map(cell)).chain([canvas.span(tone, end)]))
    };

    let mut axis = " ".repeat(LEFT_MARGIN);
    for index in (1..columns).filter(|index| date(*index).year() != date(index - 1).year()) {
        if let Some(gap) = (LEFT_MARGIN + index).checked_sub(axis.chars().count()) {
            axis += &format!("{:gap$}╵{}", "", date(index).year());
        }
    }
    let marker = canvas.title(format!("{:indent$}┏ today", "", indent = LEFT_MARGIN + column(today)));
    [marker.into()]
        .into_iter()
        .chain(releases.into_iter().map(bar))
        .chain([canvas.span(Tone::Quiet, axis).into()])
        .collect()
}

fn served(page: &mut Page, cluster: &ClusterState, server: &Server) {
    page.section("Autoscaling versions served");
    for version in &server.autoscaling {
        let in_use = if cluster.fleet().hpa_version() == Some(version) { "; scaletop uses this one" } else { "" };
        let (tone, fate) = match removals::find(version, kinds::built_in().plural) {
            Some(removal) => (
                Tone::Warning,
                format!("deprecated in {}, removed in {}", or_unknown(removal.deprecated), removal.removed),
            ),
            None => (Tone::Plain, "no removal is planned".to_owned()),
        };
        page.entry(version.trim_start_matches("autoscaling/"), tone, &format!("{fate}{in_use}"));
    }
}

fn in_use(page: &mut Page, cluster: &ClusterState, server: &Server) {
    page.section("Autoscalers written through old versions");
    let old = cluster.fleet().rows().filter_map(|row| {
        Some((row.key(), row.finding(FindingId::RemovedApi).or_else(|| row.finding(FindingId::DeprecatedApi))?))
    });
    let old = old.sorted_by_key(|(key, _)| *key).collect_vec();
    if old.is_empty() {
        page.remark(Tone::Plain, &format!("None in {}.", cluster.fleet().scope()));
    }
    for (key, finding) in old {
        page.note(&Note::new(finding.severity.tone(), format!("{key}: {} {}", finding.message, finding.next_step)));
    }

    page.section("Deprecated APIs that clients request");
    let (Some(usage), Some(current)) = (&cluster.api_usage, server.minor()) else {
        return page.remark(Tone::Quiet, "Asking…");
    };
    let requests = removals::of_requests(usage, cluster.fleet().hpa_version(), current, None);
    for finding in &requests.findings {
        page.note(&Note::new(finding.severity.tone(), format!("{} {}", finding.message, finding.next_step)));
    }
    for reason in &requests.not_checked {
        page.remark(Tone::Warning, &format!("? Not checked: {reason}"));
    }
    if requests.findings.is_empty() && requests.not_checked.is_empty() {
        page.remark(Tone::Plain, "None, as one API server has seen since it started.");
    }
}
