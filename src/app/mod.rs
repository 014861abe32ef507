//! The dashboard's state and event loop.
//!
//! [`App`] does no I/O. Input and [`Response`] change it, and it leaves [`Request`]s for the loop to run.

mod cluster_state;
mod editing;
pub mod editor;
mod event_loop;
mod frame_limiter;
mod input;
mod jobs;
pub mod keys;
pub mod listing;
pub mod messages;
mod namespaces;
mod past;
pub mod picker;
pub mod series_cache;
mod type_ahead;
mod view;

use std::{collections::BTreeSet, mem};

use chrono::TimeDelta;

pub use cluster_state::ClusterState;
use cluster_state::Effect;
use editor::{Editor, Stage};
pub use event_loop::{Exit, Screen, run};
pub use input::PAGE_TIME;
pub use jobs::{Backend, answer_from_store};
use keys::{Keymap, Mode};
use listing::{Listing, RowId, RowSource};
use messages::{Command, FrameInfo, Request, Response};
pub use past::{Coverage, Past, RANGES};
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
    pub clusters: Vec<ClusterState>,
    pub listing: Listing,
    /// They are all of one cluster.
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
    pub frame: FrameInfo,
    /// The selected row's target, while its pods are being watched.
    watched_pods: Option<(usize, TargetKey)>,
    /// The clusters that have yet to say how they stood at the moment.
    travelling: BTreeSet<usize>,
    commands: Vec<Command>,
    edit_number: u64,
    namespaces: namespaces::Namespaces,
    type_ahead: type_ahead::TypeAhead,
    /// Something other than a row has changed since the last frame.
    dirty: bool,
}

impl App {
    pub fn new(identities: Vec<Identity>, settings: Settings, now: Time) -> Self {
        Self {
            clusters: identities
                .into_iter()
                .map(|identity| ClusterState::new(identity, settings.labels.is_some()))
                .collect(),
            settings,
            listing: Listing::default(),
            marks: BTreeSet::new(),
            views: Vec::new(),
            inspection: None,
            moment: None,
            range: None,
            first_page: now,
            flash: None,
            frame: FrameInfo::default(),
            watched_pods: None,
            travelling: BTreeSet::new(),
            commands: Vec::new(),
            edit_number: 0,
            namespaces: namespaces::Namespaces::default(),
            type_ahead: type_ahead::TypeAhead::default(),
            dirty: true,
        }
    }

    pub fn row(&self, id: &RowId) -> Option<&Row> {
        self.clusters[id.cluster].shown().row(&id.key)
    }

    pub fn selected(&self) -> Option<&Row> {
        self.row(self.listing.selected()?)
    }

    /// The index of the cluster that the keys act on: the open view's, or else the selected row's.
    pub fn focus(&self) -> usize {
        let selected = || self.listing.selected().map(|id| id.cluster);
        self.views.iter().rev().find_map(|view| view.cluster).or_else(selected).unwrap_or(0)
    }

    pub fn cluster(&self) -> &ClusterState {
        &self.clusters[self.focus()]
    }

    pub fn is_loading(&self) -> bool {
        self.clusters.iter().any(|cluster| cluster.fleet().is_loading())
    }

    /// What the app wants done, with the index of the cluster that each is for.
    pub fn take_requests(&mut self) -> Vec<(usize, Request)> {
        let of_cluster = |(index, cluster): (usize, &mut ClusterState)| {
            mem::take(&mut cluster.requests).into_iter().map(move |request| (index, request))
        };
        self.clusters.iter_mut().enumerate().flat_map(of_cluster).collect()
    }

    /// Whether the user is waiting for this news, so that its frame should not.
    fn awaits(&self, cluster: usize, news: &Response) -> bool {
        match news {
            Response::Updates(updates) => {
                self.listing.is_touched() && matches!(updates.last(), Some((_, Update::Feed(_, Progress::Live))))
            }
            Response::Series(answers) => answers.iter().any(|(want, _)| self.clusters[cluster].series.is_loading(want)),
            Response::Edit(..) | Response::RowsAt(..) | Response::Inspected(_) | Response::Moves(_) => true,
            _ => false,
        }
    }

    pub fn on_response(&mut self, index: usize, news: Response, now: Time) {
        let cluster = &mut self.clusters[index];
        match news {
            Response::Updates(updates) => {
                return updates.into_iter().for_each(|(time, update)| self.on_update(index, update, time));
            }
            Response::Stored { notice, changed_store } => {
                changed_store.then(|| cluster.stop_recording(now));
                self.dirty |= mem::replace(&mut cluster.store_notice, notice) != cluster.store_notice;
                return;
            }
            Response::Series(answers) => cluster.series.on_loaded(answers, now),
            Response::Remote(answer) => cluster.series.on_remote(answer),
            Response::RowsAt(moment, RowSelection::Keys(_), past_rows) => self.glimpse(index, moment, past_rows.rows),
            Response::RowsAt(moment, RowSelection::Scope(_), past_rows) => self.arrive(index, moment, past_rows),
            Response::Moves(moves) => cluster.moves = Some(moves),
            Response::ApiUsage(usage) => cluster.api_usage = Some(usage),
            Response::Journal(journal_entries) => cluster.journal_entries = journal_entries,
            Response::Namespaces(names) => {
                if let Some(View { kind: ViewKind::Picker(picker), .. }) = self.views.last_mut() {
                    picker.offer_namespaces(names);
                }
            }
            Response::HasNamespace(name, answer) => self.namespaces.take_answer(index, &name, answer),
            Response::Inspected(news) => match (&mut self.inspection, news) {
                (Some(inspection), Inspected::Manifest(manifest)) => inspection.manifest = Some(manifest),
                (Some(inspection), Inspected::Events(events)) => inspection.events = Some(events),
                (None, _) => {}
            },
            Response::Edit(edit_number, reply) if edit_number == self.edit_number => self.on_edit_reply(reply, now),
            Response::Edit(..) => {}
        }
        self.dirty = true;
    }

