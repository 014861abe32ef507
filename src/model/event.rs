use super::{Text, Time};

/// A Kubernetes Event about an autoscaler.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub last_seen: Option<Time>,
    pub is_warning: bool,
    pub reason: Text,
    pub message: Text,
    pub count: u32,
}
