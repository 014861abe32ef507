//! The strip under a plot: the leading metric against its target, which is half way up.

use ratatui::{buffer::Buffer, layout::Rect};

use super::plot::{Plot, columns};
use crate::{history::Bucket, model::Tone};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// The strip's full height, as a multiple of the metric's target.
const STRIP_TOP: f64 = 2.0;

impl Plot<'_> {
    pub(super) fn draw_load(&self, buffer: &mut Buffer, strip: Rect, buckets: &[Option<Bucket>]) {
        if strip.height == 0 {
            return;
        }
        let Some(latest) = buckets.iter().flatten().rev().find_map(|bucket| bucket.busiest.load.as_ref()) else {
            return;
        };
        for (x, bucket) in columns(strip, buckets) {
            let Some(pressure) = bucket.pressure() else { continue };
            let eighths = ((pressure / STRIP_TOP * f64::from(strip.height) * 8.0).round() as usize).max(1);
            let colour = if pressure > 1.1 { self.theme.warning } else { self.theme.trend };
            for (level, y) in (strip.y..strip.bottom()).rev().enumerate().take(eighths.div_ceil(8)) {
                buffer[(x, y)].set_char(BARS[(eighths - level * 8).min(8) - 1]).set_fg(colour);
            }
        }
        let metric = &latest.metric;
        let quiet = self.theme.tone(Tone::Quiet);
        let middle = strip.y + strip.height / 2;
        buffer.set_stringn(strip.right() + 1, middle, metric.name.as_str(), 3, quiet);
        if strip.height > 1 {
            for x in strip.left()..strip.right() {
                let cell = &mut buffer[(x, middle - 1)];
                if cell.symbol() == " " {
                    cell.set_char('_').set_fg(self.theme.faint);
                }
            }
            let target = format!("{} target {} ", metric.label(), metric.show(metric.target));
            buffer.set_stringn(strip.x, middle - 1, target, strip.width.into(), quiet);
        }
    }
}
