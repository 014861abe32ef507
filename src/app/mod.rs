//! The dashboard's state and event loop.
//!
//! [`App`] does no I/O. Input and [`News`] change it, and it leaves [`Request`]s for the loop to run.

pub mod charts;
mod editing;
pub mod editor;
mod input;
pub mod keys;
pub mod listing;
pub mod messages;
mod namespaces;
mod pace;
pub mod picker;
mod run;
mod serve;
mod site;
mod travel;
mod type_ahead;
mod view;

use std::{collections::BTreeSet, mem};

use chrono::TimeDelta;

use editor::{Editor, Stage};
pub use input::PAGE_TIME;
use keys::{Context, Keymap};
use listing::{Listing, RowId, Shown};
use messages::{Command, Drawn, News, Request};
pub use run::{Ending, Screen, run};
pub use serve::{Connection, consult};
use site::Effect;
pub use site::Site;
pub use travel::{Extent, Past, RANGES};
pub use view::{Inspection, View, ViewKind};

use crate::{
    analysis::{calendar::Calendar, pods},
    fleet::{Progress, Update},
    model::{Kind, Note, Row, Scope, TargetKey, Text, Time, Tone},
    source::{Identity, Inspected},
    store::RowSelection,
};

const FLASH: TimeDelta = TimeDelta::seconds(8);

/// What stays the same while the dashboard runs.
#[derive(Clone)]
pub struct Settings {
    pub calendar: Calendar,
    pub keymap: Keymap,
    /// The label selector that the rows are chosen by.
    pub labels: Option<Text>,
    /// Every context that can be switched to, and those that the dashboard was started with.
    pub contexts: Vec<Text>,
    pub started_with: Vec<Text>,
    pub kiosk: bool,
    pub bell: bool,
}

pub struct App {
    pub settings: Settings,
    /// There is at least one.
    pub sites: Vec<Site>,
    pub listing: Listing,
    /// They are all of one site.
    pub marks: BTreeSet<RowId>,
    /// What lies over the table, topmost last.
    pub views: Vec<View>,
    pub inspection: Option<Inspection>,
    /// The moment in the past that the table shows.
    pub moment: Option<Time>,
    /// The chart's length. Until one is chosen, it fits what there is.
    pub range: Option<TimeDelta>,
    /// When the kiosk's first page came up, allowing for pages turned by hand.
    pub first_page: Time,
    /// A message in the footer, and when it goes.
    pub flash: Option<(Note, Time)>,
    /// Where things were in the last frame.
    pub drawn: Drawn,
    /// The selected row's target, while its pods are being watched.
    watched_pods: Option<(usize, TargetKey)>,
    /// The sites that have yet to say how they stood at the moment.
    travelling: BTreeSet<usize>,
    commands: Vec<Command>,
    ticket: u64,
    namespaces: namespaces::Namespaces,
    type_ahead: type_ahead::TypeAhead,
    /// Something other than a row has changed since the last frame.
    dirty: bool,
}

impl App {
    pub fn new(identities: Vec<Identity>, settings: Settings, now: Time) -> Self {
        Self {
            sites: identities.into_iter().map(|identity| Site::new(identity, settings.labels.is_some())).collect(),
            settings,
            listing: Listing::default(),
            marks: BTreeSet::new(),
            views: Vec::new(),
            inspection: None,
            moment: None,
            range: None,
            first_page: now,
            flash: None,
            drawn: Drawn::default(),
            watched_pods: None,
            travelling: BTreeSet::new(),
            commands: Vec::new(),
            ticket: 0,
            namespaces: namespaces::Namespaces::default(),
            type_ahead: type_ahead::TypeAhead::default(),
            dirty: true,
        }
    }

    pub fn row(&self, id: &RowId) -> Option<&Row> {
        self.sites[id.site].shown().row(&id.key)
    }

    pub fn selected(&self) -> Option<&Row> {
        self.row(self.listing.selected()?)
    }

