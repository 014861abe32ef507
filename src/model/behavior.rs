use std::fmt;

use itertools::Itertools;
use serde::Deserialize;

use super::{Quantity, plural, span};

/// An HPA's `spec.behavior`. Its absence is not its defaults: the controller takes another path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Behavior {
    pub up: Rules,
    pub down: Rules,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// In seconds. Unset falls back to a controller flag that a client cannot see.
    pub window: Option<u32>,
    pub select: Select,
    /// The annotation on its owner by which `select` is `Disabled`.
    pub disabled_by: Option<&'static str>,
    pub policies: Vec<Policy>,
    pub tolerance: Option<Quantity>,
}

/// Which of several policies applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Select {
    #[default]
    Max,
    Min,
    Disabled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    pub unit: PolicyUnit,
    pub value: u32,
    /// In seconds.
    pub period: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum PolicyUnit {
    Pods,
    Percent,
}

impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit {
            PolicyUnit::Pods => write!(formatter, "{} per {}", plural(self.value, "pod"), span(self.period)),
            PolicyUnit::Percent => write!(formatter, "{}% per {}", self.value, span(self.period)),
        }
    }
}

impl Rules {
    /// The rate limit in words: `4 pods per 15s or 100% per 15s, whichever is more`.
    pub fn rate(&self) -> String {
        let policies = self.policies.iter().join(" or ");
        match (self.select, self.policies.len()) {
            (Select::Disabled, _) => "disabled".to_owned(),
            (_, 0) => "the default rate".to_owned(),
            (_, 1) => policies,
            (Select::Max, _) => format!("{policies}, whichever is more"),
            (Select::Min, _) => format!("{policies}, whichever is less"),
        }
    }
}
