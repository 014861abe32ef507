//! The journal: the user's edits to this cluster, and which are still in force.

use ratatui::{layout::Rect, text::Line};
use unicode_width::UnicodeWidthStr;

use super::{canvas::Canvas, text};
use crate::{app::Target, model::Tone};

const HEADINGS: [&str; 5] = ["ID", "TIME", "AUTOSCALER", "CHANGE", "NOW"];

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let inner = canvas.panel(
        area,
        Line::from(vec![canvas.title("Your edits"), canvas.span(Tone::Plain, format!(" · {}", app.identity.context))]),
    );
    let entries = match &app.ledger {
        Ok(ledger) if ledger.entries().is_empty() => {
            return canvas.line(inner, 0, "You have made no edits to this cluster.");
        }
        Ok(ledger) => ledger.entries(),
        Err(cause) => return canvas.lines(inner, text::wrap(cause, canvas.theme.tone(Tone::Warning), inner.width)),
    };
    let height = usize::from(inner.height).saturating_sub(1);
    let selected = app.views.last().map_or(0, |view| view.position).min(entries.len() - 1);
    let first = selected.saturating_sub(height / 2).min(entries.len().saturating_sub(height));
    (canvas.drawn.page, canvas.drawn.last_position) = (height, entries.len() - 1);
    canvas.footnote(area, format!("{} of {}", selected + 1, entries.len()));

    let row = |entry: &crate::edit::Entry| {
        let standing = app.standing(entry);
        let time = canvas.local(entry.time).format("%b %d %H:%M").to_string();
        (
            standing.tone(),
            [
                entry.id.to_string(),
                time,
                format!("{}/{}", entry.key.namespace(), entry.key.label()),
                entry.change().to_string(),
                standing.to_string(),
            ],
        )
    };
    let rows: Vec<_> = [(Tone::Quiet, HEADINGS.map(String::from))]
        .into_iter()
        .chain(entries[first..].iter().take(height).map(row))
        .collect();
    let mut widths = [0, 1, 2, 3].map(|column| rows.iter().map(|(_, cells)| cells[column].width()).max().unwrap_or(0));
    // The name gives way, so that the change and its first word of standing are whole.
    widths[2] =
        widths[2].min(usize::from(inner.width).saturating_sub(widths[0] + widths[1] + widths[3] + 8 + 12).max(10));

    for (index, (line, (tone, [cells @ .., standing]))) in inner.rows().zip(rows).enumerate() {
        if let Some(entry) = (first + index).checked_sub(1).filter(|_| index > 0) {
            canvas.list_item(line, Target::Item(entry), entry == selected);
        }
        let text: String =
            cells.iter().zip(widths).map(|(cell, width)| format!("{:width$}  ", text::elide(cell, width))).collect();
        canvas.line(line, 0, Line::from(vec![canvas.span(tone.min(Tone::Plain), text), canvas.span(tone, standing)]));
    }
}
