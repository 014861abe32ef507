//! Learns whether the terminal is light or dark, without waiting for it to say.
//!
//! The question goes out with the first frame. crossterm knows nothing of the answer,
//! `ESC ] 11;rgb:ffff/ffff/ffff ESC \`, and reports it as keys; they are picked out here.

use crossterm::event::{Event, KeyCode, KeyModifiers};

pub const QUESTION: &str = "\x1b]11;?\x1b\\";
const OPENING: &str = "11;rgb";

#[derive(Default)]
pub struct Background {
    pub is_light: bool,
    answer: Option<String>,
}

impl Background {
    /// Some terminals say in the environment, which spares a light one a dark first frame.
    pub fn guessed() -> Self {
        let is_light =
            std::env::var("COLORFGBG").is_ok_and(|colours| matches!(colours.rsplit(';').next(), Some("7" | "15")));
        Self { is_light, answer: None }
    }

    /// Returns whether the event was part of the answer.
    pub fn intercept(&mut self, event: &Event) -> bool {
        let Event::Key(key) = event else { return false };
        match (key.code, key.modifiers - KeyModifiers::SHIFT, self.answer.take()) {
            (KeyCode::Char(']'), KeyModifiers::ALT, _) => self.answer = Some(String::new()),
            (KeyCode::Char('\\'), KeyModifiers::ALT, Some(answer))
            | (KeyCode::Char('g'), KeyModifiers::CONTROL, Some(answer)) => {
                self.is_light = brightness(&answer).map_or(self.is_light, |brightness| brightness > 0.5);
            }
            (KeyCode::Char(next), KeyModifiers::NONE, Some(mut answer)) => {
                answer.push(next);
                let fits = OPENING.starts_with(&answer)
                    || answer.starts_with(OPENING)
                        && answer.len() < 40
                        && (next.is_ascii_hexdigit() || ":/".contains(next));
                self.answer = fits.then_some(answer);
                return fits;
            }
            _ => return false,
        }
        true
    }
}

fn brightness(answer: &str) -> Option<f64> {
    let channel =
        |digits: &str| Some(f64::from(u16::from_str_radix(digits, 16).ok()?) / (16f64.powi(digits.len() as i32) - 1.0));
    answer
        .split_once(':')?
        .1
        .split('/')
        .zip([0.3, 0.59, 0.11])
        .map(|(digits, weight)| Some(channel(digits)? * weight))
        .sum()
}
