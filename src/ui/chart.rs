//! One autoscaler's replicas over time, as steps between its min and max lines.

use chrono::TimeDelta;
use ratatui::{
    layout::Rect,
    style::{Style, Stylize},
    text::{Line, Span},
};

use super::{canvas::Canvas, table::cells::place};
use crate::{
    history::{Bucket, Window},
    model::{Row, Tone, span},
};

/// The chart shows the shortest of these that holds all that has been observed, in seconds.
const RANGES: [u32; 3] = [300, 900, 3600];
/// Heavy box-drawing characters, indexed by the bits left, right, up and down.
const JOINS: [char; 16] = [' ', '╸', '╺', '━', '╹', '┛', '┗', '┻', '╻', '┓', '┏', '┳', '┃', '┫', '┣', '╋'];

/// Maps counts to the lines of the plot.
struct Scale {
    plot: Rect,
    low: u32,
    high: u32,
    /// The top line is set aside for what the load wants, which may be far off the scale.
    has_wants: bool,
}

pub fn draw(canvas: &mut Canvas, area: Rect, row: &Row) {
    let title = Line::from(vec![
        canvas.title(row.key().to_string()),
        canvas.span(Tone::Quiet, format!(" → {}", row.autoscaler.target)),
    ]);
    let inner = canvas.panel(area, title);
    let series = canvas.app.history.of(row.key());
    let observed = series.and_then(|series| series.began()).map_or(0, |began| (canvas.now - began).num_seconds());
    let range = RANGES.into_iter().find(|range| observed < i64::from(*range)).unwrap_or(RANGES[2]);
    canvas.footnote(area, format!("replicas · {}", span(range)));

    // The axis is as wide as its largest number, which does not depend on the number of steps.
    let buckets = |window| series.map_or_else(Vec::new, |series| series.buckets(window).collect());
    let length = TimeDelta::seconds(range.into());
    let (_, high) = extent(row, &buckets(Window::ending(canvas.now, length, 60)));
    let wants = series.and_then(|series| series.latest()?.wanted).map(|wanted| format!("wants ~{wanted}"));
    let (left, right) = (high.to_string().len() as u16 + 2, 4);
    let plot = Rect {
        x: inner.x + left,
        width: inner.width.saturating_sub(left + right),
        height: inner.height.saturating_sub(1),
        ..inner
    };
    if plot.width < 12 || plot.height < 3 {
        return;
    }
    let window = Window::ending(canvas.now, length, plot.width.into());
    canvas.expire(window.end);
    let buckets = buckets(window);
    let (low, high) = extent(row, &buckets);
    let scale =
        Scale { plot, low, high, has_wants: buckets.iter().flatten().any(|bucket| bucket.last.wanted.is_some()) };

    limits(canvas, &scale, row, &buckets);
    steps(canvas, &scale, &buckets, canvas.theme.graph(row.state.tone()));
    axis(canvas, &scale, row, inner);
    times(canvas, Rect { y: plot.bottom(), height: 1, ..plot }, window);
    if let Some(wants) = wants {
        let width = (wants.len() as u16 + 1).min(plot.width);
        let held =
            buckets.iter().rev().take_while(|bucket| bucket.is_some_and(|bucket| bucket.last.wanted.is_some())).count()
                as u16;
        // Beside its line where there is room, so that a young line is not hidden by its own label.
        let x = if held + width < plot.width { plot.right() - held - width } else { inner.right() - width };
        canvas.line(Rect { x, width, ..plot }, 0, canvas.span(Tone::Warning, format!("{wants} ")));
    }
    let unobserved = buckets.iter().take_while(|bucket| bucket.is_none()).count().max(if buckets.is_empty() {
        plot.width.into()
    } else {
        0
    });
    if let Some(indent) = (unobserved as u16).checked_sub(14) {
        let middle = Rect { x: plot.x + indent / 2 + 1, width: 12, ..plot };
        canvas.line(middle, usize::from(plot.height) / 2, canvas.span(Tone::Quiet, "not observed").italic());
    }
}

/// The lowest and highest count that must fit: the bounds, past and present, and every reading.
fn extent(row: &Row, buckets: &[Option<Bucket>]) -> (u32, u32) {
    let bounds = buckets.iter().flatten().map(|bucket| bucket.last.bounds).chain([row.autoscaler.bounds()]);
    let limits = bounds.flat_map(|bounds| [Some(bounds.min), bounds.limit().0]).flatten();
    let counts = limits.chain(buckets.iter().flatten().flat_map(|bucket| [bucket.low, bucket.high]));
    let (low, high) = counts.fold((u32::MAX, 0), |(low, high), count| (low.min(count), high.max(count)));
    if low < high { (low, high) } else { (0, high.max(1)) }
}

