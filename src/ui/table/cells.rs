//! The contents of each cell.

use chrono::TimeDelta;
use itertools::Itertools;
use ratatui::{
    style::Stylize,
    text::{Line, Span},
};
use unicode_width::UnicodeWidthStr;

use super::columns::Column;
use crate::{
    analysis::demand::tolerance,
    app::editor::Stage,
    controller::Direction,
    fleet::Link,
    history::{Bucket, Origin, Window},
    model::{Metric, Row, State, Tone},
    ui::{canvas::Canvas, chart::Sparkline, text},
};

pub fn cell(canvas: &mut Canvas, row: &Row, column: Column, width: usize) -> Line<'static> {
    let autoscaler = &row.autoscaler;
    match column {
        Column::Context => canvas.span(Tone::Plain, text::elide(&canvas.cluster().identity.context, width)).into(),
        Column::Namespace => canvas.span(Tone::Quiet, text::elide(row.key().namespace(), width)).into(),
        Column::Name => text::elide(&row.key().label(), width).into(),
        Column::State => state(canvas, row, width),
        Column::Min => bound(canvas, row, 0),
        Column::Max => bound(canvas, row, 1),
        Column::Range => gauge(canvas, row, width),
        Column::Ready => {
            let tone = match row.ready().zip(row.requested()) {
                None => Tone::Quiet,
                Some((ready, requested)) if ready >= requested => Tone::Plain,
                Some(_) if row.state == State::ScalingUp => Tone::Active,
                Some(_) => Tone::Warning,
            };
            canvas.span(tone, row.readiness()).into()
        }
        Column::Metrics => metrics(canvas, row, width),
        Column::Trend => sparkline(canvas, row, width),
        Column::Scaled => {
            let never = if canvas.cluster().past.is_some() { "?" } else { row.key().kind().never_scaled() };
            let age = autoscaler.status.last_scaled.map_or_else(|| never.to_owned(), |time| canvas.age(time));
            canvas.span(Tone::Quiet, age).into()
        }
        Column::Target => canvas.span(Tone::Quiet, text::elide(&autoscaler.target.to_string(), width)).into(),
    }
}

pub fn state(canvas: &mut Canvas, row: &Row, width: usize) -> Line<'static> {
    // Among live rows, or from across a room, the header alone would be missed.
    if let (Link::Stale { since, .. }, true) =
        (canvas.cluster().fleet().link(), canvas.app.clusters.len() > 1 || canvas.app.settings.kiosk)
        && canvas.cluster().past.is_none()
    {
        let age = canvas.age(since);
        return canvas.span(Tone::Critical, format!("? stale {age}")).into();
    }
    let word = format!("{} {}", row.state.glyph(), row.state.name());
    let age =
        row.since.map(|since| format!(" {}", canvas.age(since))).filter(|age| word.width() + age.width() <= width);
    // A finding that the state does not show gets its name, or at least its mark.
    if let Some(finding) = row.findings.first().filter(|_| row.is_troubled() && !row.state.is_problem()) {
        let (tone, room) = (finding.severity.tone(), width.saturating_sub(word.width()));
        let flag = [format!(" {} {}", tone.glyph(), finding.id), format!(" {}", tone.glyph())]
            .into_iter()
            .find(|flag| flag.width() <= room);
        let word = canvas.span(if flag.is_some() { row.state.tone() } else { tone }, word);
        return Line::from(vec![word, canvas.span(tone, flag.unwrap_or_default()).bold()]);
    }
    let word = canvas.span(row.state.tone(), word);
    Line::from(vec![
        if row.state.is_problem() { word.bold() } else { word },
        canvas.span(row.state.tone(), age.unwrap_or_default()),
    ])
}

/// Min or max: a number, or a field while the row is being edited.
fn bound(canvas: &Canvas, row: &Row, index: usize) -> Line<'static> {
    let Some((editor, mut texts)) = canvas
        .app
        .editor()
        .filter(|_| canvas.cluster == canvas.app.focus())
        .and_then(|editor| Some((editor, editor.texts(row.key())?)))
    else {
        let bounds = row.autoscaler.bounds();
        return if index == 0 { bounds.min.to_string() } else { bounds.limit().to_string() }.into();
    };
    let value = Span::raw(std::mem::take(&mut texts[index])).bold();
    match (editor.focus == index && matches!(editor.stage, Stage::Typing(_)), editor.replacing && value.width() > 0) {
        (true, true) => {
            Line::from(vec![canvas.title("["), value.fg(canvas.theme.accent).reversed(), canvas.title("]")])
        }
        (true, false) => Line::from(vec![canvas.title("["), value, " ".reversed(), canvas.title("]")]),
        (false, _) => Line::from(vec![canvas.span(Tone::Quiet, "["), value, canvas.span(Tone::Quiet, "]")]),
    }
}

