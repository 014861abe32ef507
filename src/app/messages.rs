//! What passes between the app and the loop that does its I/O.

use std::ops::Range;

use chrono::TimeDelta;

use super::{keys::Action, listing::RowId, series_cache::SeriesQuery};
use crate::{
    edit::{JournalEntries, Plan, Undo},
    history::Series,
    model::{ApiUsage, Change, Fault, Key, Scope, TargetKey, Text, Time},
    source::{Inspected, Updates},
    store::{Batch, PastRows, RowSelection, TimelineEntry},
};

/// Something for the loop to do to the terminal, or to itself.
#[derive(Debug, PartialEq)]
pub enum Command {
    Quit,
    Suspend,
    Bell,
    Copy(String),
    /// Start again with these contexts.
    Switch(Vec<Text>),
}

/// Something to ask of one cluster, or of its part of the store.
#[derive(Debug)]
pub enum Request {
    Follow(Scope),
    /// An autoscaler and, for a ScaledObject, its HPA. `None` stops.
    Inspect(Option<(Key, Option<Key>)>),
    Examine(TargetKey),
    WatchPods(Option<TargetKey>),
    ApiUsage,
    Namespaces,
    HasNamespace(Text),
    LoadJournal,
    /// The number tells this editor's answers from those of one that was cancelled.
    Edit(u64, EditRequest),
    Store(Batch),
    Series(Vec<SeriesQuery>),
    /// With the HPA that Prometheus knows the row by.
    Remote(SeriesQuery, Key),
    RowsAt(Time, RowSelection),
    Moves(Scope, Time),
}

#[derive(Debug)]
pub enum EditRequest {
    CheckRights(Vec<Key>),
    Check(Vec<Change>),
    CheckUndo(Undo),
    Apply(Plan),
}

pub enum Response {
    Updates(Updates),
    Inspected(Inspected),
    ApiUsage(ApiUsage),
    Namespaces(Vec<Text>),
    HasNamespace(Text, Result<bool, Fault>),
    Journal(Result<JournalEntries, Text>),
    Edit(u64, EditReply),
    /// With what to say about the store, and whether it is another one that needs every row again.
    Stored {
        notice: Option<Text>,
        changed_store: bool,
    },
    Series(Vec<(SeriesQuery, Series)>),
    Remote(Result<Series, Text>),
    RowsAt(Time, RowSelection, PastRows),
    Moves(Vec<TimelineEntry>),
}

pub enum EditReply {
    Forbidden(Vec<Key>),
    Checked(Plan),
    /// Why an undo could not be planned.
    NoUndo(String),
    Applied(Plan),
}

/// What drawing a frame found out.
#[derive(Debug, Default)]
pub struct FrameInfo {
    /// When the frame goes out of date through time alone.
    pub expires: Option<Time>,
    /// The index of the table's first visible row.
    pub offset: usize,
    /// How many lines the topmost list or page shows, and how far it can scroll.
    pub page: usize,
    pub last_position: usize,
    pub review_shown: bool,
    pub click_areas: Vec<ClickArea>,
    /// The history that it drew, or would have, with the cluster of each.
    pub wants: Vec<(usize, SeriesQuery)>,
    /// The large chart's, among those, the moment under its cursor, and its length.
    pub chart: Option<(usize, SeriesQuery)>,
    pub cursor: Option<Time>,
    pub range: Option<TimeDelta>,
}

impl FrameInfo {
    pub fn rows(&self) -> impl Iterator<Item = &RowId> {
        self.click_areas.iter().filter_map(|area| if let ClickTarget::Row(id) = &area.target { Some(id) } else { None })
    }
}

/// Something on screen that can be clicked.
#[derive(Debug)]
pub struct ClickArea {
    pub columns: Range<u16>,
    pub line: u16,
    pub target: ClickTarget,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ClickTarget {
    Row(RowId),
    /// An entry of a picker or of another list.
    Item(usize),
    Action(Action),
}
