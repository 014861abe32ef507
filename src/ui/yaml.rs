//! An autoscaler's manifest, kept up to date while it is open.

use ratatui::{
    layout::Rect,
    style::Stylize,
    text::{Line, Span},
};

use super::{canvas::Canvas, details, text};
use crate::{
    app::{ClusterState, views::Inspection},
    model::Tone,
};

/// A key longer than this is more likely to be part of a sentence.
const LONGEST_KEY: usize = 70;

pub fn draw(canvas: &mut Canvas, area: Rect, cluster: &ClusterState, inspection: &Inspection) {
    let inner = canvas.panel(area, details::heading(canvas, "YAML", cluster, inspection));
    let lines = match &inspection.manifest {
        _ if canvas.app.row(&inspection.id).is_none() => vec![canvas.span(Tone::Warning, text::GONE).into()],
        None => vec![canvas.span(Tone::Quiet, "Loading…").into()],
        Some(Err(fault)) => text::wrap(&fault.to_string(), canvas.theme.tone(Tone::Warning), inner.width),
        Some(Ok(lines)) => lines.iter().flat_map(|line| highlight(canvas, line, inner.width)).collect(),
    };
    canvas.scroll(area, inner, &inspection.scroll, lines);
}

fn highlight(canvas: &Canvas, line: &str, width: u16) -> Vec<Line<'static>> {
    let indent = line.len() - line.trim_start_matches([' ', '-']).len();
    let key_end = line.find(": ").or_else(|| line.strip_suffix(':').map(str::len));
    let key_end = key_end.filter(|end| *end < LONGEST_KEY && *end > indent && !line[indent..*end].contains(' '));
    let (key, value) = line.split_at(key_end.map_or(indent, |end| (end + 2).min(line.len())));
    let key = Span::raw(key.to_owned()).fg(canvas.theme.accent);
    let plain = canvas.theme.tone(Tone::Plain);
    if key.width() + value.len() <= width.into() || key.width() < usize::from(width) / 2 {
        return text::hang(key, value, plain, width);
    }
    [key.into()].into_iter().chain(text::hang(" ".repeat(indent + 2).into(), value, plain, width)).collect()
}
