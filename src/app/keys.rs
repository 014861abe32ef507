//! Every key, once. Dispatch, the hint line, the help page and the docs all read this table.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::listing::SortBy;

/// What is in front of the user, which decides what a key means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Table,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Lines(isize),
    Pages(isize),
    First,
    Last,
}

pub struct Binding {
    pub keys: &'static [&'static str],
    pub action: Action,
    pub contexts: &'static [Context],
    pub help: &'static str,
    /// Its word in the hint line, if it earns a place there.
    pub hint: Option<&'static str>,
}

const fn bind(
    keys: &'static [&'static str],
    action: Action,
    contexts: &'static [Context],
    help: &'static str,
    hint: &'static str,
) -> Binding {
    Binding { keys, action, contexts, help, hint: if hint.is_empty() { None } else { Some(hint) } }
}

use Context::{Details, Edits, Filter, Page, Picker, Review, Table, Typing, Waiting};
const SCROLLS: &[Context] = &[Table, Details, Page, Edits, Review];
const LISTS: &[Context] = &[Table, Details, Page, Edits, Review, Filter, Picker];

/// Under each heading of the help page. Hints appear in this order too.
#[rustfmt::skip]
pub const BINDINGS: &[(&str, &[Binding])] = &[
    ("Edit", &[
        bind(&["e"], Action::Edit, &[Table, Details], "edit min and max: a number, or +2 or -1", "edit"),
        bind(&["tab"], Action::NextField, &[Typing], "move between min and max", "min/max"),
        bind(&["enter"], Action::Accept, &[Typing], "check the edit and review it", "review"),
        bind(&["y"], Action::Apply, &[Review], "apply the reviewed edit", "apply"),
        bind(&["c"], Action::CopyCommand, &[Review], "copy its kubectl command", "copy command"),
        bind(&["esc"], Action::Back, &[Typing, Review, Waiting], "cancel it", "cancel"),
        bind(&["space"], Action::Mark, &[Table], "mark a row, to edit several together", ""),
        bind(&["u"], Action::Undo, &[Table, Details], "undo the last edit", ""),
        bind(&["u"], Action::Undo, &[Edits], "in the list of edits, undo the selected one", "undo this"),
    ]),
    ("Look", &[
        bind(&["/"], Action::Filter, &[Table], "filter as you type: words, a|b, !not", "filter"),
        bind(&["enter"], Action::Accept, &[Filter, Picker], "keep the filter, or choose the namespace", "accept"),
        bind(&["enter", "d"], Action::Details, &[Table], "details", "details"),
        bind(&["y"], Action::Yaml, &[Table], "YAML", ""),
        bind(&["y"], Action::Yaml, &[Details], "YAML", "YAML"),
        bind(&["v"], Action::Versions, &[Table], "versions, support dates and deprecated APIs", "versions"),
        bind(&["n"], Action::Namespaces, &[Table], "choose a namespace", "namespace"),
        bind(&["0"], Action::AllNamespaces, &[Table], "all namespaces", ""),
        bind(&["E"], Action::Edits, &[Table], "your edits, and which are still in force", "edits"),
    ]),
    ("Sort (again reverses)", &[
        bind(&["S"], Action::Sort(SortBy::State), &[Table], "sort by state, problems first", ""),
        bind(&["P"], Action::Sort(SortBy::Namespace), &[Table], "sort by namespace", ""),
        bind(&["N"], Action::Sort(SortBy::Name), &[Table], "sort by name", ""),
        bind(&["F"], Action::Sort(SortBy::Fullness), &[Table], "sort by how near it is to max", ""),
        bind(&["R"], Action::Sort(SortBy::Replicas), &[Table], "sort by replicas", ""),
        bind(&["M"], Action::Sort(SortBy::Metrics), &[Table], "sort by the metric furthest over its target", ""),
        bind(&["A"], Action::Sort(SortBy::Scaled), &[Table], "sort by when it last scaled", ""),
        bind(&["f"], Action::Freeze, &[Table], "freeze the order, or let it move again", ""),
    ]),
    ("Move", &[
        bind(&["j"], Action::Move(Motion::Lines(1)), SCROLLS, "down", ""),
        bind(&["down"], Action::Move(Motion::Lines(1)), LISTS, "down", ""),
        bind(&["k"], Action::Move(Motion::Lines(-1)), SCROLLS, "up", ""),
        bind(&["up"], Action::Move(Motion::Lines(-1)), LISTS, "up", ""),
        bind(&["pgdn", "ctrl-f"], Action::Move(Motion::Pages(1)), LISTS, "a page down", ""),
        bind(&["pgup", "ctrl-b"], Action::Move(Motion::Pages(-1)), LISTS, "a page up", ""),
        bind(&["g", "home"], Action::Move(Motion::First), SCROLLS, "to the top", ""),
        bind(&["G", "end"], Action::Move(Motion::Last), SCROLLS, "to the bottom", ""),
    ]),
    ("Leave", &[
        bind(&["esc"], Action::Back, &[Details, Page, Edits, Filter, Picker], "back, or clear the marks and the filter", "back"),
        bind(&["esc"], Action::Back, &[Table], "back, or clear the marks and the filter", ""),
        bind(&["?"], Action::Help, &[Table, Details, Edits], "this help", "help"),
        bind(&["q"], Action::BackOrQuit, &[Table], "back, or quit", "quit"),
        bind(&["q"], Action::BackOrQuit, &[Details, Page, Edits, Typing, Review, Waiting], "back, or quit", ""),
        bind(&["ctrl-c"], Action::Quit, &[Table, Details, Page, Edits, Filter, Picker, Typing, Review, Waiting], "quit", ""),
    ]),
];

