//! Learns whether the terminal is light or dark, without waiting for it to say.
//!
//! The question goes out with the first frame. The key decoder knows nothing of the answer,
//! `ESC ] 11;rgb:ffff/ffff/ffff ESC \`, and reports it as keys; they are picked out here.
//!
//! terminal-colorsaurus would ask the same question, but it reads the terminal itself until the answer comes, and
//! throws away any key that is typed meanwhile. So only its parser, xterm-color, is used.

use std::env;

use crossterm::event::{Event, KeyCode, KeyModifiers};

pub const QUESTION: &str = "\x1b]11;?\x1b\\";
const ANSWER_START: &str = "11;rgb";
const LONGEST_ANSWER: usize = 39;

#[derive(Default)]
pub struct Background {
    pub is_light: bool,
    /// What has come of an answer since its `ESC ]`.
    partial_answer: Option<String>,
}

impl Background {
    /// Some terminals say in the environment, which spares a light one a dark first frame.
    pub fn guessed() -> Self {
        let colours = env::var("COLORFGBG").unwrap_or_default();
        let is_light = matches!(colours.rsplit(';').next(), Some("7" | "15"));
        Self { is_light, partial_answer: None }
    }

    /// Returns whether the event was part of the answer.
    pub fn intercept(&mut self, event: &Event) -> bool {
        let Event::Key(key) = event else { return false };
        let so_far = self.partial_answer.take();
        match (key.code, key.modifiers - KeyModifiers::SHIFT, so_far) {
            (KeyCode::Char(']'), KeyModifiers::ALT, _) => self.partial_answer = Some(String::new()),
            // An answer ends with `ESC \` or with BEL, which is ctrl-g.
            (KeyCode::Char('\\'), KeyModifiers::ALT, Some(answer))
            | (KeyCode::Char('g'), KeyModifiers::CONTROL, Some(answer)) => self.read_answer(&answer),
            (KeyCode::Char(next), KeyModifiers::NONE, Some(mut answer)) if can_continue(&answer, next) => {
                answer.push(next);
                self.partial_answer = Some(answer);
            }
            _ => return false,
        }
        true
    }

    fn read_answer(&mut self, answer: &str) {
        if let Some((_, colour)) = answer.split_once(';')
            && let Ok(colour) = xterm_color::Color::parse(colour.as_bytes())
        {
            self.is_light = colour.perceived_lightness() > 0.5;
        }
    }
}

fn can_continue(answer: &str, next: char) -> bool {
    match ANSWER_START.strip_prefix(answer) {
        Some(rest) if !rest.is_empty() => rest.starts_with(next),
        _ => answer.len() < LONGEST_ANSWER && (next.is_ascii_hexdigit() || next == ':' || next == '/'),
    }
}
