//! What just scaled, across the fleet.

use ratatui::layout::Rect;

use super::{canvas::Canvas, list};
use crate::{
    model::{Limit, Tone},
    store::{TimelineChange, TimelineEntry},
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let inner = canvas.panel(area, canvas.heading("Timeline", &app.listing.scope().to_string()));
    let moves = app.moves();
    if moves.is_empty() {
        let answered = app.clusters.iter().any(|cluster| cluster.moves.is_some());
        return canvas.line(
            inner,
            0,
            if answered { "Nothing has been seen to scale, or to have its bounds changed." } else { "Loading…" },
        );
    }
    list::draw(canvas, [area, inner], ["TIME", "AUTOSCALER", "CHANGE", "WHY"], [1, 2], moves.len(), |canvas, index| {
        let (cluster, change) = moves[index];
        let time = canvas.local(change.time).format(
            if canvas.local(change.time).date_naive() == canvas.local(canvas.now).date_naive() {
                "%H:%M:%S"
            } else {
                "%b %d %H:%M"
            },
        );
        let context =
            if app.clusters.len() > 1 { format!("{} ", app.clusters[cluster].identity.context) } else { String::new() };
        let (tone, glyph) = match change.change {
            _ if change.inferred => (Tone::Quiet, '~'),
            TimelineChange::Replicas { from, to } if to > from => (Tone::Active, '↑'),
            TimelineChange::Replicas { .. } | TimelineChange::RescaleEvent { .. } => (Tone::Plain, '↓'),
            TimelineChange::Bounds { .. } => (Tone::Warning, '◆'),
        };
        (
            tone,
            [
                time.to_string(),
                context + &change.key.path(),
                format!("{glyph} {}", describe(change.change)),
                reason(change),
            ],
        )
    });
}

fn describe(change: TimelineChange) -> String {
    match change {
        TimelineChange::Replicas { from, to } => format!("{from} → {to}"),
        TimelineChange::RescaleEvent { to } => format!("? → {to}"),
        TimelineChange::Bounds { old_min, new_min, old_max, new_max } => {
            let mut parts = Vec::new();
            if old_min != new_min {
                parts.push(format!("min {old_min} → {new_min}"));
            }
            if old_max != new_max {
                parts.push(format!("max {} → {}", Limit(old_max), Limit(new_max)));
            }
            parts.join(", ")
        }
    }
}

fn reason(entry: &TimelineEntry) -> String {
    match (&entry.reason, entry.change) {
        (Some(reason), TimelineChange::RescaleEvent { .. }) => format!("{reason} (from an event)"),
        (Some(reason), _) => reason.to_string(),
        (None, _) if entry.inferred => "while nobody was watching".to_owned(),
        (None, _) => String::new(),
    }
}
