//! The chart's panel: under the table, or full size with a cursor.

mod axes;
mod load;
mod plot;
mod scale;
mod sparkline;
mod statistics;
#[cfg(test)]
mod tests;

use chrono::TimeDelta;
use itertools::Itertools;
use ratatui::{
    layout::{Constraint, Layout, Rect},
    text::Line,
};

pub use plot::{Plot, RightEdge};
pub use sparkline::Sparkline;
pub use statistics::describe_statistics;

use super::{canvas::Canvas, details::GONE, text};
use crate::{
    app::{RANGES, listing::RowId},
    history::{Origin, Series, Window, statistics::Statistics},
    model::{Limit, Row, Time, Tone, or_unknown, rough},
};

pub fn draw(canvas: &mut Canvas, area: Rect, row: &Row) {
    let inner = panel(canvas, area, row);
    plot(canvas, area, inner, row, None);
}

pub fn draw_full(canvas: &mut Canvas, area: Rect, id: &RowId) {
    let Some(row) = canvas.app.row(id) else {
        let inner = canvas.panel(area, canvas.title(id.key.to_string()));
        return canvas.line(inner, 0, canvas.span(Tone::Warning, GONE));
    };
    let inner = panel(canvas, area, row);
    let text_lines = if inner.width >= 110 { 3 } else { 5 };
    let [above, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(text_lines.min(inner.height / 3))]).areas(inner);
    let Some((series, window)) = plot(canvas, area, above, row, Some(canvas.app.position())) else { return };
    (canvas.frame.page, canvas.frame.last_position) = (10, window.steps - 1);
    let index = (window.steps - 1).saturating_sub(canvas.app.position());
    let (from, to) = (window.start_of(index), window.start_of(index + 1).min(canvas.moment()));
    canvas.frame.cursor =
        Some(to - TimeDelta::milliseconds(1)).filter(|_| index + 1 < window.steps || canvas.app.moment.is_some());

    let totals = describe_statistics(&Statistics::of(series, window.span().start, window.span().end)).join(" · ");
    // The totals count seconds, where the plot may stand still for hours.
    canvas.expire_if_live(canvas.now + TimeDelta::seconds(1));
    let [values, causes] = readout(canvas, series, row, window, index, from..to);
    let values = text::wrap(&values, canvas.theme.tone(Tone::Plain), below.width);
    let totals = text::wrap(&totals, canvas.theme.tone(Tone::Quiet), below.width);
    let mut causes = match causes.as_str() {
        "" => Vec::new(),
        causes => text::wrap(causes, canvas.theme.tone(Tone::Active), below.width),
    };
    // At a long range the newest column can hold many rescales. Until the user moves the cursor, the totals matter more.
    if canvas.app.position() == 0 {
        shorten(&mut causes, usize::from(below.height).saturating_sub(values.len() + totals.len()));
    }
    canvas.lines(below, [values, causes, totals].concat());
}

/// Joins what does not fit onto the last line, where it is cut off with `…` as it is drawn.
fn shorten(lines: &mut Vec<Line<'static>>, most: usize) {
    let excess = lines.split_off(most.min(lines.len()));
    if let Some(last) = lines.last_mut() {
        for line in excess {
            last.push_span(" ");
            last.spans.extend(line.spans);
        }
    }
}

fn panel(canvas: &mut Canvas, area: Rect, row: &Row) -> Rect {
    canvas.panel(
        area,
        Line::from(vec![
            canvas.title(row.key().to_string()),
            canvas.span(Tone::Quiet, format!(" → {}", row.autoscaler.target)),
        ]),
    )
}