impl Binding {
    /// Read-only mode removes every key that leads to a write, or is only met on the way to one.
    pub fn is_offered(&self, read_only: bool) -> bool {
        let edits = matches!(self.action, Action::Edit | Action::Undo | Action::Mark);
        !(read_only && (edits || self.contexts.iter().all(|context| matches!(context, Typing | Review | Waiting))))
    }
}

pub fn in_context(context: Context) -> impl Iterator<Item = &'static Binding> {
    BINDINGS.iter().flat_map(|(_, bindings)| *bindings).filter(move |binding| binding.contexts.contains(&context))
}

/// The lines under one heading of the help page: keys, and what they do.
pub fn help(bindings: &[Binding], read_only: bool) -> Vec<(String, &'static str)> {
    use itertools::Itertools;
    let alike = bindings.iter().filter(|binding| binding.is_offered(read_only)).chunk_by(|binding| binding.help);
    alike
        .into_iter()
        .map(|(help, bindings)| (bindings.flat_map(|binding| binding.keys).unique().join(" "), help))
        .collect()
}

pub fn lookup(context: Context, key: KeyEvent) -> Option<&'static Binding> {
    let name = name(key)?;
    in_context(context).find(|binding| binding.keys.contains(&name.as_str()))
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
    use itertools::Itertools;

    use super::*;

    #[test]
    fn no_key_has_two_meanings_in_one_context() {
        let all = BINDINGS.iter().flat_map(|(_, bindings)| *bindings);
        let uses = all.flat_map(|binding| binding.keys.iter().cartesian_product(binding.contexts));
        assert_eq!(uses.map(|(key, context)| format!("{key} in {context:?}")).duplicates().collect_vec(), [""; 0]);
    }

    #[test]
    fn the_docs_list_every_key() {
        let docs = include_str!("../../docs/usage.md");
        for (keys, help) in BINDINGS.iter().flat_map(|(_, bindings)| help(bindings, false)) {
            let line = format!("| `{}` | {} |", keys.replace(' ', "` `"), help.replace('|', r"\|"));
            assert!(docs.contains(&line), "docs/usage.md lacks {line}");
        }
    }
}
