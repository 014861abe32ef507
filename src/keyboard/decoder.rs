//! Turns a terminal's bytes into input, however they are cut into reads.

use std::collections::VecDeque;

use crossterm::event::{Event, KeyCode};

use super::Input;

const ESCAPE: u8 = 0x1b;
const RECEIPT: &[u8] = b"\x1b[0n";

#[derive(Default)]
pub struct Decoder {
    /// The bytes of a sequence that has not ended yet.
    sequence: Vec<u8>,
    decoded: VecDeque<Input>,
}

impl Decoder {
    /// Afterwards there is always some input to take, if only a fragment.
    pub fn feed(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.feed_byte(*byte);
        }
        if self.decoded.is_empty() || !self.sequence.is_empty() {
            self.decoded.push_back(Input::Fragment);
        }
    }

    pub fn next(&mut self) -> Option<Input> {
        self.decoded.pop_front()
    }

    pub fn ends_in_escape(&self) -> bool {
        self.sequence == [ESCAPE]
    }

    pub fn take_escape_as_key(&mut self) {
        self.finish(Input::Event(Event::Key(KeyCode::Esc.into())));
    }

    fn feed_byte(&mut self, byte: u8) {
        if byte == ESCAPE && self.ends_in_escape() {
            self.take_escape_as_key();
        }
        self.sequence.push(byte);
        if self.ends_in_escape() {
            return;
        }
        if self.sequence == RECEIPT {
            return self.finish(Input::Receipt);
        }
        match terminput::Event::parse_from(&self.sequence) {
            Ok(None) => {}
            Ok(Some(event)) => {
                self.finish(terminput_crossterm::to_crossterm(event).map_or(Input::Fragment, Input::Event));
            }
            Err(_) => self.finish(Input::Fragment),
        }
    }

    fn finish(&mut self, input: Input) {
        self.sequence.clear();
        self.decoded.push_back(input);
    }
}

#[cfg(test)]
mod tests {
    use crossterm::event::{KeyModifiers, MouseEvent, MouseEventKind};

    use super::*;

    #[test]
    fn input_is_the_same_wherever_a_read_ends() {
        let bytes = "é\x1b\x1b[B\x1b[Z\x1b[<35;3;2M\x1b[200~y\x1b[201~\x1b[0n\r".as_bytes();
        let key = |code: KeyCode| Input::Event(Event::Key(code.into()));
        let motion = MouseEvent { kind: MouseEventKind::Moved, column: 2, row: 1, modifiers: KeyModifiers::NONE };
        let expected = [
            key(KeyCode::Char('é')),
            key(KeyCode::Esc),
            key(KeyCode::Down),
            Input::Event(Event::Key(crossterm::event::KeyEvent::new(KeyCode::BackTab, KeyModifiers::SHIFT))),
            Input::Event(Event::Mouse(motion)),
            Input::Event(Event::Paste("y".to_owned())),
            Input::Receipt,
            key(KeyCode::Enter),
        ];
        for length in 1..=bytes.len() {
            let mut decoder = Decoder::default();
            for read in bytes.chunks(length) {
                decoder.feed(read);
            }
            decoder.decoded.retain(|input| *input != Input::Fragment);
            assert_eq!(decoder.decoded, expected, "in reads of {length}");
        }
    }
}
