//! The dashboard's state and event loop.
//!
//! [`App`] does no I/O. Input and news change it, and it leaves [`Command`]s for the loop to run.

mod editing;
pub mod editor;
mod examining;
mod input;
pub mod keys;
pub mod listing;
pub mod picker;
mod run;

use std::{collections::BTreeSet, ops::Range};

use chrono::TimeDelta;
use tui_input::Input;

use editor::{Editor, Stage};
use examining::Examining;
use keys::{Action, Context};
use listing::Listing;
use picker::Picker;
pub use run::{Screen, run};

use crate::{
    analysis::calendar::Calendar,
    edit::{EntryId, Ledger, Plan},
    fleet::{Fleet, Update},
    history::History,
    model::{ApiUsage, Change, Event, Examination, Fault, Key, Note, Row, Scope, TargetKey, Text, Time, Tone},
    source::{Identity, Inspected},
};

const FLASH: TimeDelta = TimeDelta::seconds(8);

pub struct App {
    pub identity: Identity,
    /// The label selector that the rows were chosen by.
    pub labels: Option<Text>,
    pub calendar: Calendar,
    /// `None` until the versions page has had its answer.
    pub api_usage: Option<ApiUsage>,
    pub fleet: Fleet,
    pub history: History,
    pub listing: Listing,
    pub marks: BTreeSet<Key>,
    /// What lies over the table, topmost last.
    pub views: Vec<View>,
    pub inspection: Option<Inspection>,
    /// The journal, or why it cannot be read.
    pub ledger: Result<Ledger, Text>,
    /// A message in the footer, and when it goes.
    pub flash: Option<(Note, Time)>,
    /// Where things were in the last frame.
    pub drawn: Drawn,
    examining: Examining,
    commands: Vec<Command>,
    /// Counts editors, so that an answer meant for a cancelled one is not taken by the next.
    ticket: u64,
    /// Something other than a row has changed since the last frame.
    dirty: bool,
}

pub struct View {
    pub kind: ViewKind,
    /// The first line shown or, in a list, the selected one.
    pub position: usize,
}

pub enum ViewKind {
    Filter(Input),
    Namespaces(Picker),
    Edit(Editor),
    Details,
    Yaml,
    Help,
    Edits,
    Versions,
}

/// The autoscaler whose details or YAML are open. `None` is still on its way.
pub struct Inspection {
    pub key: Key,
    pub manifest: Option<Result<Vec<Text>, Fault>>,
    pub events: Option<Result<Vec<Event>, Fault>>,
}

/// What drawing a frame found out.
#[derive(Debug, Default)]
pub struct Drawn {
    /// When the frame goes out of date through time alone.
    pub expires: Option<Time>,
    /// The index of the table's first visible row.
    pub offset: usize,
    /// How many lines the topmost list or page shows, and how far a page can scroll.
    pub page: usize,
    pub last_position: usize,
    pub review_shown: bool,
    pub spots: Vec<Spot>,
}

/// Something on screen that can be clicked.
#[derive(Debug)]
pub struct Spot {
    pub columns: Range<u16>,
    pub line: u16,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Row(Key),
    /// An entry of the picker or of the list of edits.
    Item(usize),
    Action(Action),
}

#[derive(Debug)]
enum Command {
    Quit,
    Follow(Scope),
    Inspect(Option<Key>),
    Examine(TargetKey),
    WatchPods(Option<TargetKey>),
    AskApiUsage,
    ListNamespaces,
    LoadLedger,
    Copy(String),
    Edit(u64, EditRequest),
}

#[derive(Debug)]
enum EditRequest {
    CheckRights(Vec<Key>),
    Check(Vec<Change>),
    CheckUndo(Option<EntryId>),
    Apply(Plan),
}

enum Reply {
    Examined(TargetKey, Examination),
    ApiUsage(ApiUsage),
    Namespaces(Vec<Text>),
    Ledger(Result<Ledger, Text>),
    Edit(u64, EditReply),
}

enum EditReply {
    Forbidden(Vec<Key>),
    Checked(Plan),
    /// Why an undo could not be planned.
    NoUndo(String),
    Applied(Plan),
}

impl App {
    pub fn new(identity: Identity, labels: Option<Text>, calendar: Calendar) -> Self {
        Self {
            identity,
            labels,
            calendar,
            api_usage: None,
            examining: Examining::default(),
            fleet: Fleet::default(),
            history: History::default(),
            listing: Listing::default(),
            marks: BTreeSet::new(),
            views: Vec::new(),
            inspection: None,
            ledger: Ok(Ledger::default()),
            flash: None,
            drawn: Drawn::default(),
            commands: vec![Command::LoadLedger],
            ticket: 0,
            dirty: true,
        }
    }

    pub fn view(&self) -> Option<&ViewKind> {
        self.views.last().map(|view| &view.kind)
    }

    pub fn editor(&self) -> Option<&Editor> {
        if let Some(ViewKind::Edit(editor)) = self.view() { Some(editor) } else { None }
    }

    pub fn selected(&self) -> Option<&Row> {
        self.fleet.row(self.listing.selected()?)
    }

