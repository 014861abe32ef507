//! Why the selected row is in its state, and what to do about it.

use ratatui::{layout::Rect, text::Line};
use unicode_width::UnicodeWidthStr;

use super::{canvas::Canvas, review, table::cells::metric_tone, text};
use crate::{
    analysis::explain::{Explanation, Working, explain},
    model::{Row, Severity, Tone, or_unknown},
};

pub fn draw(canvas: &mut Canvas, area: Rect, row: &Row) {
    let inner = canvas.panel(area, canvas.title("Why"));
    if canvas.cluster().past.is_some() {
        return as_it_was(canvas, inner, row);
    }
    let (width, height) = (inner.width, usize::from(inner.height));
    let explanation = explain(row, &canvas.cluster().identity.kubectl_flags, canvas.now);
    let headline = headline(canvas, row, &explanation, width);
    let parts = |thresholds| {
        [
            headline.clone(),
            workings(canvas, row, &explanation, thresholds, width),
            advice(canvas, &explanation, width),
            ownership(canvas, row, width),
        ]
    };
    let length = |parts: &[Vec<Line>]| parts.iter().map(Vec::len).sum::<usize>();
    // The thresholds are the first thing to go, and then the blank lines.
    let mut parts = Some(parts(true)).filter(|parts| length(parts) <= height).unwrap_or_else(|| parts(false)).to_vec();
    parts.retain(|part| !part.is_empty());
    if length(&parts) > height {
        canvas.footnote(area, "enter for more".to_owned());
    }
    let gap = vec![Line::default(); usize::from(length(&parts) + parts.len() <= height + 1)];
    canvas.lines(inner, itertools::intersperse(parts, gap).flatten());
}

/// The store keeps the numbers, but not the conditions that would explain them.
fn as_it_was(canvas: &mut Canvas, area: Rect, row: &Row) {
    let (moment, bounds) = (canvas.moment(), row.autoscaler.bounds());
    let series = canvas.cluster().series.of(row.key());
    let state = format!(
        "At {} it was {}: {} ready, {bounds}.",
        canvas.local(moment).format("%H:%M"),
        row.state.name(),
        row.readiness()
    );
    let load = series.and_then(|series| series.at(moment)?.load.as_ref());
    let load = load.map(|load| format!("{}, asking for ~{}.", load.metric, or_unknown(load.demand)));
    let rescale = series.and_then(|series| series.rescales.iter().rfind(|(time, ..)| *time <= moment));
    let rescale = rescale.map(|(time, size, reason)| {
        format!("Rescaled to {size} at {}: {reason}.", canvas.local(*time).format("%H:%M:%S"))
    });
    let mut lines = text::wrap(&state, canvas.theme.tone(row.tone().max(Tone::Plain)).bold(), area.width);
    lines.extend(
        load.into_iter()
            .chain(rescale)
            .flat_map(|sentence| text::wrap(&sentence, canvas.theme.tone(Tone::Plain), area.width)),
    );
    canvas.lines(area, lines);
}

pub fn headline(canvas: &mut Canvas, row: &Row, explanation: &Explanation, width: u16) -> Vec<Line<'static>> {
    // The sentence holds the same age as the table's cell.
    row.since.into_iter().for_each(|since| drop(canvas.age(since)));
    let tone = if row.state.is_problem() { row.state.tone() } else { Tone::Plain };
    let leading = row.findings.iter().find(|finding| explanation.summary.contains(&finding.message));
    let tone = tone.max(leading.map_or(Severity::Info, |finding| finding.severity).tone());
    text::wrap(&explanation.summary, canvas.theme.tone(tone).bold(), width)
}

fn workings(
    canvas: &Canvas,
    row: &Row,
    explanation: &Explanation,
    with_thresholds: bool,
    width: u16,
) -> Vec<Line<'static>> {
    let widest = row.metrics().map(|metric| metric.label().width()).max().unwrap_or(0).min(usize::from(width) / 3);
    let lines = |working: &Working| {
        let label = |label: &str| canvas.span(Tone::Quiet, format!("{:widest$}  ", text::elide(label, widest)));
        let mut lines = text::hang(
            label(&working.metric.label()),
            &working.arithmetic,
            canvas.theme.tone(metric_tone(row, working.metric)),
            width,
        );
        let thresholds = working.thresholds.iter().filter(|_| with_thresholds);
        lines.extend(
            thresholds.flat_map(|thresholds| text::hang(label(""), thresholds, canvas.theme.tone(Tone::Quiet), width)),
        );
        lines
    };
    let outcome =
        explanation.outcome.iter().flat_map(|outcome| text::wrap(outcome, canvas.theme.tone(Tone::Plain), width));
    explanation.metrics.iter().flat_map(lines).chain(outcome).collect()
}

pub fn advice(canvas: &Canvas, explanation: &Explanation, width: u16) -> Vec<Line<'static>> {
    let plain = canvas.theme.tone(Tone::Plain);
    let findings = explanation.findings.iter().flat_map(|note| {
        text::hang(canvas.span(note.tone, format!("{} ", note.tone.glyph())), &note.text, plain, width)
    });
    findings.chain(explanation.command.iter().flat_map(|command| review::command(canvas, command, width))).collect()
}

fn ownership(canvas: &Canvas, row: &Row, width: u16) -> Vec<Line<'static>> {
    let edit = canvas.cluster().last_edit(row).map(|(entry, edit_status)| {
        (
            edit_status.tone(),
            format!(
                "Your edit of {} ({}): {edit_status}.",
                canvas.local(entry.time).format("%a %H:%M"),
                entry.change()
            ),
        )
    });
    let owner = row.autoscaler.owner.as_ref().map(|owner| (Tone::Quiet, format!("Managed by {owner}.")));
    edit.into_iter()
        .chain(owner)
        .flat_map(|(tone, sentence)| text::wrap(&sentence, canvas.theme.tone(tone), width))
        .collect()
}
