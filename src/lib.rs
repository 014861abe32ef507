//! `top` for Kubernetes autoscalers.

pub mod analysis;
pub mod cluster;
pub mod demo;
pub mod edit;
pub mod fleet;
pub mod history;
pub mod model;
pub mod source;
