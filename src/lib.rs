//! `top` for Kubernetes autoscalers.

pub mod analysis;
pub mod model;
