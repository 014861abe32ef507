//! Which clusters these are, and whether what is shown can be trusted.

use chrono::{DurationRound, TimeDelta};
use itertools::Itertools;
use ratatui::{
    layout::{Margin, Rect},
    style::Stylize,
    text::{Line, Span},
};

use super::{canvas::Canvas, text};
use crate::{
    app::ClusterState,
    fleet::Link,
    model::{FaultKind, Note, Time, Tone, plural, rough},
};

const NOTICES_SHOWN: usize = 2;
/// The most lines that the clusters' facts may take.
const FACT_LINES: usize = 3;

/// Draws at the top of the area, and returns the rest.
pub fn draw(canvas: &mut Canvas, area: Rect) -> Rect {
    let inner = area.inner(Margin::new(1, 0));
    let link = link(canvas);
    let room = usize::from(inner.width).saturating_sub(link.width() + 2);
    let facts = match &canvas.app.clusters[..] {
        [only] => facts(canvas, only),
        several => several
            .iter()
            .map(|cluster| health(canvas, cluster))
            .sorted_by_key(|(tone, _)| std::cmp::Reverse(*tone))
            .map(|(_, line)| line)
            .collect(),
    };
    let mut lines = flow(canvas, identity(canvas, room), facts, [room, inner.width.into()]);
    let past = canvas.app.shown_moment().map(|moment| (lines.len(), moment));
    lines.extend(past.map(|(_, moment)| past_banner(canvas, moment, inner.width)));
    lines.extend(notices(canvas).iter().flat_map(|note| canvas.note(note, inner.width)));
    lines.truncate((usize::from(area.height) / 3).max(past.map_or(0, |(index, _)| index + 1)));

    let height = lines.len() as u16;
    canvas.lines(inner, lines);
    let width = (link.width() as u16).min(inner.width);
    canvas.line(Rect { x: inner.right() - width, width, ..inner }, 0, link);
    Rect { y: area.y + height, height: area.height - height, ..area }
}

/// Each fact stays whole, and moves to the next line when one is full.
fn flow(canvas: &Canvas, first: Line<'static>, facts: Vec<Line<'static>>, rooms: [usize; 2]) -> Vec<Line<'static>> {
    let (mut lines, count) = (vec![first], facts.len());
    for (index, fact) in facts.into_iter().enumerate() {
        let (room, is_last_line) = (rooms[usize::from(lines.len() > 1)], lines.len() == FACT_LINES);
        let more = format!(" +{} more", count - index);
        let Some(line) = lines.last_mut() else { break };
        if line.width() + 3 + fact.width() + if is_last_line && index + 1 < count { more.len() } else { 0 } <= room {
            line.extend([Span::raw(" · ").fg(canvas.theme.faint)].into_iter().chain(fact));
        } else if is_last_line {
            line.push_span(canvas.span(Tone::Quiet, more));
            break;
        } else {
            lines.push(fact);
        }
    }
    lines
}

fn identity(canvas: &Canvas, room: usize) -> Line<'static> {
    let (app, identity) = (canvas.app, &canvas.cluster().identity);
    let mut line = Line::from(canvas.title("scaletop  "));
    for (_, badge) in
        [(identity.is_demo, " demo "), (app.is_read_only(), " read-only ")].into_iter().filter(|(applies, _)| *applies)
    {
        line.extend([canvas.span(Tone::Active, badge).reversed(), " ".into()]);
    }
    if room < line.width() + 12 {
        line.spans.remove(0);
    }
    let name =
        if app.clusters.len() > 1 { plural(app.clusters.len(), "context") } else { identity.context.to_string() };
    line.push_span(text::elide(&name, room.saturating_sub(line.width())).bold());
    line
}

fn facts(canvas: &Canvas, cluster: &ClusterState) -> Vec<Line<'static>> {
    let version = canvas.span(Tone::Quiet, cluster.fleet().hpa_version().unwrap_or("autoscaling/?"));
    release(canvas, cluster).into_iter().chain([version]).map(Line::from).collect()
}

/// The distribution and version, and when its support ends.
fn release(canvas: &Canvas, cluster: &ClusterState) -> Vec<Span<'static>> {
    let Some(server) = cluster.fleet().server() else { return vec![canvas.span(Tone::Quiet, "version ?")] };
    let support = canvas.app.settings.calendar.support(server, canvas.now.date_naive());
    vec![canvas.span(Tone::Plain, server.to_string()), canvas.span(support.tone(), support.to_string())]
}

/// One cluster among several: its connection, its name and its support.
pub fn health(canvas: &mut Canvas, cluster: &ClusterState) -> (Tone, Line<'static>) {
    let (tone, state) = connection(canvas, cluster.fleet().link());
    let mut line = Line::from(vec![
        Span::raw(text::elide(&cluster.identity.context, 24)).bold(),
        canvas.span(tone, format!(" {state}")),
    ]);
    if let Some(server) = cluster.fleet().server() {
        let support = canvas.app.settings.calendar.support(server, canvas.now.date_naive());
        line.push_span(
            canvas.span(support.tone(), format!(" {} {}", crate::model::or_unknown(server.minor()), support.brief())),
        );
    }
    (tone, line)
}