impl Scale {
    fn line(&self, count: u32) -> u16 {
        let lines = self.plot.height - u16::from(self.has_wants);
        self.plot.bottom() - 1 - place(count, self.low, self.high, lines.into()) as u16
    }
}

/// The bounds as they were. Over unobserved time, today's are drawn faintly, as a ruler.
fn limits(canvas: &mut Canvas, scale: &Scale, row: &Row, buckets: &[Option<Bucket>]) {
    for (index, x) in (scale.plot.left()..scale.plot.right()).enumerate() {
        let reading = buckets.get(index).copied().flatten().map(|bucket| bucket.last);
        let (bounds, color) = reading
            .map_or((row.autoscaler.bounds(), canvas.theme.faint), |reading| (reading.bounds, canvas.theme.quiet));
        for count in [Some(bounds.min), bounds.limit().0].into_iter().flatten() {
            canvas.buffer[(x, scale.line(count))].set_char('╌').set_fg(color);
        }
        if reading.is_some_and(|reading| reading.wanted.is_some()) {
            canvas.buffer[(x, scale.plot.y)].set_char('┈').set_fg(canvas.theme.warning);
        }
    }
}

fn steps(canvas: &mut Canvas, scale: &Scale, buckets: &[Option<Bucket>], style: Style) {
    let mut entry = None;
    for (x, bucket) in (scale.plot.x..).zip(buckets) {
        let Some(bucket) = bucket else {
            entry = None;
            continue;
        };
        let exit = scale.line(bucket.last.replicas);
        let from = entry.replace(exit).unwrap_or(exit);
        let (top, bottom) = (scale.line(bucket.high).min(from), scale.line(bucket.low).max(from));
        for y in top..=bottom {
            let join = usize::from(y == from)
                | usize::from(y == exit) << 1
                | usize::from(y > top) << 2
                | usize::from(y < bottom) << 3;
            canvas.buffer[(x, y)].set_char(JOINS[join]).set_style(style);
        }
        canvas.buffer.set_style(
            Rect::new(x, bottom + 1, 1, scale.plot.bottom() - bottom - 1),
            Style::new().bg(canvas.theme.fill),
        );
    }
}

/// Numbers on the left and names on the right. Where two share a line, the later one here wins.
fn axis(canvas: &mut Canvas, scale: &Scale, row: &Row, inner: Rect) {
    let plot = scale.plot;
    let digits = usize::from(plot.x - inner.x - 2);
    let bounds = row.autoscaler.bounds();
    for y in plot.top()..plot.bottom() {
        canvas.buffer[(plot.x - 1, y)].set_char('│').set_fg(canvas.theme.faint);
    }
    let middle = (plot.height >= 9).then_some(scale.low.midpoint(scale.high));
    let marks = [
        (middle, ""),
        (Some(scale.low), ""),
        (Some(scale.high), ""),
        (Some(bounds.min), "min"),
        (bounds.limit().0, "max"),
        (row.count(), ""),
    ];
    for (count, name) in marks.into_iter().filter_map(|(count, name)| Some((count?, name))) {
        let (index, current) = (usize::from(scale.line(count) - inner.y), Some(count) == row.count());
        let number = canvas.span(if current { Tone::Plain } else { Tone::Quiet }, format!("{count:>digits$} "));
        canvas.line(
            inner,
            index,
            Line::from(vec![if current { number.bold() } else { number }, Span::raw("┤").fg(canvas.theme.faint)]),
        );
        canvas.line(Rect { x: plot.right() + 1, width: 3, ..inner }, index, canvas.span(Tone::Quiet, name));
    }
}

/// Clock times, each starting at the column that holds that minute.
fn times(canvas: &mut Canvas, line: Rect, window: Window) {
    let seconds_apart = window.step.num_milliseconds() * 11 / 1000;
    let every = [60, 120, 300, 600, 900, 1800].into_iter().find(|every| *every >= seconds_apart).unwrap_or(3600);
    let period = |index| {
        canvas.local(window.start_of(index) - TimeDelta::milliseconds(1)).naive_local().and_utc().timestamp() / every
    };
    let ticks = (0..window.steps).filter(|index| period(*index) != period(index + 1) && index + 10 <= window.steps);
    for (index, period) in ticks.map(|index| (index, period(index + 1))).collect::<Vec<_>>() {
        let minute = chrono::DateTime::from_timestamp(period * every, 0).unwrap_or_default().format("╵%H:%M");
        let label = canvas.span(Tone::Quiet, minute.to_string());
        canvas.buffer.set_span(line.x + index as u16, line.y, &label, 6);
    }
    canvas.line(Rect { x: line.right() - 3, width: 3, ..line }, 0, canvas.span(Tone::Quiet, "now"));
}