    /// The index of the site that the keys act on: the open view's, or else the selected row's.
    pub fn focus(&self) -> usize {
        let selected = || self.listing.selected().map(|id| id.site);
        self.views.iter().rev().find_map(|view| view.site).or_else(selected).unwrap_or(0)
    }

    pub fn site(&self) -> &Site {
        &self.sites[self.focus()]
    }

    pub fn is_loading(&self) -> bool {
        self.sites.iter().any(|site| site.fleet.is_loading())
    }

    /// What the app wants done, with the index of the site that each is for.
    pub fn take_requests(&mut self) -> Vec<(usize, Request)> {
        let of_site = |(index, site): (usize, &mut Site)| {
            mem::take(&mut site.requests).into_iter().map(move |request| (index, request))
        };
        self.sites.iter_mut().enumerate().flat_map(of_site).collect()
    }

    /// Whether the user is waiting for this news, so that its frame should not.
    fn awaits(&self, site: usize, news: &News) -> bool {
        match news {
            News::Updates(updates) => {
                self.listing.is_touched() && matches!(updates.last(), Some((_, Update::Feed(_, Progress::Live))))
            }
            News::Series(answers) => answers.iter().any(|(want, _)| self.sites[site].charts.is_loading(want)),
            News::Edit(..) | News::RowsAt(..) | News::Inspected(_) | News::Moves(_) => true,
            _ => false,
        }
    }

    pub fn on_news(&mut self, index: usize, news: News, now: Time) {
        let site = &mut self.sites[index];
        match news {
            News::Updates(updates) => {
                return updates.into_iter().for_each(|(time, update)| self.on_update(index, update, time));
            }
            News::Stored { notice, changed_store } => {
                changed_store.then(|| site.stop_recording(now));
                self.dirty |= mem::replace(&mut site.store_notice, notice) != site.store_notice;
                return;
            }
            News::Series(answers) => site.charts.on_loaded(answers, now),
            News::Remote(answer) => site.charts.on_remote(answer),
            News::RowsAt(moment, RowSelection::Keys(_), past_rows) => self.glimpse(index, moment, past_rows.rows),
            News::RowsAt(moment, RowSelection::Scope(_), past_rows) => self.arrive(index, moment, past_rows),
            News::Moves(moves) => site.moves = Some(moves),
            News::ApiUsage(usage) => site.api_usage = Some(usage),
            News::Journal(journal_entries) => site.journal_entries = journal_entries,
            News::Namespaces(names) => {
                if let Some(View { kind: ViewKind::Picker(picker), .. }) = self.views.last_mut() {
                    picker.offer_namespaces(names);
                }
            }
            News::HasNamespace(name, answer) => self.namespaces.take_answer(index, &name, answer),
            News::Inspected(news) => match (&mut self.inspection, news) {
                (Some(inspection), Inspected::Manifest(manifest)) => inspection.manifest = Some(manifest),
                (Some(inspection), Inspected::Events(events)) => inspection.events = Some(events),
                (None, _) => {}
            },
            News::Edit(ticket, reply) if ticket == self.ticket => self.on_edit_reply(reply, now),
            News::Edit(..) => {}
        }
        self.dirty = true;
    }

    fn on_update(&mut self, site: usize, update: Update, time: Time) {
        self.dirty |= !update.is_about_rows();
        let rescoped = matches!(update, Update::Scope(..));
        let effect = self.sites[site].apply(update, time);
        self.take_in(site, effect);
        if rescoped {
            let scope =
                self.sites.iter().map(|site| site.fleet.scope().clone()).reduce(Scope::union).unwrap_or_default();
            self.listing.set_scope(scope, &self.sites);
        }
    }

