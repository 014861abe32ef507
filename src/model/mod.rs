//! Plain types that every other module speaks. Nothing here does I/O.

mod autoscaler;
mod behavior;
mod bounds;
mod change;
mod event;
mod fault;
mod key;
mod metric;
mod owner;
mod quantity;
mod row;
mod scope;
mod server;
mod target;
mod text;
mod time;

pub use autoscaler::{Autoscaler, Condition, Particulars, Status, Writer, Writers};
pub use behavior::{Behavior, Policy, PolicyUnit, Rules, Select};
pub use bounds::{Bounds, Limit, WrittenBounds};
pub use change::Change;
pub use event::Event;
pub use fault::{Fault, FaultKind};
pub use key::{Key, Kind};
pub use metric::{Aim, Metric, MetricSource, Unit};
pub use owner::{Owner, OwnerKind};
pub use quantity::{Notation, Quantity};
pub use row::{Row, State, Tone};
pub use scope::Scope;
pub use server::{Distribution, Minor, Server};
pub use target::{Replicas, TargetKey, TargetKind, TargetStatus};
pub use text::{Text, or_unknown, plural};
pub use time::{Time, age, span};
