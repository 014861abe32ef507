//! The last line: the keys that work now, the filter being typed, or a message.

use ratatui::{
    layout::{Margin, Rect},
    text::Line,
};

use super::canvas::Canvas;
use crate::{
    app::{
        ViewKind,
        editor::Stage,
        keys::{self, Action},
        messages::ClickTarget,
    },
    model::Tone,
};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let mut area = area.inner(Margin::new(1, 0));
    let lead = match (&app.flash, app.view()) {
        (Some((note, until)), _) => {
            canvas.expire(*until);
            canvas.span(note.tone, note.to_string()).into()
        }
        (_, Some(ViewKind::Filter(input))) => {
            Line::from_iter([canvas.title("/")].into_iter().chain(canvas.input(input)))
        }
        (_, Some(ViewKind::Edit(editor))) if matches!(editor.stage, Stage::Applying(_)) => return,
        _ => Line::default(),
    };
    let used = if lead.width() == 0 { 0 } else { (lead.width() + 3).min(area.width.into()) as u16 };
    canvas.line(area, 0, lead);
    (area.x, area.width) = (area.x + used, area.width - used);
    hints(canvas, area);
}

fn hints(canvas: &mut Canvas, mut area: Rect) {
    let (app, mode) = (canvas.app, canvas.app.mode());
    let offered =
        keys::in_mode(mode).filter(|binding| binding.hinted.contains(&mode) && binding.is_offered(app.is_read_only()));
    let hint = |binding: &keys::Binding| {
        Some((
            binding.action,
            Line::from(vec![
                canvas.title(*app.settings.keymap.keys(binding).first()?),
                canvas.span(Tone::Quiet, format!(" {}", binding.hint)),
            ]),
        ))
    };
    let mut hints: Vec<_> = offered.filter_map(hint).collect();
    // Help lists whatever does not fit, so it is the last to go.
    while hints.iter().map(|(_, line)| line.width() + 2).sum::<usize>() > usize::from(area.width) + 2 {
        hints.remove(hints.iter().rposition(|(action, _)| *action != Action::Help).unwrap_or(0));
    }
    for (action, line) in hints {
        let width = line.width() as u16;
        canvas.clickable(Rect { width, ..area }, ClickTarget::Action(action));
        canvas.line(area, 0, line);
        (area.x, area.width) = (area.x + width + 2, area.width.saturating_sub(width + 2));
    }
}
