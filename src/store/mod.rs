//! SQLite: where history is kept.

mod cluster_store;
pub mod file;
mod handle;
mod past_rows;
mod prune;
mod read;
mod record;
mod timeline;
mod write;

pub use cluster_store::{Limits, Store, StoreMode};
pub use file::{Location, check_readable};
pub use handle::StoreHandle;
pub use past_rows::{PastRows, RowSelection};
pub use read::{StoredChange, StoredSeries};
pub use record::{Batch, Field, Load, Observation, Record, SHORTEST_GAP, Value, WatchScope};
pub use timeline::{TimelineChange, TimelineEntry};
