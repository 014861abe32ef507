//! A row's metrics in one line, and the colour of each.

use itertools::Itertools;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::{canvas::Canvas, text};
use crate::{
    controller::Tolerance,
    model::{Direction, Metric, RowView, State, Tone},
};

/// The width of the line with nothing left out.
pub fn width(row: RowView) -> usize {
    if let Some(limits) = resource_limits(row) {
        return limits.width();
    }
    row.metrics().map(|metric| metric.to_string().width() + 2).sum::<usize>().saturating_sub(2)
}

/// As many whole metrics as fit, then `+2` for the rest. When some must go, the one that decides
/// the count stays. Its name may be shortened, but never its numbers.
pub fn line(canvas: &Canvas, row: RowView, room: usize) -> Line<'static> {
    if let Some(limits) = resource_limits(row) {
        return canvas.span(Tone::Plain, text::elide(&limits, room)).into();
    }
    let mut metrics = row.metrics().collect_vec();
    if width(row) > room {
        metrics.sort_by(|a, b| b.pressure().unwrap_or(-1.0).total_cmp(&a.pressure().unwrap_or(-1.0)));
    }
    let more = |left: usize| if left == 0 { String::new() } else { format!(" +{left}") };
    let mut line = Line::default();
    for (index, metric) in metrics.iter().enumerate() {
        let gap = if index == 0 { "" } else { "  " };
        let used = line.width() + gap.len() + metric.reading().width() + 1 + more(metrics.len() - index - 1).len();
        let label_room = room.saturating_sub(used);
        let label = metric.label();
        if label_room < label.width() && (index > 0 || label_room < 2) {
            line.push_span(canvas.span(Tone::Quiet, more(metrics.len() - index)));
            break;
        }
        let label = text::fit(label.into(), label_room);
        line.extend([
            canvas.span(Tone::Quiet, format!("{gap}{label} ")),
            canvas.span(tone(row, metric), metric.show(metric.current)),
            canvas.span(Tone::Quiet, format!("/{}", metric.show(metric.target))),
        ]);
    }
    line
}

/// What stands in place of metrics for a kind that is limited by quantities.
fn resource_limits(row: RowView) -> Option<String> {
    let limits = &row.live()?.autoscaler.resource_limits;
    if limits.is_empty() { None } else { Some(limits.iter().join("  ")) }
}

pub fn tone(row: RowView, metric: &Metric) -> Tone {
    let Some(ratio) = metric.pressure() else {
        let state_explains_it =
            matches!(row.state(), State::Paused | State::Idle | State::Disabled | State::New | State::Failing);
        return if state_explains_it { Tone::Quiet } else { Tone::Critical };
    };
    let tolerance = match row {
        RowView::Live(row) => Tolerance::of(row),
        // The store does not keep an autoscaler's own tolerance.
        RowView::Past(_) => Tolerance::new(None, None),
    };
    if tolerance.push(ratio) == Some(Direction::Up) { Tone::Warning } else { Tone::Plain }
}