    fn on_update(&mut self, cluster: usize, update: Update, time: Time) {
        self.dirty |= !update.is_about_rows();
        let rescoped = matches!(update, Update::Scope(..));
        let effect = self.clusters[cluster].apply(update, time);
        self.take_in(cluster, effect);
        if rescoped {
            let scope = self
                .clusters
                .iter()
                .map(|cluster| cluster.fleet().scope().clone())
                .reduce(Scope::union)
                .unwrap_or_default();
            self.listing.set_scope(scope, &self.clusters);
        }
    }

    /// Does what has fallen due, and sends the store what is new. It is called every second.
    pub fn on_time(&mut self, now: Time) {
        let on_timeline = matches!(self.view(), Some(ViewKind::Timeline));
        for index in 0..self.clusters.len() {
            let effect = self.clusters[index].pass_time(now);
            self.take_in(index, effect);
            let cluster = &mut self.clusters[index];
            cluster.flush();
            if on_timeline
                && cluster.requests.iter().any(|request| matches!(request, Request::Store(batch) if batch.len() > 1))
            {
                cluster
                    .requests
                    .push(Request::Moves(self.listing.scope().clone(), self.moment.unwrap_or(Time::MAX_UTC)));
            }
        }
        if self.frame.expires.is_some_and(|time| time <= now) {
            self.flash.take_if(|(_, until)| *until <= now);
            self.dirty = true;
        }
        self.load_charts(now);
        self.look_up_namespaces(now);
    }

    fn take_in(&mut self, cluster: usize, Effect { changed, alarm }: Effect) {
        self.commands.extend((alarm && self.settings.bell).then_some(Command::Bell));
        self.marks.retain(|id| self.clusters[id.cluster].fleet().row(&id.key).is_some());
        if self.clusters[cluster].past.is_none() {
            self.listing.touch(changed.into_iter().map(|key| RowId { cluster, key }));
        }
    }

    /// Ends the recording, leaving the last requests.
    pub fn finish(&mut self, now: Time) {
        for cluster in &mut self.clusters {
            cluster.pass_time(now);
            cluster.stop_recording(now);
            cluster.flush();
        }
    }

    /// Brings the table up to date. Returns whether the screen now needs a frame.
    pub fn refresh(&mut self) -> bool {
        self.apply_filter();
        // Other views show rows that the table does not.
        let everything = !matches!(self.mode(), Mode::Table | Mode::Filter | Mode::Kiosk);
        let is_visible = |id: &RowId| everything || self.frame.rows().any(|row| row == id);
        self.dirty |= self.listing.refresh(&self.clusters, is_visible);
        self.dirty
    }

    pub fn on_drawn(&mut self, frame: FrameInfo, now: Time) {
        if let Some(Editor { stage: Stage::Review { shown, .. }, .. }) = self.editor_mut() {
            *shown = frame.review_shown;
        }
        (self.frame, self.dirty) = (frame, false);
        // While rows pour in, the selection stays on top. After that it follows its object.
        if !self.is_loading() {
            self.listing.select(self.listing.selected_index());
        }
        self.load_charts(now);
        self.watch_pods();
        self.look_up_namespaces(now);
    }

    fn load_charts(&mut self, now: Time) {
        for (index, cluster) in self.clusters.iter_mut().enumerate() {
            let wants: Vec<_> =
                self.frame.wants.iter().filter(|(own, _)| *own == index).map(|(_, want)| want).collect();
            let missing = cluster.series.begin_loading(&wants, now);
            if !missing.is_empty() {
                cluster.flush();
                cluster.requests.push(Request::Series(missing));
            }
        }
        if let Some((index, want)) =
            self.frame.chart.as_ref().filter(|(_, want)| want.key.kind() != Kind::MachineAutoscaler)
        {
            let cluster = &mut self.clusters[*index];
            if cluster.series.should_ask_remote(want, now) {
                cluster.requests.push(Request::Remote(want.clone(), cluster.fleet().hpa_of(&want.key)));
            }
        }
    }

    /// The selected row's pods are watched while they would explain more than its counts do.
    fn watch_pods(&mut self) {
        let needs_pods = |row: &&Row| row.finding("not-ready").is_some() || pods::would_help(row);
        let stuck = self.selected().filter(needs_pods).filter(|_| !self.settings.kiosk);
        let wanted = self.listing.selected().zip(stuck).map(|(id, row)| (id.cluster, row.autoscaler.target.clone()));
        if wanted != self.watched_pods {
            let old = mem::replace(&mut self.watched_pods, wanted.clone()).map(|(cluster, _)| (cluster, None));
            for (cluster, target) in old.into_iter().chain(wanted.map(|(cluster, target)| (cluster, Some(target)))) {
                self.clusters[cluster].requests.push(Request::WatchPods(target));
            }
        }
    }

    fn say(&mut self, tone: Tone, text: impl Into<String>, now: Time) {
        self.flash = Some((Note::new(tone, text), now + FLASH));
    }
}
