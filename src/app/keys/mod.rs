//! What keys mean: the table of bindings, with the user's changes to it.

mod table;

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;
use serde::Deserialize;

pub use table::BINDINGS;

use super::listing::SortBy;

const NAMED_KEYS: [&str; 12] =
    ["space", "enter", "esc", "tab", "up", "down", "left", "right", "pgup", "pgdn", "home", "end"];

/// What is in front of the user, which decides what a key means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Table,
    /// The table at a moment in the past.
    Past,
    Kiosk,
    Chart,
    Timeline,
    Details,
    /// YAML, help, or the results of an edit: text to scroll.
    Page,
    Edits,
    Filter,
    Picker,
    Typing,
    Review,
    /// An edit is with the server.
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Back,
    BackOrQuit,
    Quit,
    Accept,
    Help,
    Details,
    Yaml,
    Filter,
    Namespaces,
    AllNamespaces,
    Sort(SortBy),
    Freeze,
    Mark,
    Edit,
    NextField,
    Apply,
    CopyCommand,
    Undo,
    Edits,
    Versions,
    Contexts,
    Suspend,
    FullChart,
    Zoom(isize),
    Timeline,
    /// By this many minutes.
    StepInTime(i64),
    Jump,
    TurnPage(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Lines(isize),
    Pages(isize),
    First,
    Last,
}

pub struct Binding {
    /// What the config file calls it. One with no name cannot be changed.
    pub name: &'static str,
    keys: &'static [&'static str],
    pub action: Action,
    modes: &'static [Mode],
    pub help: &'static str,
    /// Its word in the hint line, and where it earns a place there.
    pub hint: &'static str,
    pub hinted: &'static [Mode],
}

impl Binding {
    /// Read-only mode removes every key that leads to a write, or is only met on the way to one.
    pub fn is_offered(&self, read_only: bool) -> bool {
        let edits = matches!(self.action, Action::Edit | Action::Undo | Action::Mark);
        let mid_edit = |mode: &Mode| matches!(mode, Mode::Typing | Mode::Review | Mode::Waiting);
        !(read_only && (edits || self.modes.iter().all(mid_edit)))
    }
}

fn all() -> impl Iterator<Item = &'static Binding> + Clone {
    BINDINGS.iter().flat_map(|(_, bindings)| *bindings)
}

pub fn in_mode(mode: Mode) -> impl Iterator<Item = &'static Binding> {
    all().filter(move |binding| binding.modes.contains(&mode))
}

/// The keys that the user has put in place of the usual ones, by the binding's name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<ActionName, Keys>")]
pub struct Keymap(BTreeMap<String, Vec<String>>);

/// Names and keys are checked as they are read, so that an error has their own line.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct ActionName(String);

#[derive(Deserialize)]
#[serde(try_from = "WrittenKeys")]
pub struct Keys(Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a key such as \"ctrl-e\", or a list of them")]
pub enum WrittenKeys {
    One(String),
    Several(Vec<String>),
}

impl TryFrom<String> for ActionName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let names = all().map(|binding| binding.name).filter(|name| !name.is_empty());
        let name = name.to_lowercase().replace('_', "-");
        if names.clone().contains(name.as_str()) {
            Ok(Self(name))
        } else {
            Err(format!("unknown action `{name}`, expected one of {}", names.format(", ")))
        }
    }
}

impl TryFrom<WrittenKeys> for Keys {
    type Error = String;

    fn try_from(written: WrittenKeys) -> Result<Self, String> {
        let keys = match written {
            WrittenKeys::One(key) => vec![key],
            WrittenKeys::Several(keys) => keys,
        };
        keys.iter().map(|key| spelling(key)).try_collect().map(Self)
    }
}

impl TryFrom<BTreeMap<ActionName, Keys>> for Keymap {
    type Error = String;

    fn try_from(written: BTreeMap<ActionName, Keys>) -> Result<Self, String> {
        let keymap = Self(written.into_iter().map(|(name, keys)| (name.0, keys.0)).collect());
        keymap.clash().map_or(Ok(keymap), Err)
    }
}

fn spelling(key: &str) -> Result<String, String> {
    let lower = key.to_lowercase().replace("ctrl+", "ctrl-");
    let is_function = lower.strip_prefix('f').is_some_and(|number| number.parse::<u8>().is_ok());
    match key.chars().exactly_one() {
        Ok(character) if !character.is_whitespace() && crate::model::Text::allows(character) => Ok(key.to_owned()),
        _ if NAMED_KEYS.contains(&lower.as_str())
            || is_function
            || lower.strip_prefix("ctrl-").is_some_and(|letter| letter.len() == 1) =>
        {
            Ok(lower)
        }
        _ => Err(format!(
            "unknown key `{key}`, expected a character, ctrl-X, f1 to f12, or one of {}",
            NAMED_KEYS.join(", ")
        )),
    }
}

impl Keymap {
    pub fn keys<'a>(&'a self, binding: &Binding) -> Vec<&'a str> {
        self.0.get(binding.name).map_or_else(|| binding.keys.to_vec(), |keys| keys.iter().map(String::as_str).collect())
    }

    pub fn lookup(&self, mode: Mode, key: KeyEvent) -> Option<&'static Binding> {
        let name = name(key)?;
        in_mode(mode).find(|binding| self.keys(binding).contains(&name.as_str()))
    }

    /// The lines under one heading of the help page: keys, and what they do.
    pub fn help(&self, bindings: &[Binding], read_only: bool) -> Vec<(String, &'static str)> {
        let alike = bindings.iter().filter(|binding| binding.is_offered(read_only)).chunk_by(|binding| binding.help);
        alike
            .into_iter()
            .map(|(help, bindings)| (bindings.flat_map(|binding| self.keys(binding)).join(" "), help))
            .collect()
    }

    fn clash(&self) -> Option<String> {
        all().tuple_combinations().find_map(|(a, b)| {
            let key = self
                .keys(a)
                .into_iter()
                .find(|key| self.keys(b).contains(key))
                .filter(|_| a.modes.iter().any(|mode| b.modes.contains(mode)))?;
            Some(format!("`{key}` would mean both {} and {}", a.name, if b.name.is_empty() { b.help } else { b.name }))
        })
    }
}

fn name(key: KeyEvent) -> Option<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings_in_one_mode() {
        assert_eq!(Keymap::default().clash(), None);
    }

    #[test]
    fn a_new_key_replaces_the_old_and_may_not_take_another() {
        let keymap: Keymap = toml::from_str("edit = 'Ctrl+E'").unwrap();
        let action = |key| keymap.lookup(Mode::Table, key).map(|binding| binding.action);
        assert_eq!(action(KeyEvent::new(KeyCode::Char('e'), KeyModifiers::CONTROL)), Some(Action::Edit));
        assert_eq!(action(KeyCode::Char('e').into()), None);
        for (text, cause) in [
            ("edit = 'n'", "both edit and namespace"),
            ("help = 'ctrl-c'", "and quit"),
            ("edit = 'hyper'", "unknown key"),
            ("edt = 'e'", "one of edit,"),
        ] {
            assert!(toml::from_str::<Keymap>(text).unwrap_err().message().contains(cause), "{text}");
        }
    }

    #[test]
    fn the_docs_list_every_key() {
        let docs = include_str!("../../../docs/usage.md");
        for binding in all() {
            let name = if binding.name.is_empty() { String::new() } else { format!("`{}` ", binding.name) };
            let line = format!("| `{}` | {} | {name}|", binding.keys.join("` `"), binding.help.replace('|', r"\|"));
            assert!(docs.contains(&line), "docs/usage.md lacks {line}");
        }
    }
}
