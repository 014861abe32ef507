//! The journal: the user's edits to this cluster, and which are still in force.

use ratatui::layout::Rect;

use super::{
    canvas::Canvas,
    list::{List, ListEntry},
    text,
};
use crate::{
    app::{ClusterState, views::Scroll},
    model::Tone,
};

pub fn draw(canvas: &mut Canvas, area: Rect, cluster: &ClusterState, scroll: &Scroll) {
    let inner = canvas.panel(area, canvas.heading("Your edits", &cluster.identity.context));
    let entries = match &cluster.journal_entries {
        Ok(journal_entries) => journal_entries.entries(),
        Err(cause) => return canvas.lines(inner, text::wrap(cause, canvas.theme.tone(Tone::Warning), inner.width)),
    };
    if entries.is_empty() {
        return canvas.line(inner, 0, "You have made no edits to this cluster.");
    }
    let headings = ["ID", "TIME", "AUTOSCALER", "CHANGE", "NOW"];
    let list = List { headings, name_column: 2, first_toned_column: 4, count: entries.len(), scroll };
    list.draw(canvas, area, inner, |canvas, index| {
        let entry = &entries[index];
        let status = cluster.edit_status(entry);
        let time = canvas.local(entry.time).format("%b %d %H:%M").to_string();
        let cells = [entry.id.to_string(), time, entry.key.path(), entry.change().to_string(), status.to_string()];
        ListEntry { tone: status.tone(), cells }
    });
}
