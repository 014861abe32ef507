//! One autoscaler's replicas over time, as steps between its min and max lines.

use chrono::{DateTime, FixedOffset, TimeDelta};
use itertools::Itertools;
use ratatui::{buffer::Buffer, layout::Rect, style::Style};

use crate::{
    history::{Bucket, Origin, Series, Window},
    model::{Bounds, Time, Tone},
    ui::{Theme, table::cells::place},
};

/// Box-drawing characters, indexed by the bits left, right, up and down.
const HEAVY: [char; 16] = [' ', '╸', '╺', '━', '╹', '┛', '┗', '┻', '╻', '┓', '┏', '┳', '┃', '┫', '┣', '╋'];
/// For what was only inferred from events.
const LIGHT: [char; 16] = [' ', '╴', '╶', '┄', '╵', '┘', '└', '┴', '╷', '┐', '┌', '┬', '│', '┤', '├', '┼'];
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// Seconds between the labels of the time axis.
const TICKS: [i64; 12] = [60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 43_200, 86_400, 172_800];
/// The load strip's full height, as a multiple of the metric's target.
const STRIP_TOP: f64 = 2.0;

pub struct Plot<'a> {
    pub series: &'a Series,
    /// The right edge, and how far back from it the plot reaches.
    pub moment: Time,
    pub length: TimeDelta,
    pub is_live: bool,
    /// The bounds at that moment, which also serve as a ruler over unobserved time.
    pub bounds: Option<Bounds>,
    pub tone: Tone,
    pub edits: &'a [Time],
    /// How many columns left of the right edge.
    pub cursor: Option<usize>,
    pub theme: &'a Theme,
    pub zone: FixedOffset,
}

/// Maps counts to the lines of the plot.
struct Scale {
    area: Rect,
    low: u32,
    high: u32,
    /// The top line is set aside for what the load wants, which may be far off the scale.
    has_wants: bool,
}

impl Scale {
    fn line(&self, count: u32) -> u16 {
        let lines = self.area.height - u16::from(self.has_wants);
        self.area.bottom() - 1 - place(count, self.low, self.high, lines.into()) as u16
    }
}