/// Where a value falls among `steps` places. The ends are kept for values that are really there.
pub fn place(value: u32, low: u32, high: u32, steps: usize) -> usize {
    let last = steps.saturating_sub(1);
    match value {
        _ if value >= high => last,
        _ if value <= low => 0,
        _ => ((f64::from(value - low) / f64::from(high - low) * last as f64).round() as usize)
            .max(1)
            .min(last.saturating_sub(1)),
    }
}

fn gauge(canvas: &Canvas, row: &Row, width: usize) -> Line<'static> {
    let Some(count) = row.count() else { return Span::raw("┄".repeat(width)).fg(canvas.theme.faint).into() };
    let bounds = row.autoscaler.bounds();
    let filled = if count < bounds.min { 0 } else { place(count, bounds.min, bounds.max, width) };
    let knob = match count {
        _ if count < bounds.min => '◀',
        _ if count > bounds.max => '▶',
        _ => '●',
    };
    let bar = Span::styled(format!("{}{knob}", "━".repeat(filled)), canvas.theme.graph(row.state.tone()));
    Line::from(vec![bar, Span::raw("─".repeat(width - filled - 1)).fg(canvas.theme.faint)])
}

pub fn metrics_width(row: &Row) -> usize {
    row.metrics().map(|metric| metric.to_string().width() + 2).sum::<usize>().saturating_sub(2)
}

/// As many whole metrics as fit, then `+2` for the rest. When some must go, the one that decides
/// the count stays. Its name may be shortened, but never its numbers.
fn metrics(canvas: &Canvas, row: &Row, width: usize) -> Line<'static> {
    let mut metrics = row.metrics().collect_vec();
    if metrics_width(row) > width {
        metrics.sort_by(|a, b| b.pressure().unwrap_or(-1.0).total_cmp(&a.pressure().unwrap_or(-1.0)));
    }
    let mut line = Line::default();
    for (index, metric) in metrics.iter().enumerate() {
        let more = |left: usize| if left == 0 { String::new() } else { format!(" +{left}") };
        let gap = if index == 0 { "" } else { "  " };
        let room = width.saturating_sub(
            line.width() + gap.len() + metric.reading().width() + 1 + more(metrics.len() - index - 1).len(),
        );
        let label = metric.label();
        if room < label.width() && (index > 0 || room < 2) {
            line.push_span(canvas.span(Tone::Quiet, more(metrics.len() - index)));
            break;
        }
        let label = text::fit(label.into(), room);
        line.extend([
            canvas.span(Tone::Quiet, format!("{gap}{label} ")),
            canvas.span(metric_tone(row, metric), metric.show(metric.current)),
            canvas.span(Tone::Quiet, format!("/{}", metric.show(metric.target))),
        ]);
    }
    line
}

pub fn metric_tone(row: &Row, metric: &Metric) -> Tone {
    match metric.pressure() {
        Some(ratio) if tolerance(row).push(ratio) == Some(Direction::Up) => Tone::Warning,
        Some(_) => Tone::Plain,
        None if matches!(row.state, State::Paused | State::Idle | State::Disabled | State::New | State::Failing) => {
            Tone::Quiet
        }
        None => Tone::Critical,
    }
}

/// The last hour's replicas, from zero to max.
fn sparkline(canvas: &mut Canvas, row: &Row, width: usize) -> Line<'static> {
    let window = Window::ending(canvas.moment(), TimeDelta::hours(1), width);
    canvas.expire_if_live(window.end);
    let Some(series) = canvas.history(row.key(), TimeDelta::hours(1)) else { return Line::default() };
    let buckets = window.buckets(series);
    let sparkline = Sparkline::new(&buckets, row.autoscaler.bounds().limit().0);
    let run = |run: &[Option<Bucket>]| match run[0] {
        Some(first) => {
            let bars: String = run.iter().flatten().map(|bucket| sparkline.bar(bucket)).collect();
            match first.last.origin {
                Origin::Event => bars.fg(canvas.theme.faint),
                _ if row.state.is_problem() => canvas.span(row.state.tone(), bars),
                _ => bars.fg(canvas.theme.trend),
            }
        }
        None => "·".repeat(run.len()).fg(canvas.theme.faint),
    };
    buckets.chunk_by(|a, b| a.map(|a| a.last.origin) == b.map(|b| b.last.origin)).map(run).collect()
}
