//! The names of keys, as the table and the config file spell them.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;

use crate::model::Text;

const NAMED_KEYS: [&str; 12] =
    ["space", "enter", "esc", "tab", "up", "down", "left", "right", "pgup", "pgdn", "home", "end"];

/// The table's spelling of a key that the config file names.
pub fn spelling(key: &str) -> Result<String, String> {
    let is_printable = |character: char| !character.is_whitespace() && Text::allows(character);
    if key.chars().exactly_one().is_ok_and(is_printable) {
        return Ok(key.to_owned());
    }
    let lower = key.to_lowercase().replace("ctrl+", "ctrl-");
    let is_function = lower.strip_prefix('f').is_some_and(|number| number.parse::<u8>().is_ok());
    let is_control = lower.strip_prefix("ctrl-").is_some_and(|letter| letter.len() == 1);
    if NAMED_KEYS.contains(&lower.as_str()) || is_function || is_control {
        return Ok(lower);
    }
    Err(format!("unknown key `{key}`, expected a character, ctrl-X, f1 to f12, or one of {}", NAMED_KEYS.join(", ")))
}

pub fn name(key: KeyEvent) -> Option<String> {
    let plain = match key.code {
        _ if key.modifiers.contains(KeyModifiers::ALT) => return None,
        KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            return Some(format!("ctrl-{letter}"));
        }
        KeyCode::Char(' ') => "space",
        KeyCode::Char(letter) => return Some(letter.to_string()),
        KeyCode::Enter => "enter",
        KeyCode::Esc => "esc",
        KeyCode::Tab | KeyCode::BackTab => "tab",
        KeyCode::Up => "up",
        KeyCode::Down => "down",
        KeyCode::Left => "left",
        KeyCode::Right => "right",
        KeyCode::F(number) => return Some(format!("f{number}")),
        KeyCode::PageUp => "pgup",
        KeyCode::PageDown => "pgdn",
        KeyCode::Home => "home",
        KeyCode::End => "end",
        _ => return None,
    };
    Some(plain.to_owned())
}
