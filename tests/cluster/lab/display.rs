//! A terminal emulator that shows only whole frames.

use std::num::NonZeroU16;

use memchr::memmem::rfind;

use super::Screen;

/// Synchronised output, which the emulator does not implement itself.
const BEGIN_FRAME: &[u8] = b"\x1b[?2026h";
const END_FRAME: &[u8] = b"\x1b[?2026l";

pub struct Display {
    emulator: vt100::Parser,
    /// Everything received.
    pub bytes: Vec<u8>,
    /// How many of the bytes the emulator has had.
    shown: usize,
}

impl Display {
    pub fn new(columns: u16, rows: u16) -> Self {
        Self { emulator: vt100::Parser::new(cells(rows), cells(columns), 0), bytes: Vec::new(), shown: 0 }
    }

    pub fn receive(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let pending = &self.bytes[self.shown..];
        let ready = match rfind(pending, BEGIN_FRAME) {
            Some(begin) if rfind(&pending[begin..], END_FRAME).is_none() => begin,
            _ => pending.len(),
        };
        self.emulator.process(&pending[..ready]);
        self.shown += ready;
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.emulator.screen_mut().set_size(cells(rows), cells(columns));
    }

    pub fn screen(&self) -> Screen {
        Screen { lines: self.emulator.screen().rows(0, u16::MAX).collect() }
    }

    /// Each cell's background and then its foreground, from the top left.
    pub fn colours(&self) -> Vec<vt100::Color> {
        let screen = self.emulator.screen();
        let rows = (0..).take_while(|row| screen.cell(*row, 0).is_some());
        let cells = rows.flat_map(|row| (0..).map_while(move |column| screen.cell(row, column)));
        cells.flat_map(|cell| [cell.bgcolor(), cell.fgcolor()]).collect()
    }

    /// The modes that are on, of those that a program must turn off before it ends.
    pub fn modes(&self) -> Vec<&'static str> {
        let screen = self.emulator.screen();
        let modes = [
            ("alternate screen", screen.alternate_screen()),
            ("hidden cursor", screen.hide_cursor()),
            ("mouse reports", screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None),
            ("bracketed paste", screen.bracketed_paste()),
            ("unfinished frame", self.shown < self.bytes.len()),
        ];
        modes.into_iter().filter_map(|(name, on)| on.then_some(name)).collect()
    }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).expect("a terminal of at least one cell")
}
