//! What just scaled, across the fleet.

use ratatui::layout::Rect;

use super::{canvas::Canvas, list};
use crate::model::Tone;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let inner = canvas.panel(area, canvas.heading("Timeline", &app.listing.scope().to_string()));
    let moves = app.moves();
    if moves.is_empty() {
        let answered = app.sites.iter().any(|site| site.moves.is_some());
        return canvas.line(
            inner,
            0,
            if answered { "Nothing has been seen to scale, or to have its bounds changed." } else { "Loading…" },
        );
    }
    list::draw(canvas, [area, inner], ["TIME", "AUTOSCALER", "CHANGE", "WHY"], [1, 2], moves.len(), |canvas, index| {
        let (site, change) = moves[index];
        let time = canvas.local(change.time).format(
            if canvas.local(change.time).date_naive() == canvas.local(canvas.now).date_naive() {
                "%H:%M:%S"
            } else {
                "%b %d %H:%M"
            },
        );
        let context =
            if app.sites.len() > 1 { format!("{} ", app.sites[site].identity.context) } else { String::new() };
        let (tone, glyph) = match change.rising {
            _ if change.inferred => (Tone::Quiet, '~'),
            Some(true) => (Tone::Active, '↑'),
            Some(false) => (Tone::Plain, '↓'),
            None => (Tone::Warning, '◆'),
        };
        (
            tone,
            [
                time.to_string(),
                context + &change.key.path(),
                format!("{glyph} {}", change.what),
                change.reason.to_string(),
            ],
        )
    });
}
