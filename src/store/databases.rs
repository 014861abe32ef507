//! Chooses where new history goes, and where older history is read from.

use std::{cell::RefCell, path::Path};

use super::{Location, StoreMode, file, reader::Reader, sqlite, writer::Writer};
use crate::model::Text;

pub struct Databases {
    pub writer: Writer,
    /// The writer's file, unless it is in memory.
    pub disk: Option<Location>,
    /// The file that is only read, under a writer in memory.
    pub reader: Option<RefCell<Reader>>,
    /// Why the writer is in memory, if it was meant to be on disk.
    pub write_failure: Option<Text>,
    /// What the user should know about this choice.
    pub notice: Option<Text>,
}

impl Databases {
    pub fn open(mode: StoreMode) -> anyhow::Result<Self> {
        match mode {
            StoreMode::ReadWrite(location) if location.shared && file::would_migrate(&location) => {
                let notice = format!(
                    "History is kept in memory only. {} has an older format, which `scaletop record` upgrades. Then restart this dashboard.",
                    location.path.display()
                );
                Ok(Self { notice: Some(notice.into()), ..Self::read_only(&location)? })
            }
            StoreMode::Record(location) | StoreMode::ReadWrite(location) => Self::on_disk(location),
            StoreMode::ReadOnly(location) => Self::read_only(&location),
            StoreMode::Memory => Self::in_memory(),
        }
    }

    /// What to use now that a write to `location` has failed: a new store if it is damaged, or else memory.
    pub fn after_failure(location: Location, error: &anyhow::Error) -> anyhow::Result<Self> {
        if sqlite::is_damage(error)
            && let Ok(set_aside) = file::set_aside_if_damaged(&location)
        {
            let databases = Self::on_disk(location)?;
            let notice = set_aside.as_deref().map(damage_notice).or(databases.notice);
            return Ok(Self { notice, ..databases });
        }
        Self::unwritable(&location, error)
    }

    pub fn in_memory() -> anyhow::Result<Self> {
        Ok(Self::with_writer(Writer::in_memory()?))
    }

    fn with_writer(writer: Writer) -> Self {
        Self { writer, disk: None, reader: None, write_failure: None, notice: None }
    }

    fn on_disk(location: Location) -> anyhow::Result<Self> {
        match file::open(&location) {
            Ok(opened) => Ok(Self {
                disk: Some(location),
                notice: opened.set_aside.as_deref().map(damage_notice),
                ..Self::with_writer(Writer::new(opened.connection))
            }),
            Err(error) => Self::unwritable(&location, &error),
        }
    }

    fn read_only(location: &Location) -> anyhow::Result<Self> {
        let mut databases = Self::in_memory()?;
        let path = location.path.display();
        match Reader::open(&location.path) {
            Ok(Some(reader)) => databases.reader = Some(RefCell::new(reader)),
            Ok(None) if location.shared => databases.notice = Some(format!("There is no store at {path}.").into()),
            Ok(None) => {}
            Err(error) => databases.notice = Some(format!("Cannot read the store {path}: {error}.").into()),
        }
        Ok(databases)
    }

    fn unwritable(location: &Location, error: &anyhow::Error) -> anyhow::Result<Self> {
        let mut databases = Self::read_only(location)?;
        let failure = format!("Cannot write {}: {error}.", location.path.display());
        // A team's store is meant to be read-only to all but its recorder.
        let is_as_meant = location.shared && databases.reader.is_some() && sqlite::is_read_only(error);
        if !is_as_meant {
            databases.notice = Some(format!("History is kept in memory only. {failure}").into());
        }
        databases.write_failure = Some(failure.into());
        Ok(databases)
    }
}

fn damage_notice(set_aside: &Path) -> Text {
    format!("The store was damaged, and has been set aside as {}.", set_aside.display()).into()
}
