//! Carries an edit between the keys, the editor and the server.

use std::mem;

use itertools::Itertools;

use super::{
    App, Command, EditReply, EditRequest, ViewKind,
    editor::{Editor, Stage},
};
use crate::{
    edit::{Entry, Standing, review},
    model::{Key, Row, Time, Tone},
};

impl App {
    pub(super) fn toggle_mark(&mut self) {
        let Some(key) = self.listing.selected().cloned() else { return };
        if !self.marks.remove(&key) {
            self.marks.insert(key);
        }
    }

    /// Edits the row whose details are open, or else the marked rows, or else the selected one.
    pub(super) fn start_edit(&mut self) {
        let keys: Vec<Key> = match &self.inspection {
            Some(inspection) => vec![inspection.key.clone()],
            None if self.marks.is_empty() => self.listing.selected().cloned().into_iter().collect(),
            None => self.marks.iter().cloned().collect(),
        };
        // The fields are drawn in a row, so one of the rows must be listed and selected.
        let selected = self.listing.selected().filter(|key| keys.contains(key));
        let Some(anchor) = selected
            .or_else(|| keys.iter().min_by_key(|key| self.listing.index_of(key).unwrap_or(usize::MAX)))
            .cloned()
        else {
            return;
        };
        let subjects: Vec<_> = keys.iter().filter_map(|key| Some(self.fleet.row(key)?.autoscaler.clone())).collect();
        if subjects.is_empty() {
            return;
        }
        while !self.views.is_empty() {
            self.close();
        }
        self.listing.keep(Some(anchor.clone()));
        self.refresh();
        self.listing.index_of(&anchor).into_iter().for_each(|index| self.listing.select(index));
        self.begin(Editor::new(subjects), EditRequest::CheckRights(keys));
    }

    pub(super) fn start_undo(&mut self) {
        let only = match (self.views.last(), &self.ledger) {
            (Some(super::View { kind: ViewKind::Edits, position }), ledger) => {
                let Some(entry) = ledger.iter().find_map(|ledger| ledger.entries().get(*position)) else { return };
                Some(entry.id)
            }
            _ => None,
        };
        self.begin(Editor::for_undo(), EditRequest::CheckUndo(only));
    }

    fn begin(&mut self, editor: Editor, request: EditRequest) {
        self.ticket += 1;
        self.open(ViewKind::Edit(editor));
        self.commands.push(Command::Edit(self.ticket, request));
    }

    pub(super) fn submit_edit(&mut self) {
        if let Some(changes) = self.editor_mut().and_then(Editor::submit) {
            self.commands.push(Command::Edit(self.ticket, EditRequest::Check(changes)));
        }
    }

    pub(super) fn apply_edit(&mut self) {
        let Some(editor) = self.editor_mut() else { return };
        if let Stage::Review { plan, shown: true } = &mut editor.stage {
            let plan = mem::take(plan);
            editor.stage = Stage::Applying(plan.clone());
            self.commands.push(Command::Edit(self.ticket, EditRequest::Apply(plan)));
        }
    }

    pub(super) fn copy_command(&mut self, now: Time) {
        let Some(Editor { stage: Stage::Review { plan, .. }, .. }) = self.editor() else { return };
        let sections = review::before(plan, &self.fleet, &self.identity);
        let commands = sections
            .iter()
            .filter(|section| !section.command.is_empty())
            .map(|section| section.command.join(" "))
            .join("\n");
        self.commands.push(Command::Copy(commands));
        self.say(Tone::Plain, "Sent to the terminal's clipboard.", now);
    }

    pub(super) fn on_edit_reply(&mut self, reply: EditReply, now: Time) {
        let Some(editor) = self.editor_mut() else { return };
        match reply {
            // With several rows and some allowed, the review says which are not.
            EditReply::Forbidden(keys) => {
                if let (Some(key), Stage::Typing(_)) = (keys.first(), &editor.stage)
                    && keys.len() == editor.subjects().len()
                {
                    let (kind, namespace) = (key.kind(), key.namespace());
                    editor.stage = Stage::Forbidden(format!(
                        "You may not patch {}.{} in {namespace}.",
                        kind.plural(),
                        kind.group()
                    ));
                }
            }
            EditReply::Checked(plan) => editor.checked(plan),
            EditReply::NoUndo(reason) => {
                self.close();
                self.say(Tone::Warning, format!("Cannot undo: {reason}."), now);
            }
            EditReply::Applied(plan) => {
                let sections = review::after(&plan);
                editor.applied(plan);
                self.commands.push(Command::LoadLedger);
                match &sections[..] {
                    [only] if only.notes.is_empty() => {
                        self.close();
                        self.say(Tone::Good, format!("Applied. {}", only.heading.text), now);
                    }
                    _ => self.views.last_mut().into_iter().for_each(|view| view.position = 0),
                }
            }
        }
    }

    /// What has become of an edit, as far as the rows being watched can tell.
    pub fn standing(&self, entry: &Entry) -> Standing {
        let row = self.fleet.row(&entry.key);
        let would_be_listed =
            self.fleet.scope().contains(entry.key.namespace()) && self.labels.is_none() && self.fleet.is_whole();
        let now = (row.is_some() || would_be_listed).then(|| row.map(|row| &*row.autoscaler));
        let mut standing = self.ledger.as_ref().map_or(Standing::Unknown, |ledger| ledger.standing(entry, now));
        // `managedFields` has no time for a field that was removed, and moves it with any other write.
        if let Standing::Reverted(overwrite) | Standing::Overwritten(overwrite) = &mut standing {
            overwrite.at = row.and_then(|row| row.memory.rebounded).or(overwrite.at);
        }
        standing
    }

    /// The user's last edit to this row, and what has become of it.
    pub fn last_edit(&self, row: &Row) -> Option<(&Entry, Standing)> {
        let entry = self.ledger.as_ref().ok()?.latest(row.key())?;
        Some((entry, self.standing(entry)))
    }
}