impl Plot<'_> {
    /// Returns the window that it drew, unless there was no room.
    pub fn draw(&self, buffer: &mut Buffer, area: Rect) -> Option<Window> {
        // The axis is as wide as its largest number, which hardly depends on the number of steps.
        let digits = self
            .extent(&Window::ending(self.moment, self.length, 1).buckets(self.series))
            .1
            .max(self.peak())
            .to_string()
            .len() as u16;
        let strip = if self.cursor.is_some() && area.height >= 14 { 4 } else { u16::from(area.height >= 10) };
        let plot = Rect {
            x: area.x + digits + 2,
            width: area.width.saturating_sub(digits + 6),
            height: area.height.saturating_sub(1 + strip),
            ..area
        };
        if plot.width < 12 || plot.height < 3 {
            return None;
        }
        let window = Window::ending(self.moment, self.length, plot.width.into());
        let buckets = window.buckets(self.series);
        let (low, high) = self.extent(&buckets);
        let scale =
            Scale { area: plot, low, high, has_wants: buckets.iter().flatten().any(|bucket| bucket.wanted.is_some()) };

        self.limits(buffer, &scale, &buckets);
        self.steps(buffer, &scale, &buckets);
        self.axis(buffer, &scale, area.x);
        self.labels(buffer, plot, &buckets);
        self.load(buffer, Rect { y: plot.bottom(), height: strip, ..plot }, &buckets);
        self.times(buffer, Rect { y: area.bottom() - 1, height: 1, ..plot }, window);
        if let Some(back) = self.cursor {
            let x = plot.right() - 1 - back.min(window.steps - 1) as u16;
            for y in plot.y..area.bottom() - 1 {
                let cell = &mut buffer[(x, y)];
                if matches!(cell.symbol(), " " | "╌") {
                    cell.set_char('│');
                }
                cell.set_fg(self.theme.accent).set_bg(self.theme.selection);
            }
        }
        Some(window)
    }

    fn peak(&self) -> u32 {
        let readings =
            self.series.stretches(self.moment - self.length, self.moment).filter_map(|(.., reading)| reading);
        readings.map(|reading| reading.replicas.max(reading.max.unwrap_or(0))).max().unwrap_or(0)
    }

    /// The lowest and highest count that must fit: the bounds, past and present, and every reading.
    fn extent(&self, buckets: &[Option<Bucket>]) -> (u32, u32) {
        let past = buckets
            .iter()
            .flatten()
            .flat_map(|bucket| [bucket.last.min, bucket.last.max, Some(bucket.low), Some(bucket.high), bucket.short]);
        let present = self.bounds.iter().flat_map(|bounds| [Some(bounds.min), bounds.limit().0]);
        let (low, high) = past.chain(present).flatten().minmax().into_option().unwrap_or_default();
        if low < high { (low, high) } else { (0, high.max(1)) }
    }

    fn limits(&self, buffer: &mut Buffer, scale: &Scale, buckets: &[Option<Bucket>]) {
        let ruler = self.bounds.map_or([None; 2], |bounds| [Some(bounds.min), bounds.limit().0]);
        for (x, bucket) in (scale.area.x..).zip(buckets) {
            let known = bucket.map(|bucket| bucket.last).filter(|reading| reading.origin != Origin::Event);
            let (limits, colour) =
                known.map_or((ruler, self.theme.faint), |reading| ([reading.min, reading.max], self.theme.quiet));
            for count in limits.into_iter().flatten() {
                buffer[(x, scale.line(count))].set_char('╌').set_fg(colour);
            }
            if let Some(ready) = bucket.and_then(|bucket| bucket.short) {
                buffer[(x, scale.line(ready))].set_char('·').set_fg(self.theme.warning);
            }
            if bucket.is_some_and(|bucket| bucket.wanted.is_some()) {
                buffer[(x, scale.area.y)].set_char('┈').set_fg(self.theme.warning);
            }
        }
    }

    fn steps(&self, buffer: &mut Buffer, scale: &Scale, buckets: &[Option<Bucket>]) {
        let mut entry = None;
        for (x, bucket) in (scale.area.x..).zip(buckets) {
            let Some(bucket) = bucket else {
                entry = None;
                continue;
            };
            let exit = scale.line(bucket.last.replicas);
            let from = entry.replace(exit).unwrap_or(exit);
            let (top, bottom) = (scale.line(bucket.high).min(from), scale.line(bucket.low).max(from));
            let inferred = bucket.last.origin == Origin::Event;
            let (joins, style) =
                if inferred { (LIGHT, self.theme.tone(Tone::Quiet)) } else { (HEAVY, self.theme.graph(self.tone)) };
            for y in top..=bottom {
                // A gap too short for a column of its own still breaks the line.
                let goes_on = y == exit && !(bucket.broken && top == bottom);
                let join = usize::from(y == from)
                    | usize::from(goes_on) << 1
                    | usize::from(y > top) << 2
                    | usize::from(y < bottom) << 3;
                buffer[(x, y)].set_char(joins[join]).set_style(style);
            }
            if !inferred {
                buffer.set_style(
                    Rect::new(x, bottom + 1, 1, scale.area.bottom() - bottom - 1),
                    Style::new().bg(self.theme.fill),
                );
            }
        }
    }

    /// Numbers on the left and names on the right. Where two share a line, the later one here wins.
    fn axis(&self, buffer: &mut Buffer, scale: &Scale, left: u16) {
        let (plot, quiet) = (scale.area, self.theme.tone(Tone::Quiet));
        let digits = usize::from(plot.x - left - 2);
        for y in plot.top()..plot.bottom() {
            buffer[(plot.x - 1, y)].set_char('│').set_fg(self.theme.faint);
        }
        let middle = (plot.height >= 9).then_some(scale.low.midpoint(scale.high));
        let (min, max) = (self.bounds.map(|bounds| bounds.min), self.bounds.and_then(|bounds| bounds.limit().0));
        let current = self.series.at(self.moment).map(|reading| reading.replicas);
        let marks =
            [(middle, ""), (Some(scale.low), ""), (Some(scale.high), ""), (min, "min"), (max, "max"), (current, "")];
        for (count, name) in marks.into_iter().filter_map(|(count, name)| Some((count?, name))) {
            let (y, style) = (
                scale.line(count),
                if Some(count) == current { self.theme.tone(Tone::Plain).bold() } else { quiet.not_bold() },
            );
            buffer.set_string(left, y, format!("{count:>digits$}"), style);
            buffer[(plot.x - 1, y)].set_char('┤');
            buffer.set_string(plot.right() + 1, y, name, quiet);
        }
    }

    fn labels(&self, buffer: &mut Buffer, plot: Rect, buckets: &[Option<Bucket>]) {
        let wanting = |bucket: &Option<Bucket>| bucket.is_some_and(|bucket| bucket.wanted.is_some());
        if let Some(last) = buckets.iter().rposition(wanting) {
            let first = buckets[..last].iter().rposition(|bucket| !wanting(bucket)).map_or(0, |before| before + 1);
            let peak = buckets[first..=last].iter().flatten().filter_map(|bucket| bucket.wanted).max();
            let label = match self.series.at(self.moment).and_then(|reading| reading.wanted()) {
                Some(wanted) => format!("wants ~{wanted} "),
                None => format!("wanted ~{} ", peak.unwrap_or_default()),
            };
            // Before its line where there is room, so that a young line is not hidden by its own label.
            buffer.set_stringn(
                plot.x + first.saturating_sub(label.len()) as u16,
                plot.y,
                &label,
                plot.width.into(),
                self.theme.tone(Tone::Warning),
            );
        }
        let mut x = plot.x;
        for run in buckets.chunk_by(|a, b| a.is_some() == b.is_some()) {
            if let (None, Some(indent)) = (run[0], run.len().checked_sub(14)) {
                buffer.set_string(
                    x + indent as u16 / 2 + 1,
                    plot.y + plot.height / 2,
                    "not observed",
                    self.theme.tone(Tone::Quiet).italic(),
                );
            }
            x += run.len() as u16;
        }
    }

    /// The leading metric against its target, which is half way up.
    fn load(&self, buffer: &mut Buffer, strip: Rect, buckets: &[Option<Bucket>]) {
        let Some(latest) =
            buckets.iter().flatten().rev().find_map(|bucket| bucket.busiest.load.as_ref()).filter(|_| strip.height > 0)
        else {
            return;
        };
        let metric = &latest.metric;
        for (x, bucket) in (strip.x..).zip(buckets) {
            let Some(pressure) = bucket.and_then(|bucket| bucket.pressure()) else { continue };
            let eighths = ((pressure / STRIP_TOP * f64::from(strip.height) * 8.0).round() as usize).max(1);
            let colour = if pressure > 1.1 { self.theme.warning } else { self.theme.trend };
            for (level, y) in (strip.y..strip.bottom()).rev().enumerate().take(eighths.div_ceil(8)) {
                buffer[(x, y)].set_char(BARS[(eighths - level * 8).min(8) - 1]).set_fg(colour);
            }
        }
        let (quiet, middle) = (self.theme.tone(Tone::Quiet), strip.y + strip.height / 2);
        buffer.set_stringn(strip.right() + 1, middle, metric.name.as_str(), 3, quiet);
        if strip.height > 1 {
            let target = format!("{} target {} ", metric.label(), metric.show(metric.target));
            for x in (strip.x..strip.right()).filter(|x| buffer[(*x, middle - 1)].symbol() == " ").collect_vec() {
                buffer[(x, middle - 1)].set_char('_').set_fg(self.theme.faint);
            }
            buffer.set_stringn(strip.x, middle - 1, target, strip.width.into(), quiet);
        }
    }

    /// Clock times, each starting at the column that holds that moment, and the user's edits.
    fn times(&self, buffer: &mut Buffer, line: Rect, window: Window) {
        let quiet = self.theme.tone(Tone::Quiet);
        let every =
            TICKS.into_iter().find(|every| *every * 1000 >= window.step.num_milliseconds() * 11).unwrap_or(7 * 86_400);
        let local = |time: Time| time.timestamp() + i64::from(self.zone.local_minus_utc());
        let period = |index| local(window.start_of(index) - TimeDelta::milliseconds(1)).div_euclid(every);
        let end = if self.is_live {
            "now".to_owned()
        } else {
            self.moment.with_timezone(&self.zone).format("%H:%M").to_string()
        };
        for index in (0..window.steps.saturating_sub(7 + end.len())).filter(|index| period(*index) != period(index + 1))
        {
            let seconds = period(index + 1) * every;
            let label = DateTime::from_timestamp(seconds, 0).unwrap_or_default().format(if seconds % 86_400 == 0 {
                "╵%a %d"
            } else {
                "╵%H:%M"
            });
            buffer.set_string(line.x + index as u16, line.y, label.to_string(), quiet);
        }
        buffer.set_string(line.right() - end.len() as u16, line.y, end, quiet);
        for index in self.edits.iter().filter(|time| **time <= self.moment).filter_map(|time| window.index_of(*time)) {
            let spot = (line.x + index as u16, line.y - 1);
            buffer[spot].set_char('▼').set_style(self.theme.tone(Tone::Active));
        }
    }
}
