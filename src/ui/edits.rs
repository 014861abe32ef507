//! The journal: the user's edits to this cluster, and which are still in force.

use ratatui::layout::Rect;

use super::{canvas::Canvas, list, text};
use crate::model::Tone;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let cluster = canvas.cluster();
    let inner = canvas.panel(area, canvas.heading("Your edits", &cluster.identity.context));
    let entries = match &cluster.journal_entries {
        Ok(journal_entries) if journal_entries.entries().is_empty() => {
            return canvas.line(inner, 0, "You have made no edits to this cluster.");
        }
        Ok(journal_entries) => journal_entries.entries(),
        Err(cause) => return canvas.lines(inner, text::wrap(cause, canvas.theme.tone(Tone::Warning), inner.width)),
    };
    list::draw(
        canvas,
        [area, inner],
        ["ID", "TIME", "AUTOSCALER", "CHANGE", "NOW"],
        [2, 4],
        entries.len(),
        |canvas, index| {
            let (entry, edit_status) = (&entries[index], cluster.edit_status(&entries[index]));
            let time = canvas.local(entry.time).format("%b %d %H:%M").to_string();
            (
                edit_status.tone(),
                [entry.id.to_string(), time, entry.key.path(), entry.change().to_string(), edit_status.to_string()],
            )
        },
    );
}