fn connection(canvas: &mut Canvas, link: Link) -> (Tone, String) {
    match link {
        Link::Live => (Tone::Good, "● live".to_owned()),
        Link::Loading => (Tone::Active, "◌ loading".to_owned()),
        Link::Failed(_) => (Tone::Critical, "✕ no data".to_owned()),
        Link::Stale { since, .. } => (Tone::Critical, format!("✕ stale {}", canvas.age(since))),
    }
}

fn link(canvas: &mut Canvas) -> Line<'static> {
    let (app, minute) = (canvas.app, TimeDelta::minutes(1));
    canvas.expire(canvas.now.duration_trunc(minute).unwrap_or(canvas.now) + minute);
    let links = app.clusters.iter().map(|cluster| connection(canvas, cluster.fleet().link())).collect_vec();
    let (live, worst) =
        (links.iter().filter(|(tone, _)| *tone == Tone::Good).count(), links.iter().max_by_key(|(tone, _)| *tone));
    let (tone, state) = match worst.cloned() {
        _ if app.shown_moment().is_some() => (Tone::Warning, "◀ past".to_owned()),
        Some((tone, _)) if links.len() > 1 && live < links.len() => (tone, format!("{live} of {} live", links.len())),
        worst => worst.unwrap_or((Tone::Quiet, String::new())),
    };
    let state = if tone >= Tone::Warning {
        canvas.span(tone, format!(" {state} ")).bold().reversed()
    } else {
        canvas.span(tone, state)
    };
    Line::from(vec![state, canvas.span(Tone::Quiet, canvas.local(canvas.now).format(" %H:%M").to_string())])
}

fn past_banner(canvas: &Canvas, moment: Time, width: u16) -> Line<'static> {
    let (when, width) = (canvas.local(moment).format("%a %Y-%m-%d %H:%M:%S"), usize::from(width));
    let ago = (canvas.now.duration_trunc(TimeDelta::minutes(1)).unwrap_or(canvas.now) - moment).max(TimeDelta::zero());
    let ago = if ago < TimeDelta::minutes(1) { "under a minute".to_owned() } else { rough(ago) };
    canvas
        .span(Tone::Warning, format!("{:^width$}", format!("◀ PAST · {when} · {ago} ago · esc returns to now")))
        .bold()
        .reversed()
        .into()
}

fn notices(canvas: &Canvas) -> Vec<Note> {
    let clusters = &canvas.app.clusters;
    let of_cluster = |cluster: &'_ ClusterState| {
        let fleet = cluster.fleet();
        let (tone, texts): (_, Vec<_>) = match fleet.link() {
            // The empty table says why.
            Link::Failed(_) if clusters.len() == 1 => (Tone::Critical, Vec::new()),
            Link::Failed(fault) => (Tone::Critical, vec![format!("{}.", fault.message.trim_end_matches('.'))]),
            Link::Stale { since, fault } => (
                Tone::Critical,
                vec![format!(
                    "Showing data from {}: {}.",
                    canvas.local(since).format("%H:%M:%S"),
                    fault.message.trim_end_matches('.')
                )],
            ),
            Link::Live | Link::Loading => {
                (Tone::Warning, fleet.outage().into_iter().chain(fleet.notices().take(99)).collect())
            }
        };
        let context = if clusters.len() > 1 { format!("{}: ", cluster.identity.context) } else { String::new() };
        let needs_login =
            matches!(fleet.link(), Link::Failed(fault) | Link::Stale { fault, .. } if fault.kind == FaultKind::Login);
        let way_out =
            if needs_login && !canvas.app.settings.kiosk { " Choose the context again to log in." } else { "" };
        texts.into_iter().map(move |text| Note::new(tone, format!("{context}{text}{way_out}")))
    };
    let stores = clusters
        .iter()
        .filter_map(|cluster| cluster.store_notice.as_ref())
        .unique()
        .map(|notice| Note::new(Tone::Warning, notice.as_str()));
    let mut notes = clusters
        .iter()
        .flat_map(of_cluster)
        .sorted_by_key(|note| std::cmp::Reverse(note.tone))
        .chain(stores)
        .collect_vec();
    notes.extend(canvas.app.namespace_notices().into_iter().map(|text| Note::new(Tone::Warning, text)));
    let more = notes.split_off(NOTICES_SHOWN.min(notes.len())).len();
    if let Some(last) = notes.last_mut().filter(|_| more > 0) {
        last.text = format!("(and {more} more) {}", last.text);
    }
    notes
}
