//! Pure functions over the model. The time is always an argument.

pub mod demand;
pub mod explain;
pub mod state;
pub mod summary;
pub mod support;

#[cfg(test)]
pub(crate) mod fixture;
