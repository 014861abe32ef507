use std::fmt;

use serde::Serialize;

use super::Kind;

/// The bounds in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub min: u32,
    pub max: u32,
}

impl Bounds {
    /// The largest count that the API accepts. Knative writes it as max to mean "no limit".
    pub const LARGEST: u32 = i32::MAX.unsigned_abs();

    pub fn limit(self) -> Limit {
        Limit((self.max != Self::LARGEST).then_some(self.max))
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "min {}, max {}", self.min, self.limit())
    }
}

/// A max as people read it: a number, or `∞`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit(pub Option<u32>);

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(max) => max.fmt(formatter),
            None => formatter.pad("∞"),
        }
    }
}

/// The bounds as the object holds them. Guards and undo must tell an absent field from its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct WrittenBounds {
    pub min: Option<u32>,
    pub max: Option<u32>,
}

impl WrittenBounds {
    pub fn in_force(self, kind: Kind) -> Bounds {
        let (min, max) = match kind {
            Kind::HorizontalPodAutoscaler => (1, Bounds::LARGEST),
            Kind::ScaledObject => (0, 100),
            Kind::MachineAutoscaler => (0, Bounds::LARGEST),
        };
        Bounds { min: self.min.unwrap_or(min), max: self.max.unwrap_or(max) }
    }
}
