//! What keys and the mouse do.

use chrono::TimeDelta;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use tui_input::{Input, backend::crossterm::EventHandler};

use super::{
    App, View, ViewKind,
    editor::Stage,
    keys::{self, Action, Mode, Motion},
    messages::{ClickTarget, Command, Request},
    picker::Picker,
};
use crate::{
    fleet::Link,
    model::{Scope, Text, Time, Tone},
};

/// How long each of the kiosk's pages stays up.
pub const PAGE_TIME: TimeDelta = TimeDelta::seconds(10);
const WHEEL_LINES: isize = 3;
const LONGEST_PASTE: usize = 256;

impl App {
    pub fn on_input(&mut self, event: Event, now: Time) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(key, now),
            Event::Mouse(mouse) if !self.settings.kiosk && self.on_mouse(mouse, now) => {}
            // Pasted text is only ever text. None of it can be a command, least of all `y`.
            Event::Paste(text) => Text::from(text.trim())
                .chars()
                .take(LONGEST_PASTE)
                .for_each(|character| self.type_key(KeyCode::Char(character).into())),
            Event::Resize(..) => {}
            _ => return,
        }
        self.dirty = true;
    }

    /// Whether the keys that lead to a write are off for the cluster in focus.
    pub fn is_read_only(&self) -> bool {
        self.clusters
            [self.marks.first().filter(|_| self.views.is_empty()).map_or_else(|| self.focus(), |id| id.cluster)]
        .identity
        .read_only
    }

    fn on_key(&mut self, key: KeyEvent, now: Time) {
        self.flash = None;
        // A terminal sends `esc` and a key that closely follows it as that key with alt held.
        if key.modifiers.contains(KeyModifiers::ALT) && matches!(key.code, KeyCode::Char(_) | KeyCode::Enter) {
            self.on_key(KeyCode::Esc.into(), now);
            return self.on_key(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT), now);
        }
        let keymap = &self.settings.keymap;
        match keymap.lookup(self.mode(), key) {
            Some(binding) if binding.is_offered(self.is_read_only()) => self.act(binding.action, now),
            Some(_) => self.say(Tone::Plain, "Read-only: editing is off.", now),
            None if self.mode() == Mode::Past && keymap.lookup(Mode::Table, key).is_some() => {
                self.say(Tone::Plain, "Not in the past. esc returns to now.", now);
            }
            None => self.type_key(key),
        }
    }

    fn type_key(&mut self, key: KeyEvent) {
        if matches!(key.code, KeyCode::Char(character) if !Text::allows(character)) {
            return;
        }
        let edit = |input: &mut Input| input.handle_event(&Event::Key(key)).is_some_and(|change| change.value);
        match self.views.last_mut().map(|view| &mut view.kind) {
            Some(ViewKind::Filter(input)) => drop(edit(input)),
            Some(ViewKind::Picker(picker)) => picker.cursor = if edit(&mut picker.input) { 0 } else { picker.cursor },
            Some(ViewKind::Edit(editor)) if matches!(editor.stage, Stage::Typing(_)) => editor.type_key(key),
            _ => {}
        }
    }

    /// This waits for a frame or another kind of key, so that a burst of typing costs one pass over the rows.
    pub(super) fn apply_filter(&mut self) {
        if let Some(View { kind: ViewKind::Filter(input), .. }) = self.views.last()
            && input.value() != self.listing.filter().text()
        {
            self.listing.set_filter(input.value(), &self.clusters);
        }
    }

    /// Returns whether the event meant anything.
    fn on_mouse(&mut self, mouse: MouseEvent, now: Time) -> bool {
        self.apply_filter();
        match mouse.kind {
            MouseEventKind::ScrollDown => self.move_by(Motion::Lines(WHEEL_LINES)),
            MouseEventKind::ScrollUp => self.move_by(Motion::Lines(-WHEEL_LINES)),
            MouseEventKind::Down(MouseButton::Left) => {
                let area = self
                    .frame
                    .click_areas
                    .iter()
                    .rev()
                    .find(|area| area.line == mouse.row && area.columns.contains(&mouse.column));
                let Some(target) = area.map(|area| area.target.clone()) else { return false };
                self.click(target, now);
            }
            _ => return false,
        }
        true
    }

    fn click(&mut self, target: ClickTarget, now: Time) {
        self.refresh();
        match (target, self.mode()) {
            (ClickTarget::Row(id), Mode::Table | Mode::Past | Mode::Filter) => self.listing.select_row(&id),
            (ClickTarget::Item(index), mode @ (Mode::Picker | Mode::Edits | Mode::Timeline)) => {
                self.move_by(Motion::First);
                self.move_by(Motion::Lines(index.cast_signed()));
                if mode == Mode::Picker {
                    self.accept();
                }
            }
            (ClickTarget::Action(action), mode)
                if keys::in_mode(mode)
                    .any(|binding| binding.action == action && binding.is_offered(self.is_read_only())) =>
            {
                self.act(action, now);
            }
            _ => {}
        }
    }

    fn act(&mut self, action: Action, now: Time) {
        self.apply_filter();
        match action {
            Action::Move(motion) => self.move_by(motion),
            Action::Quit => self.commands.push(Command::Quit),
            Action::Suspend => self.commands.push(Command::Suspend),
            Action::BackOrQuit if self.views.is_empty() && self.moment.is_none() => self.commands.push(Command::Quit),
            Action::Back | Action::BackOrQuit => self.back(),
            Action::Accept => self.accept(),
            Action::Help => self.open(ViewKind::Help),
            Action::Details => self.inspect(ViewKind::Details),
            Action::Yaml => self.inspect(ViewKind::Yaml),
            Action::Filter => {
                self.open(ViewKind::Filter(Input::default().with_value(self.listing.filter().text().to_owned())))
            }
            Action::Namespaces => {
                self.clusters
                    .iter_mut()
                    .filter(|cluster| *cluster.fleet().scope() != Scope::All)
                    .for_each(|cluster| cluster.requests.push(Request::Namespaces));
                self.open(ViewKind::Picker(Picker::of_namespaces(self)));
            }
            Action::AllNamespaces => self.show(Scope::All),
            Action::Contexts => self.open(ViewKind::Picker(Picker::of_contexts(self))),
            Action::Sort(by) => self.listing.sort_by(by, &self.clusters),
            Action::Freeze => self.listing.toggle_frozen(&self.clusters),
            Action::Edits => {
                self.request(Request::LoadJournal);
                self.open(ViewKind::Edits);
            }
            Action::Versions => {
                self.request(Request::ApiUsage);
                self.open(ViewKind::Versions);
            }
            Action::FullChart => {
                let id = self.inspection.as_ref().map(|inspection| &inspection.id).or(self.listing.selected());
                id.cloned().into_iter().for_each(|id| self.open(ViewKind::Chart(id)));
            }
            Action::Zoom(steps) => self.zoom(steps),
            Action::Timeline => self.open_timeline(),
            Action::StepInTime(minutes) => self.step_in_time(minutes, now),
            Action::Jump => self.jump(now),
            Action::TurnPage(pages) => {
                let page = (now - self.first_page).num_milliseconds().div_euclid(PAGE_TIME.num_milliseconds());
                self.first_page = now - PAGE_TIME * (page as i32 + pages);
            }
            Action::Mark => self.toggle_mark(now),
            Action::Edit => self.start_edit(),
            Action::NextField => self.editor_mut().into_iter().for_each(|editor| editor.next_field()),
            Action::Apply if self.type_ahead.is_in_transit() => {}
            Action::Apply => self.apply_edit(),
            Action::CopyCommand => self.copy_command(now),
            Action::Undo => self.start_undo(),
        }
    }

    fn move_by(&mut self, motion: Motion) {
        let page = self.frame.page.max(1).cast_signed();
        let moved = |from: usize, last: usize| match motion {
            Motion::Lines(lines) => from.min(last).saturating_add_signed(lines).min(last),
            Motion::Pages(pages) => from.min(last).saturating_add_signed(pages * page).min(last),
            Motion::First => 0,
            Motion::Last => last,
        };
        match self.views.last_mut() {
            Some(View { kind: ViewKind::Picker(picker), .. }) => {
                picker.cursor = moved(picker.cursor, picker.choices().len().saturating_sub(1))
            }
            None | Some(View { kind: ViewKind::Filter(_), .. }) => {
                self.listing.select(moved(self.listing.selected_index(), self.listing.listed().saturating_sub(1)))
            }
            Some(view) => view.position = moved(view.position, self.frame.last_position),
        }
    }

    fn back(&mut self) {
        match self.view() {
            // A write cannot be called back, and its result must be seen.
            Some(ViewKind::Edit(editor)) if matches!(editor.stage, Stage::Applying(_)) => {}
            Some(ViewKind::Filter(_)) => {
                self.listing.set_filter("", &self.clusters);
                self.close();
            }
            Some(_) => self.close(),
            None if self.moment.is_some() => self.travel(None),
            None if !self.marks.is_empty() => self.marks.clear(),
            None => self.listing.set_filter("", &self.clusters),
        }
    }

    fn accept(&mut self) {
        match self.view() {
            Some(ViewKind::Edit(_)) => self.submit_edit(),
            Some(ViewKind::Picker(picker)) => {
                let (Some(choice), of_contexts) = (picker.chosen(), picker.of_contexts) else { return };
                self.close();
                if of_contexts {
                    let contexts = choice.name.map_or_else(|| self.settings.started_with.clone(), |name| vec![name]);
                    let already = self.clusters.iter().map(|cluster| &cluster.identity.context).eq(&contexts);
                    // Choosing it again is how a login that failed gets to prompt again.
                    let is_cut_off = |cluster: &super::ClusterState| {
                        matches!(cluster.fleet().link(), Link::Stale { .. } | Link::Failed(_))
                    };
                    self.commands.extend(
                        (!already || self.clusters.iter().any(is_cut_off)).then_some(Command::Switch(contexts)),
                    );
                } else {
                    self.show(choice.name.map_or(Scope::All, Scope::one));
                }
            }
            _ => self.close(),
        }
    }

    /// Narrowing to what is already watched is instant, and keeps everyone's history running.
    fn show(&mut self, scope: Scope) {
        self.marks.retain(|id| scope.contains(id.key.namespace()));
        let is_watched = |cluster: &super::ClusterState| {
            cluster.fleet().scope().covers(&scope) && cluster.fleet().missing().next().is_none()
        };
        self.clusters
            .iter_mut()
            .filter(|cluster| !is_watched(cluster))
            .for_each(|cluster| cluster.requests.push(Request::Follow(scope.clone())));
        self.listing.choose_scope(scope, &self.clusters);
    }
}
