//! One autoscaler's details and its YAML, which are kept up to date while either is open.

use std::mem;

use super::Scroll;
use crate::{
    app::listing::RowId,
    model::{Event, Fault, Text},
    source::Inspected,
};

pub struct Inspection {
    pub id: RowId,
    /// `None` is still on its way, here and in `events`.
    pub manifest: Option<Result<Vec<Text>, Fault>>,
    pub events: Option<Result<Vec<Event>, Fault>>,
    pub scroll: Scroll,
    page: InspectionPage,
    /// The page that this one was opened from, as it was left.
    under: Option<(InspectionPage, Scroll)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InspectionPage {
    Details,
    Yaml,
}

impl Inspection {
    pub fn new(id: RowId, page: InspectionPage) -> Self {
        Self { id, manifest: None, events: None, scroll: Scroll::default(), page, under: None }
    }

    pub fn page(&self) -> InspectionPage {
        self.page
    }

    pub fn open_page(&mut self, page: InspectionPage) {
        self.under = Some((self.page, mem::take(&mut self.scroll)));
        self.page = page;
    }

    pub fn has_page_under(&self) -> bool {
        self.under.is_some()
    }

    pub fn close_page(&mut self) {
        if let Some((page, scroll)) = self.under.take() {
            self.page = page;
            self.scroll = scroll;
        }
    }

    pub fn update(&mut self, inspected: Inspected) {
        match inspected {
            Inspected::Manifest(manifest) => self.manifest = Some(manifest),
            Inspected::Events(events) => self.events = Some(events),
        }
    }
}
