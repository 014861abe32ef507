//! What can lie over the table.

use tui_input::Input;

use super::{
    App,
    editor::{Editor, Stage},
    keys::Mode,
    listing::RowId,
    messages::Request,
    picker::Picker,
};
use crate::model::{Event, Fault, Text};

pub struct View {
    pub kind: ViewKind,
    /// The first line shown; in a list, the selected one; in the chart, the cursor's distance from now.
    pub position: usize,
    /// The cluster that it is about, which must not change under it when the selection does.
    pub cluster: Option<usize>,
}

pub enum ViewKind {
    Filter(Input),
    Picker(Picker),
    Edit(Editor),
    Details,
    Yaml,
    Help,
    Edits,
    Versions,
    Chart(RowId),
    Timeline,
}

/// The autoscaler whose details or YAML are open. `None` is still on its way.
pub struct Inspection {
    pub id: RowId,
    pub manifest: Option<Result<Vec<Text>, Fault>>,
    pub events: Option<Result<Vec<Event>, Fault>>,
}

impl App {
    pub fn view(&self) -> Option<&ViewKind> {
        self.views.last().map(|view| &view.kind)
    }

    pub fn position(&self) -> usize {
        self.views.last().map_or(0, |view| view.position)
    }

    pub fn editor(&self) -> Option<&Editor> {
        if let Some(ViewKind::Edit(editor)) = self.view() { Some(editor) } else { None }
    }

    pub(super) fn editor_mut(&mut self) -> Option<&mut Editor> {
        if let ViewKind::Edit(editor) = &mut self.views.last_mut()?.kind { Some(editor) } else { None }
    }

    pub fn mode(&self) -> Mode {
        match self.view() {
            None if self.settings.kiosk => Mode::Kiosk,
            None if self.moment.is_some() => Mode::Past,
            None => Mode::Table,
            Some(ViewKind::Filter(_)) => Mode::Filter,
            Some(ViewKind::Picker(_)) => Mode::Picker,
            Some(ViewKind::Details) => Mode::Details,
            Some(ViewKind::Yaml | ViewKind::Help | ViewKind::Versions) => Mode::Page,
            Some(ViewKind::Edits) => Mode::Edits,
            Some(ViewKind::Chart(_)) => Mode::Chart,
            Some(ViewKind::Timeline) => Mode::Timeline,
            Some(ViewKind::Edit(editor)) => match editor.stage {
                Stage::Typing(_) => Mode::Typing,
                Stage::Review { .. } => Mode::Review,
                Stage::Forbidden(_) | Stage::Checking | Stage::Applying(_) => Mode::Waiting,
                Stage::Results(_) => Mode::Page,
            },
        }
    }

    pub(super) fn open(&mut self, kind: ViewKind) {
        let cluster = (!matches!(kind, ViewKind::Filter(_))).then(|| self.focus());
        self.views.push(View { kind, position: 0, cluster });
    }

    pub(super) fn close(&mut self) {
        self.views.pop();
        self.listing.keep(None);
        if let Some(inspection) = self.inspection.take_if(|_| self.views.is_empty()) {
            self.clusters[inspection.id.cluster].requests.push(Request::Inspect(None));
        }
    }

    pub(super) fn close_all(&mut self) {
        while !self.views.is_empty() {
            self.close();
        }
    }

    /// Asks something of the cluster in focus.
    pub(super) fn request(&mut self, request: Request) {
        let focus = self.focus();
        self.clusters[focus].requests.push(request);
    }

    pub(super) fn inspect(&mut self, view: ViewKind) {
        if self.inspection.is_none() {
            let Some(id) = self.listing.selected().cloned() else { return };
            self.listing.select(self.listing.selected_index());
            self.request(Request::Inspect(Some((id.key.clone(), self.cluster().fleet().worker(&id.key).cloned()))));
            self.inspection = Some(Inspection { id, manifest: None, events: None });
        }
        self.open(view);
    }
}
