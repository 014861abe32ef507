//! Why the selected row is in its state.

use ratatui::{layout::Rect, text::Line};
use unicode_width::UnicodeWidthStr;

use super::{canvas::Canvas, table::cells::metric_tone, text};
use crate::{
    analysis::{explain::arithmetic, summary::summary},
    model::{Row, Tone},
};

pub fn draw(canvas: &mut Canvas, area: Rect, row: &Row) {
    let inner = canvas.panel(area, canvas.title("Why"));
    let parts =
        [headline(canvas, row, inner.width), metrics(canvas, row, inner.width), ownership(canvas, row, inner.width)];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    let needed: usize = parts.iter().map(Vec::len).sum();
    if needed > inner.height.into() {
        canvas.footnote(area, "enter for more".to_owned());
    }
    let gap = vec![Line::default(); usize::from(needed + parts.len() <= usize::from(inner.height) + 1)];
    canvas.lines(inner, itertools::intersperse(parts, gap).flatten());
}

pub fn headline(canvas: &mut Canvas, row: &Row, width: u16) -> Vec<Line<'static>> {
    // The sentence holds the same age as the table's cell.
    row.since.into_iter().for_each(|since| drop(canvas.age(since)));
    let tone = if row.state.is_problem() { row.state.tone() } else { Tone::Plain };
    text::wrap(&summary(row, canvas.now), canvas.theme.tone(tone).bold(), width)
}

fn metrics(canvas: &Canvas, row: &Row, width: u16) -> Vec<Line<'static>> {
    let widest = row.metrics().map(|metric| metric.label().width()).max().unwrap_or(0).min(usize::from(width) / 3);
    let line = |metric: &crate::model::Metric| {
        let label = canvas.span(Tone::Quiet, format!("{:widest$}  ", text::elide(&metric.label(), widest)));
        text::hang(label, &arithmetic(row, metric), canvas.theme.tone(metric_tone(row, metric)), width)
    };
    row.metrics().flat_map(line).collect()
}

fn ownership(canvas: &Canvas, row: &Row, width: u16) -> Vec<Line<'static>> {
    let edit = canvas.app.last_edit(row).map(|(entry, standing)| {
        (
            standing.tone(),
            format!("Your edit of {} ({}): {standing}.", canvas.local(entry.time).format("%a %H:%M"), entry.change()),
        )
    });
    let owner = row.autoscaler.owner.as_ref().map(|owner| (Tone::Quiet, format!("Managed by {owner}.")));
    edit.into_iter()
        .chain(owner)
        .flat_map(|(tone, sentence)| text::wrap(&sentence, canvas.theme.tone(tone), width))
        .collect()
}
