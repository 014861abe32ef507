//! What autoscalers did in the past.
//!
//! ```text
//! fleet ─▶ Recorder ─▶ Batch ─▶ Archive (SQLite, on its own thread) ─▶ Series ─▶ charts, statistics
//!                                                      Prometheus ─▶ Series, under the archive's
//! ```

mod archive;
pub mod prometheus;
mod recorder;
mod series;
pub mod statistics;
pub mod store;
mod store_handle;
mod window;

pub use archive::{Among, Archive, Limits, Move, Place, Recalled};
pub use recorder::{Batch, Recorder};
pub use series::{Load, Origin, Reading, Series};
pub use store_handle::StoreHandle;
pub use window::{Bucket, Window};

use chrono::TimeDelta;

/// Time that nobody watched is a gap once it is longer than this.
pub const SHORTEST_GAP: TimeDelta = TimeDelta::seconds(10);
