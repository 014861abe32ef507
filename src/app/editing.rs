//! Carries an edit between the keys, the editor and the server.

use std::mem;

use itertools::Itertools;

use super::{
    App, View, ViewKind,
    editor::{Editor, Stage},
    listing::RowId,
    messages::{Command, EditReply, EditRequest, Request},
};
use crate::{
    edit::{Undo, review},
    model::{Scope, Time, Tone, plural},
};

impl App {
    pub(super) fn toggle_mark(&mut self, now: Time) {
        let Some(id) = self.listing.selected().cloned() else { return };
        if self.marks.first().is_some_and(|marked| marked.cluster != id.cluster) {
            self.say(Tone::Warning, "Rows that are edited together must be in one cluster.", now);
        } else if !self.marks.remove(&id) {
            self.marks.insert(id);
        }
    }

    /// Edits the row whose details are open, or else the marked rows, or else the selected one.
    pub(super) fn start_edit(&mut self) {
        let ids: Vec<RowId> = match &self.inspection {
            Some(inspection) => vec![inspection.id.clone()],
            None if self.marks.is_empty() => self.listing.selected().cloned().into_iter().collect(),
            None => self.marks.iter().cloned().collect(),
        };
        let subjects: Vec<_> = ids.iter().filter_map(|id| Some(self.row(id)?.autoscaler.clone())).collect();
        // The fields are drawn in a row, so one of the rows must be listed and selected.
        let selected = self.listing.selected().filter(|id| ids.contains(id));
        let anchor = selected.or_else(|| ids.iter().min_by_key(|id| self.listing.index_of(id).unwrap_or(usize::MAX)));
        let Some(anchor) = anchor.filter(|_| !subjects.is_empty()).cloned() else { return };
        self.close_all();
        self.listing.keep(Some(anchor.clone()));
        self.refresh();
        self.listing.select_row(&anchor);
        // A row that has just left the scope cannot be selected, and the edit must not go to another cluster.
        if self.focus() == anchor.cluster {
            self.begin(Editor::new(subjects), EditRequest::CheckRights(ids.into_iter().map(|id| id.key).collect()));
        }
    }

    pub(super) fn start_undo(&mut self) {
        let undo = match self.view() {
            Some(ViewKind::Edits) => {
                let Some(entry) = self
                    .cluster()
                    .journal_entries
                    .iter()
                    .find_map(|journal_entries| journal_entries.entries().get(self.position()))
                else {
                    return;
                };
                Undo { id: Some(entry.id), scope: Scope::All }
            }
            _ => Undo { id: None, scope: self.listing.scope().clone() },
        };
        self.begin(Editor::for_undo(), EditRequest::CheckUndo(undo));
    }

    fn begin(&mut self, editor: Editor, request: EditRequest) {
        self.edit_number += 1;
        self.open(ViewKind::Edit(editor));
        self.request(Request::Edit(self.edit_number, request));
    }

    pub(super) fn submit_edit(&mut self) {
        if let Some(changes) = self.editor_mut().and_then(Editor::submit) {
            // The review replays the history, which must be in the store by then.
            self.clusters.iter_mut().for_each(|cluster| cluster.flush());
            self.request(Request::Edit(self.edit_number, EditRequest::Check(changes)));
        }
    }

    pub(super) fn apply_edit(&mut self) {
        let Some(editor) = self.editor_mut() else { return };
        if let Stage::Review { plan, shown: true } = &mut editor.stage {
            let plan = mem::take(plan);
            editor.stage = Stage::Applying(plan.clone());
            self.request(Request::Edit(self.edit_number, EditRequest::Apply(plan)));
        }
    }

    pub(super) fn is_applying(&self) -> bool {
        let applies = |view: &View| matches!(view.kind, ViewKind::Edit(Editor { stage: Stage::Applying(_), .. }));
        self.views.iter().any(applies)
    }

    pub(super) fn copy_command(&mut self, now: Time) {
        let Some(Editor { stage: Stage::Review { plan, .. }, .. }) = self.editor() else { return };
        let sections = review::before(plan, self.cluster().fleet(), &self.cluster().identity);
        let commands = sections.iter().map(|section| &section.command).filter(|words| !words.is_empty()).collect_vec();
        if commands.is_empty() {
            return self.say(Tone::Warning, "There is no kubectl command to copy.", now);
        }
        let message = match plan.accepted().count() - commands.len() {
            0 => "Sent to the terminal's clipboard.".to_owned(),
            without => format!("Sent to the terminal's clipboard, with no command for {}.", plural(without, "row")),
        };
        self.commands.push(Command::Copy(commands.iter().map(|words| words.join(" ")).join("\n")));
        self.say(Tone::Plain, message, now);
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
            // Nothing goes to the cluster, so there is nothing to review.
            EditReply::Checked(plan) if plan.only_retires() => {
                editor.stage = Stage::Applying(plan.clone());
                self.request(Request::Edit(self.edit_number, EditRequest::Apply(plan)));
            }
            EditReply::Checked(plan) => editor.checked(plan),
            EditReply::NoUndo(reason) => {
                self.close();
                self.say(Tone::Warning, format!("Cannot undo: {reason}."), now);
            }
            EditReply::Applied(plan) => {
                let (sections, applied) = (review::after(&plan), plan.accepted().next().is_some());
                editor.applied(plan);
                self.request(Request::LoadJournal);
                if applied {
                    self.marks.clear();
                }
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
}
