//! The namespace picker, over the table.

use ratatui::{
    layout::{Constraint, Margin, Rect},
    style::Style,
    text::Line,
    widgets::{Clear, Widget},
};

use super::{canvas::Canvas, text};
use crate::{
    app::{Target, picker::Picker},
    model::{Scope, Tone},
};

pub fn draw(canvas: &mut Canvas, over: Rect, picker: &Picker) {
    let choices = picker.choices();
    // The top stays put while typing shortens the list.
    let most = over.centered(Constraint::Max(52), Constraint::Max(18));
    let area = Rect { height: most.height.min(choices.len().clamp(1, 99) as u16 + 3), ..most };
    let margin = area.outer(Margin::new(1, 0)).intersection(over);
    Clear.render(margin, canvas.buffer);
    canvas.buffer.set_style(margin, Style::new().fg(canvas.theme.text).bg(canvas.theme.background));
    let inner = canvas.panel_in(Style::new().fg(canvas.theme.accent), area, canvas.title("Namespace"));
    let prompt = picker.input.value().is_empty().then(|| canvas.span(Tone::Quiet, "type to narrow"));
    canvas.line(
        inner,
        0,
        Line::from_iter([canvas.title("› ")].into_iter().chain(canvas.input(&picker.input)).chain(prompt)),
    );

    let height = usize::from(inner.height).saturating_sub(1);
    canvas.drawn.page = height;
    if choices.is_empty() {
        canvas.line(inner, 1, canvas.span(Tone::Quiet, "No namespace like that has autoscalers."));
    }
    if choices.len() > height {
        canvas.footnote(area, format!("{} of {}", picker.cursor + 1, choices.len()));
    }
    let first = picker.cursor.saturating_sub(height / 2).min(choices.len().saturating_sub(height));
    for (line, (index, choice)) in inner.rows().skip(1).zip(choices.iter().enumerate().skip(first)) {
        canvas.list_item(line, Target::Item(index), index == picker.cursor);
        let name = match &choice.scope {
            Scope::Only(names) => names.concat(),
            all @ Scope::All => all.to_string(),
        };
        let count = choice.count.map(|count| count.to_string()).unwrap_or_default();
        let room = usize::from(line.width).saturating_sub(count.len() + 2);
        let tone = if choice.scope == *canvas.app.listing.scope() { Tone::Active } else { Tone::Plain };
        let spans =
            vec![canvas.span(tone, format!("{:room$} ", text::elide(&name, room))), canvas.span(Tone::Quiet, count)];
        canvas.line(line, 0, Line::from(spans));
    }
}