    pub fn context(&self) -> Context {
        match self.view() {
            None => Context::Table,
            Some(ViewKind::Filter(_)) => Context::Filter,
            Some(ViewKind::Namespaces(_)) => Context::Picker,
            Some(ViewKind::Details) => Context::Details,
            Some(ViewKind::Yaml | ViewKind::Help | ViewKind::Versions) => Context::Page,
            Some(ViewKind::Edits) => Context::Edits,
            Some(ViewKind::Edit(editor)) => match editor.stage {
                Stage::Typing(_) => Context::Typing,
                Stage::Review { .. } => Context::Review,
                Stage::Forbidden(_) | Stage::Checking | Stage::Applying(_) => Context::Waiting,
                Stage::Results(_) => Context::Page,
            },
        }
    }

    pub fn on_update(&mut self, update: Update, time: Time) {
        let about_rows = matches!(
            update,
            Update::Autoscalers(_)
                | Update::AutoscalerGone(_)
                | Update::Targets(_)
                | Update::TargetGone(_)
                | Update::Clues(_)
                | Update::Examined(..)
        );
        let rescoped = matches!(update, Update::Scope(..));
        let was_loading = self.fleet.is_loading();
        let changed = self.fleet.apply(update, time);
        self.take_in(changed, time);
        if about_rows {
            return;
        }
        // A feed's health bears on every row: whether its count is known, and whether it is current.
        self.history.observe(&self.fleet, self.fleet.rows().map(Row::key), time);
        self.dirty = true;
        if rescoped {
            self.listing.set_scope(self.fleet.scope().clone(), &self.fleet);
        } else if was_loading && !self.fleet.is_loading() {
            // While rows pour in, the selection stays on top. From here it follows its object.
            self.refresh();
            self.listing.select(self.listing.selected_index());
        }
    }

    /// Does what has fallen due.
    pub fn on_time(&mut self, now: Time) {
        let changed = self.fleet.recheck(now);
        self.take_in(changed, now);
        if self.drawn.expires.is_some_and(|time| time <= now) {
            self.flash.take_if(|(_, until)| *until <= now);
            self.dirty = true;
        }
    }

    fn take_in(&mut self, changed: Vec<Key>, time: Time) {
        self.history.observe(&self.fleet, &changed, time);
        let mut rebounded = false;
        for key in &changed {
            self.examine_if_needed(key);
            match self.fleet.row(key) {
                Some(row) => rebounded |= row.memory.rebounded == Some(time),
                None => drop(self.marks.remove(key)),
            }
        }
        // The edit may be this user's, from another terminal.
        self.commands.extend(rebounded.then_some(Command::LoadLedger));
        self.listing.touch(changed);
    }

    pub fn on_inspected(&mut self, news: Inspected) {
        let Some(inspection) = &mut self.inspection else { return };
        match news {
            Inspected::Manifest(manifest) => inspection.manifest = Some(manifest),
            Inspected::Events(events) => inspection.events = Some(events),
        }
        self.dirty = true;
    }

    fn on_reply(&mut self, reply: Reply, now: Time) {
        self.dirty = true;
        match (reply, self.views.last_mut().map(|view| &mut view.kind)) {
            (Reply::Namespaces(names), Some(ViewKind::Namespaces(picker))) => picker.offer(names),
            (Reply::Examined(target, examination), _) => self.on_update(Update::Examined(target, examination), now),
            (Reply::ApiUsage(usage), _) => self.api_usage = Some(usage),
            (Reply::Ledger(ledger), _) => self.ledger = ledger,
            (Reply::Edit(ticket, reply), _) if ticket == self.ticket => self.on_edit_reply(reply, now),
            (Reply::Namespaces(_) | Reply::Edit(..), _) => {}
        }
    }

    /// Brings the table up to date. Returns whether the screen now needs a frame.
    pub fn refresh(&mut self) -> bool {
        // Other views show rows that the table does not.
        let everything = !matches!(self.context(), Context::Table | Context::Filter);
        let is_visible = |key: &Key| {
            everything || self.drawn.spots.iter().any(|spot| matches!(&spot.target, Target::Row(row) if row == key))
        };
        self.dirty |= self.listing.refresh(&self.fleet, is_visible);
        self.dirty
    }

    pub fn on_drawn(&mut self, drawn: Drawn) {
        if let Some(Editor { stage: Stage::Review { shown, .. }, .. }) = self.editor_mut() {
            *shown = drawn.review_shown;
        }
        (self.drawn, self.dirty) = (drawn, false);
        self.examine_selected();
    }

    fn editor_mut(&mut self) -> Option<&mut Editor> {
        if let ViewKind::Edit(editor) = &mut self.views.last_mut()?.kind { Some(editor) } else { None }
    }

    fn open(&mut self, kind: ViewKind) {
        self.views.push(View { kind, position: 0 });
    }

    fn close(&mut self) {
        self.views.pop();
        self.listing.keep(None);
        if self.views.is_empty() && self.inspection.take().is_some() {
            self.commands.push(Command::Inspect(None));
        }
    }

    fn say(&mut self, tone: Tone, text: impl Into<String>, now: Time) {
        self.flash = Some((Note::new(tone, text), now + FLASH));
    }
}
