//! Builds a page of text that scrolls, a paragraph at a time.

use ratatui::{layout::Rect, text::Line};

use super::{canvas::Canvas, text};
use crate::{
    app::views::Scroll,
    model::{Note, Tone},
};

const LABEL: usize = 14;

pub struct Page<'c, 'a> {
    pub canvas: &'c mut Canvas<'a>,
    pub width: u16,
    pub lines: Vec<Line<'static>>,
}

impl<'c, 'a> Page<'c, 'a> {
    pub fn new(canvas: &'c mut Canvas<'a>, width: u16) -> Self {
        Self { canvas, width, lines: Vec::new() }
    }

    pub fn section(&mut self, name: &str) {
        self.lines.extend([Line::default(), self.canvas.title(name).into()]);
    }

    pub fn entry(&mut self, label: &str, tone: Tone, value: &str) {
        let label = self.canvas.span(Tone::Quiet, format!("  {:LABEL$}  ", text::elide(label, LABEL)));
        self.lines.extend(text::hang(label, value, self.canvas.theme.tone(tone), self.width));
    }

    pub fn remark(&mut self, tone: Tone, remark: &str) {
        self.lines.extend(text::hang("  ".into(), remark, self.canvas.theme.tone(tone), self.width));
    }

    pub fn note(&mut self, note: &Note) {
        self.lines.extend(self.canvas.note(note, self.width));
    }

    pub fn show(self, panel: Rect, inner: Rect, scroll: &Scroll) {
        self.canvas.scroll(panel, inner, scroll, self.lines);
    }
}