fn plot<'a>(
    canvas: &mut Canvas<'a>,
    panel: Rect,
    area: Rect,
    row: &Row,
    cursor: Option<usize>,
) -> Option<(&'a Series, Window)> {
    let (cluster, moment) = (canvas.cluster(), canvas.moment());
    let longest = canvas.app.range.unwrap_or(RANGES[1]);
    let series = canvas.history(row.key(), longest);
    canvas.frame.chart = canvas.frame.wants.last().cloned();
    let series = series?;
    // With no range chosen, a short history gets a short chart.
    let is_short = series.stretches(moment - RANGES[1], moment - RANGES[0]).all(|(.., reading)| reading.is_none());
    let length = canvas.app.range.unwrap_or(RANGES[usize::from(!is_short)]);
    canvas.frame.range = Some(length);

    let shown = series.stretches(moment - length, moment).filter_map(|(.., reading)| reading).collect_vec();
    let legend = [
        (
            shown.iter().any(|reading| reading.ready.is_some_and(|ready| ready < reading.replicas)) && panel.width > 70,
            "··· ready",
        ),
        (shown.iter().any(|reading| reading.origin == Origin::Event), "┄ from events"),
        (shown.iter().any(|reading| reading.origin == Origin::Prometheus), "with Prometheus"),
        (canvas.frame.chart.as_ref().is_some_and(|(_, want)| cluster.series.is_loading(want)), "loading"),
    ];
    let legend = legend.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words);
    canvas.footnote(panel, legend.chain([rough(length).as_str()]).join(" · "));

    let (theme, zone, edits) = (canvas.theme, canvas.zone, cluster.edit_times(row.key()));
    let (bounds, tone) = (Some(row.autoscaler.bounds()), row.state.tone());
    let edge = if cluster.past.is_none() { RightEdge::Live } else { RightEdge::Past };
    let window = Plot { series, moment, length, edge, bounds, tone, edits: &edits, cursor, theme, zone }
        .draw(canvas.buffer, area)?;
    canvas.expire_if_live(window.end);
    if let Some(trouble) = cluster.series.remote_trouble(row.key()) {
        canvas.line(area, 0, canvas.span(Tone::Warning, format!("▲ Prometheus: {trouble}")));
    }
    Some((series, window))
}

/// What stood at the cursor, and what happened there.
fn readout(
    canvas: &Canvas,
    series: &Series,
    row: &Row,
    window: Window,
    index: usize,
    span: std::ops::Range<Time>,
) -> [String; 2] {
    let when = canvas.local(span.start).format("%a %H:%M:%S");
    let values = match window.buckets(series)[index] {
        None => format!("{when}  not observed"),
        Some(bucket) => {
            let (reading, load) = (bucket.last, bucket.busiest.load.as_ref());
            let count = if bucket.low == bucket.high {
                bucket.high.to_string()
            } else {
                format!("{} to {}", bucket.low, bucket.high)
            };
            let parts = [
                Some(format!("{count} requested")),
                Some(format!("{} ready", or_unknown(reading.ready))),
                Some(format!("min {}", or_unknown(reading.min))),
                Some(format!(
                    "max {}",
                    or_unknown(
                        (reading.origin == Origin::Watch || reading.max.is_some()).then_some(Limit(reading.max))
                    )
                )),
                load.map(|load| load.metric.to_string()),
                load.and_then(|load| load.demand).map(|demand| format!("asks for ~{demand}")),
                [None, Some("from Prometheus"), Some("from an event")][reading.origin as usize].map(str::to_owned),
            ];
            format!("{when}  {}", parts.into_iter().flatten().join(" · "))
        }
    };
    let rescales = series
        .rescales
        .iter()
        .filter(|(time, ..)| span.contains(time))
        .map(|(_, size, reason)| format!("Rescaled to {size}: {reason}."));
    let edits = canvas
        .cluster()
        .journal_entries
        .iter()
        .flat_map(|journal_entries| journal_entries.entries())
        .filter(|entry| entry.key == *row.key() && !entry.had_no_effect() && span.contains(&entry.time));
    [values, edits.map(|entry| format!("▼ Your edit: {}.", entry.change())).chain(rescales).join(" ")]
}
