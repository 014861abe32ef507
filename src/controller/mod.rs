//! The HPA controller's algorithm, as pure functions that know nothing of rows or clusters.
//!
//! One sync turns each metric into a [`Proposal`], keeps the largest, stabilises it over a window,
//! and cuts the result to the rate policies and the bounds with [`limit`].

mod limits;
mod proposal;
mod tolerance;

pub use limits::{Limit, Limited, limit, rules};
pub use proposal::{Basis, Pods, Proposal, Rounding, propose};
pub use tolerance::Tolerance;
