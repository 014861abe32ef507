//! What keys and the mouse do.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use tui_input::{Input, backend::crossterm::EventHandler};

use super::{
    App, Command, Inspection, Target, ViewKind,
    editor::Stage,
    keys::{self, Action, Context, Motion},
    picker::Picker,
};
use crate::model::{Scope, Text, Time, Tone};

const WHEEL_LINES: isize = 3;
const LONGEST_PASTE: usize = 256;

impl App {
    pub fn on_input(&mut self, event: Event, now: Time) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.on_key(key, now),
            Event::Mouse(mouse) if self.on_mouse(mouse, now) => {}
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

    fn on_key(&mut self, key: KeyEvent, now: Time) {
        self.flash = None;
        // A terminal sends `esc` and a key that closely follows it as that key with alt held.
        if key.modifiers.contains(KeyModifiers::ALT) && matches!(key.code, KeyCode::Char(_) | KeyCode::Enter) {
            self.act(Action::Back, now);
            return self.on_key(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT), now);
        }
        match keys::lookup(self.context(), key) {
            Some(binding) if binding.is_offered(self.identity.read_only) => self.act(binding.action, now),
            Some(_) => self.say(Tone::Plain, "Read-only: editing is off.", now),
            None => self.type_key(key),
        }
    }

    fn type_key(&mut self, key: KeyEvent) {
        if matches!(key.code, KeyCode::Char(character) if !Text::allows(character)) {
            return;
        }
        let edit = |input: &mut Input| input.handle_event(&Event::Key(key)).is_some_and(|change| change.value);
        match self.views.last_mut().map(|view| &mut view.kind) {
            Some(ViewKind::Filter(input)) => {
                let changed = edit(input);
                if changed {
                    self.listing.set_filter(input.value(), &self.fleet);
                }
            }
            Some(ViewKind::Namespaces(picker)) => {
                picker.cursor = if edit(&mut picker.input) { 0 } else { picker.cursor }
            }
            Some(ViewKind::Edit(editor)) if matches!(editor.stage, Stage::Typing(_)) => editor.type_key(key),
            _ => {}
        }
    }

    /// Returns whether the event meant anything.
    fn on_mouse(&mut self, mouse: MouseEvent, now: Time) -> bool {
        match mouse.kind {
            MouseEventKind::ScrollDown => self.act(Action::Move(Motion::Lines(WHEEL_LINES)), now),
            MouseEventKind::ScrollUp => self.act(Action::Move(Motion::Lines(-WHEEL_LINES)), now),
            MouseEventKind::Down(MouseButton::Left) => {
                let spot = self
                    .drawn
                    .spots
                    .iter()
                    .rev()
                    .find(|spot| spot.line == mouse.row && spot.columns.contains(&mouse.column));
                let Some(target) = spot.map(|spot| spot.target.clone()) else { return false };
                self.click(target, now);
            }
            _ => return false,
        }
        true
    }

    fn click(&mut self, target: Target, now: Time) {
        self.refresh();
        match (target, self.context()) {
            (Target::Row(key), Context::Table | Context::Filter) => {
                self.listing.index_of(&key).into_iter().for_each(|index| self.listing.select(index));
            }
            (Target::Item(index), context @ (Context::Picker | Context::Edits)) => {
                self.move_by(Motion::First);
                self.move_by(Motion::Lines(index.cast_signed()));
                if context == Context::Picker {
                    self.accept();
                }
            }
            (Target::Action(action), context) if keys::in_context(context).any(|binding| binding.action == action) => {
                self.act(action, now)
            }
            _ => {}
        }
    }

    fn act(&mut self, action: Action, now: Time) {
        match action {
            Action::Move(motion) => self.move_by(motion),
            Action::Quit => self.commands.push(Command::Quit),
            Action::BackOrQuit if self.views.is_empty() => self.commands.push(Command::Quit),
            Action::Back | Action::BackOrQuit => self.back(),
            Action::Accept => self.accept(),
            Action::Help => self.open(ViewKind::Help),
            Action::Details => self.inspect(ViewKind::Details),
            Action::Yaml => self.inspect(ViewKind::Yaml),
            Action::Filter => {
                self.open(ViewKind::Filter(Input::default().with_value(self.listing.filter().text().to_owned())))
            }
            Action::Namespaces => {
                self.commands.extend((*self.fleet.scope() != Scope::All).then_some(Command::ListNamespaces));
                self.open(ViewKind::Namespaces(Picker::new(&self.fleet, self.listing.scope())));
            }
            Action::AllNamespaces => self.show(Scope::All),
            Action::Sort(by) => self.listing.sort_by(by, &self.fleet),
            Action::Freeze => self.listing.toggle_frozen(&self.fleet),
            Action::Edits => {
                self.commands.push(Command::LoadLedger);
                self.open(ViewKind::Edits);
            }
            Action::Versions => {
                self.api_usage = None;
                self.commands.push(Command::AskApiUsage);
                self.open(ViewKind::Versions);
            }
            Action::Mark => self.toggle_mark(),
            Action::Edit => self.start_edit(),
            Action::NextField => self.editor_mut().into_iter().for_each(|editor| editor.next_field()),
            Action::Apply => self.apply_edit(),
            Action::CopyCommand => self.copy_command(now),
            Action::Undo => self.start_undo(),
        }
    }

    fn move_by(&mut self, motion: Motion) {
        let page = self.drawn.page.max(1).cast_signed();
        let moved = |from: usize, last: usize| match motion {
            Motion::Lines(lines) => from.min(last).saturating_add_signed(lines).min(last),
            Motion::Pages(pages) => from.min(last).saturating_add_signed(pages * page).min(last),
            Motion::First => 0,
            Motion::Last => last,
        };
        let context = self.context();
        match self.views.last_mut() {
            Some(super::View { kind: ViewKind::Namespaces(picker), .. }) => {
                picker.cursor = moved(picker.cursor, picker.choices().len().saturating_sub(1))
            }
            Some(view) if context != Context::Filter => view.position = moved(view.position, self.drawn.last_position),
            _ => self.listing.select(moved(self.listing.selected_index(), self.listing.listed().saturating_sub(1))),
        }
    }

    fn back(&mut self) {
        match self.view() {
            // A write cannot be called back, and its result must be seen.
            Some(ViewKind::Edit(editor)) if matches!(editor.stage, Stage::Applying(_)) => {}
            Some(ViewKind::Filter(_)) => {
                self.listing.set_filter("", &self.fleet);
                self.close();
            }
            Some(_) => self.close(),
            None if !self.marks.is_empty() => self.marks.clear(),
            None => self.listing.set_filter("", &self.fleet),
        }
    }

    fn accept(&mut self) {
        match self.view() {
            Some(ViewKind::Edit(_)) => self.submit_edit(),
            Some(ViewKind::Namespaces(picker)) => {
                if let Some(scope) = picker.chosen() {
                    self.close();
                    self.show(scope);
                }
            }
            _ => self.close(),
        }
    }

    /// Narrowing to what is already watched is instant, and keeps everyone's history running.
    fn show(&mut self, scope: Scope) {
        self.marks.retain(|key| scope.contains(key.namespace()));
        if self.fleet.scope().covers(&scope) && self.fleet.missing().next().is_none() {
            self.listing.set_scope(scope, &self.fleet);
        } else {
            self.commands.push(Command::Follow(scope));
        }
    }

    fn inspect(&mut self, view: ViewKind) {
        if self.inspection.is_none() {
            let Some(key) = self.listing.selected().cloned() else { return };
            self.listing.select(self.listing.selected_index());
            self.commands.push(Command::Inspect(Some(key.clone())));
            self.inspection = Some(Inspection { key, manifest: None, events: None });
        }
        self.open(view);
    }
}
