//! The picker of namespaces or contexts, over the table.

use ratatui::{
    layout::{Constraint, Margin, Rect},
    style::Style,
    text::Line,
    widgets::{Clear, Widget},
};

use super::{canvas::Canvas, header, text};
use crate::{
    app::{messages::ClickTarget, picker::Picker},
    model::Tone,
};

pub fn draw(canvas: &mut Canvas, over: Rect, picker: &Picker) {
    let choices = picker.choices();
    // The top stays put while typing shortens the list.
    let most = over.centered(Constraint::Max(if picker.of_contexts { 76 } else { 52 }), Constraint::Max(18));
    let area = Rect { height: most.height.min(choices.len().clamp(1, 99) as u16 + 3), ..most };
    let margin = area.outer(Margin::new(1, 0)).intersection(over);
    Clear.render(margin, canvas.buffer);
    canvas.buffer.set_style(margin, Style::new().fg(canvas.theme.text).bg(canvas.theme.background));
    let inner = canvas.panel_in(
        Style::new().fg(canvas.theme.accent),
        area,
        canvas.title(if picker.of_contexts { "Context" } else { "Namespace" }),
    );
    let prompt = picker.input.value().is_empty().then(|| canvas.span(Tone::Quiet, "type to narrow"));
    canvas.line(
        inner,
        0,
        Line::from_iter([canvas.title("› ")].into_iter().chain(canvas.input(&picker.input)).chain(prompt)),
    );

    let height = usize::from(inner.height).saturating_sub(1);
    canvas.frame.page = height;
    if choices.is_empty() {
        canvas.line(
            inner,
            1,
            canvas.span(
                Tone::Quiet,
                if picker.of_contexts {
                    "No context is called that."
                } else {
                    "No namespace like that has autoscalers."
                },
            ),
        );
    }
    if choices.len() > height {
        canvas.footnote(area, format!("{} of {}", picker.cursor + 1, choices.len()));
    }
    let first = picker.cursor.saturating_sub(height / 2).min(choices.len().saturating_sub(height));
    for (line, (index, choice)) in inner.rows().skip(1).zip(choices.iter().enumerate().skip(first)) {
        canvas.list_item(line, ClickTarget::Item(index), index == picker.cursor);
        let app = canvas.app;
        let cluster = app
            .clusters
            .iter()
            .find(|cluster| picker.of_contexts && choice.name.as_ref() == Some(&cluster.identity.context));
        let health = cluster.map(|cluster| header::health(canvas, cluster).1.spans.split_off(1)).unwrap_or_default();
        let count = choice.count.map(|count| count.to_string()).unwrap_or_default();
        let room = usize::from(line.width)
            .saturating_sub(count.len() + 2 + health.iter().map(|span| span.width()).sum::<usize>());
        let spans: Vec<_> = [format!("{:room$}", text::elide(&choice.label, room)).into()]
            .into_iter()
            .chain(health)
            .chain([canvas.span(Tone::Quiet, format!(" {count}"))])
            .collect();
        canvas.line(line, 0, Line::from(spans));
    }
}
