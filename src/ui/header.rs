//! Which cluster this is, and whether what is shown can be trusted.

use chrono::{DurationRound, TimeDelta};
use ratatui::{
    layout::{Margin, Rect},
    style::Stylize,
    text::{Line, Span},
};

use super::{canvas::Canvas, text};
use crate::{
    fleet::Link,
    model::{Note, Tone},
};

const NOTICES_SHOWN: usize = 2;

/// Draws at the top of the area, and returns the rest.
pub fn draw(canvas: &mut Canvas, area: Rect) -> Rect {
    let inner = area.inner(Margin::new(1, 0));
    let link = link(canvas);
    let room = usize::from(inner.width).saturating_sub(link.width() + 2);
    let mut lines = vec![identity(canvas, room)];
    // Each fact stays whole, and moves to a second line when the first is full.
    for fact in facts(canvas) {
        let room = if lines.len() == 1 { room } else { inner.width.into() };
        match lines.last_mut().filter(|line| line.width() + 3 + fact.width() <= room) {
            Some(line) => line.extend([Span::raw(" · ").fg(canvas.theme.faint), fact]),
            None => lines.push(fact.into()),
        }
    }
    lines.extend(notices(canvas, inner.width));
    lines.truncate(usize::from(area.height) / 3);

    let height = lines.len() as u16;
    canvas.lines(inner, lines);
    let width = (link.width() as u16).min(inner.width);
    canvas.line(Rect { x: inner.right() - width, width, ..inner }, 0, link);
    Rect { y: area.y + height, height: area.height - height, ..area }
}

fn identity(canvas: &Canvas, room: usize) -> Line<'static> {
    let identity = &canvas.app.identity;
    let mut line = Line::from(canvas.title("scaletop  "));
    for (_, badge) in
        [(identity.is_demo, " demo "), (identity.read_only, " read-only ")].into_iter().filter(|(applies, _)| *applies)
    {
        line.extend([canvas.span(Tone::Active, badge).reversed(), " ".into()]);
    }
    if room < line.width() + 12 {
        line.spans.remove(0);
    }
    line.push_span(text::elide(&identity.context, room.saturating_sub(line.width())).bold());
    line
}

fn facts(canvas: &Canvas) -> Vec<Span<'static>> {
    let fleet = &canvas.app.fleet;
    let mut facts =
        vec![canvas.span(Tone::Plain, fleet.server().map_or_else(|| "version ?".to_owned(), ToString::to_string))];
    if let Some(server) = fleet.server() {
        let support = canvas.app.calendar.support(server, canvas.now.date_naive());
        facts.push(canvas.span(support.tone(), support.to_string()));
    }
    facts.push(canvas.span(Tone::Quiet, fleet.hpa_version().unwrap_or("autoscaling/?")));
    facts
}

fn link(canvas: &mut Canvas) -> Line<'static> {
    let minute = TimeDelta::minutes(1);
    canvas.expire(canvas.now.duration_trunc(minute).unwrap_or(canvas.now) + minute);
    let state = match canvas.app.fleet.link() {
        Link::Live => canvas.span(Tone::Good, "● live"),
        Link::Loading => canvas.span(Tone::Active, "◌ loading"),
        Link::Failed(_) => canvas.span(Tone::Critical, "✕ no data").bold(),
        Link::Stale { since, .. } => {
            let age = canvas.age(since);
            canvas.span(Tone::Critical, format!(" ✕ stale {age} ")).bold().reversed()
        }
    };
    Line::from(vec![state, canvas.span(Tone::Quiet, canvas.local(canvas.now).format(" %H:%M").to_string())])
}

fn notices(canvas: &Canvas, width: u16) -> Vec<Line<'static>> {
    let fleet = &canvas.app.fleet;
    let notes: Vec<_> = match fleet.link() {
        // The empty table says why.
        Link::Failed(_) => Vec::new(),
        Link::Stale { since, fault } => {
            vec![Note::new(
                Tone::Critical,
                format!("Showing data from {}: {fault}", canvas.local(since).format("%H:%M:%S")),
            )]
        }
        Link::Live | Link::Loading => {
            let mut notices = fleet.outages().chain(fleet.notices());
            let mut shown: Vec<_> = notices.by_ref().take(NOTICES_SHOWN).collect();
            if let (Some(last), more @ 1..) = (shown.last_mut(), notices.count()) {
                *last = format!("(and {more} more) {last}");
            }
            shown.into_iter().map(|text| Note::new(Tone::Warning, text)).collect()
        }
    };
    notes.iter().flat_map(|note| canvas.note(note, width)).collect()
}
