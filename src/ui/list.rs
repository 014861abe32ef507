//! A page that is a plain table with one line selected.

use ratatui::{layout::Rect, text::Line};
use unicode_width::UnicodeWidthStr;

use super::{canvas::Canvas, text};
use crate::{app::messages::ClickTarget, model::Tone};

/// Draws `count` entries, of which only those in view are built. The column `flexible` gives way so
/// that the start of the last is seen. The tone colours the columns from `toned` on.
pub fn draw<const N: usize>(
    canvas: &mut Canvas,
    [panel, inner]: [Rect; 2],
    headings: [&str; N],
    [flexible, toned]: [usize; 2],
    count: usize,
    entry: impl Fn(&Canvas, usize) -> (Tone, [String; N]),
) {
    let height = usize::from(inner.height).saturating_sub(1);
    let last = count.saturating_sub(1);
    let selected = canvas.app.position().min(last);
    let first = selected.saturating_sub(height / 2).min(count.saturating_sub(height));
    (canvas.frame.page, canvas.frame.last_position) = (height, last);
    canvas.footnote(panel, format!("{} of {count}", selected + 1));

    let entries = (first..count).take(height).map(|index| (Some(index), entry(canvas, index)));
    let rows: Vec<_> = [(None, (Tone::Quiet, headings.map(String::from)))].into_iter().chain(entries).collect();
    let mut widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|(_, (_, cells))| cells[column].width()).max().unwrap_or(0));
    let others: usize = widths[..N - 1].iter().map(|width| width + 2).sum::<usize>() - widths[flexible];
    widths[flexible] = widths[flexible].min(usize::from(inner.width).saturating_sub(others + 12).max(10));

    for (line, (index, (tone, cells))) in inner.rows().zip(rows) {
        index.into_iter().for_each(|index| canvas.list_item(line, ClickTarget::Item(index), index == selected));
        let cell = |(column, (cell, width)): (usize, (&String, usize))| {
            // The name matters more than its namespace.
            let cell = cell
                .split_once('/')
                .filter(|_| column == flexible && cell.width() > width)
                .map_or(cell.as_str(), |(_, name)| name);
            let gap = if column + 1 < N { width + 2 } else { 0 };
            canvas.span(
                if column >= toned { tone } else { tone.min(Tone::Plain) },
                format!("{:gap$}", text::elide(cell, width)),
            )
        };
        canvas.line(line, 0, cells.iter().zip(widths).enumerate().map(cell).collect::<Line>());
    }
}