    /// Does what has fallen due, and sends the store what is new. It is called every second.
    pub fn on_time(&mut self, now: Time) {
        let on_timeline = matches!(self.view(), Some(ViewKind::Timeline));
        for index in 0..self.sites.len() {
            let effect = self.sites[index].pass_time(now);
            self.take_in(index, effect);
            let site = &mut self.sites[index];
            site.flush();
            if on_timeline
                && site.requests.iter().any(|request| matches!(request, Request::Store(batch) if batch.len() > 1))
            {
                site.requests.push(Request::Moves(self.listing.scope().clone(), self.moment.unwrap_or(Time::MAX_UTC)));
            }
        }
        if self.drawn.expires.is_some_and(|time| time <= now) {
            self.flash.take_if(|(_, until)| *until <= now);
            self.dirty = true;
        }
        self.load_charts(now);
        self.look_up_namespaces(now);
    }

    fn take_in(&mut self, site: usize, Effect { changed, alarm }: Effect) {
        self.commands.extend((alarm && self.settings.bell).then_some(Command::Bell));
        self.marks.retain(|id| self.sites[id.site].fleet.row(&id.key).is_some());
        if self.sites[site].past.is_none() {
            self.listing.touch(changed.into_iter().map(|key| RowId { site, key }));
        }
    }

    /// Ends the recording, leaving the last requests.
    pub fn finish(&mut self, now: Time) {
        for site in &mut self.sites {
            site.pass_time(now);
            site.stop_recording(now);
            site.flush();
        }
    }

    /// Brings the table up to date. Returns whether the screen now needs a frame.
    pub fn refresh(&mut self) -> bool {
        self.apply_filter();
        // Other views show rows that the table does not.
        let everything = !matches!(self.context(), Context::Table | Context::Filter | Context::Kiosk);
        let is_visible = |id: &RowId| everything || self.drawn.rows().any(|row| row == id);
        self.dirty |= self.listing.refresh(&self.sites, is_visible);
        self.dirty
    }

    pub fn on_drawn(&mut self, drawn: Drawn, now: Time) {
        if let Some(Editor { stage: Stage::Review { shown, .. }, .. }) = self.editor_mut() {
            *shown = drawn.review_shown;
        }
        (self.drawn, self.dirty) = (drawn, false);
        // While rows pour in, the selection stays on top. After that it follows its object.
        if !self.is_loading() {
            self.listing.select(self.listing.selected_index());
        }
        self.load_charts(now);
        self.watch_pods();
        self.look_up_namespaces(now);
    }

    fn load_charts(&mut self, now: Time) {
        for (index, site) in self.sites.iter_mut().enumerate() {
            let wants: Vec<_> =
                self.drawn.wants.iter().filter(|(own, _)| *own == index).map(|(_, want)| want).collect();
            let missing = site.charts.begin_loading(&wants, now);
            if !missing.is_empty() {
                site.flush();
                site.requests.push(Request::Series(missing));
            }
        }
        if let Some((index, want)) =
            self.drawn.chart.as_ref().filter(|(_, want)| want.key.kind() != Kind::MachineAutoscaler)
        {
            let site = &mut self.sites[*index];
            if site.charts.should_ask_remote(want, now) {
                site.requests.push(Request::Remote(want.clone(), site.fleet.hpa_of(&want.key)));
            }
        }
    }

    /// The selected row's pods are watched while they would explain more than its counts do.
    fn watch_pods(&mut self) {
        let needs_pods = |row: &&Row| row.finding("not-ready").is_some() || pods::would_help(row);
        let stuck = self.selected().filter(needs_pods).filter(|_| !self.settings.kiosk);
        let wanted = self.listing.selected().zip(stuck).map(|(id, row)| (id.site, row.autoscaler.target.clone()));
        if wanted != self.watched_pods {
            let old = mem::replace(&mut self.watched_pods, wanted.clone()).map(|(site, _)| (site, None));
            for (site, target) in old.into_iter().chain(wanted.map(|(site, target)| (site, Some(target)))) {
                self.sites[site].requests.push(Request::WatchPods(target));
            }
        }
    }

    fn say(&mut self, tone: Tone, text: impl Into<String>, now: Time) {
        self.flash = Some((Note::new(tone, text), now + FLASH));
    }
}
