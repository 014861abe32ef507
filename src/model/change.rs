use std::fmt;

use itertools::Itertools;

use super::{Autoscaler, Bounds, Key, Kind, Text, WrittenBounds};

/// One of an autoscaler's two bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    Min,
    Max,
}

impl Bound {
    pub const BOTH: [Self; 2] = [Self::Min, Self::Max];

    /// Its name in the `spec` of this kind.
    pub fn field(self, kind: Kind) -> &'static str {
        let [min, max] = kind.bound_fields();
        match self {
            Self::Min => min,
            Self::Max => max,
        }
    }

    /// `None` if the field is absent.
    pub fn of(self, bounds: WrittenBounds) -> Option<u32> {
        match self {
            Self::Min => bounds.min,
            Self::Max => bounds.max,
        }
    }

    pub fn set(self, bounds: &mut WrittenBounds, count: Option<u32>) {
        match self {
            Self::Min => bounds.min = count,
            Self::Max => bounds.max = count,
        }
    }

    /// Whether the API server gives this count to a manifest that omits the bound.
    pub fn is_server_default(self, kind: Kind, count: Option<u32>) -> bool {
        kind == Kind::HorizontalPodAutoscaler && self == Self::Min && count == Some(1)
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Min => "min",
            Self::Max => "max",
        })
    }
}

/// New bounds for one autoscaler, valid only while it is the same object with the old ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub key: Key,
    pub uid: Text,
    pub api_version: &'static str,
    pub from: WrittenBounds,
    pub to: WrittenBounds,
}

impl Change {
    pub fn of(autoscaler: &Autoscaler, to: WrittenBounds) -> Self {
        let Autoscaler { key, uid, api_version, written, .. } = autoscaler;
        Self { key: key.clone(), uid: uid.clone(), api_version, from: *written, to }
    }

    pub fn before(&self) -> Bounds {
        self.from.in_force(self.key.kind())
    }

    pub fn after(&self) -> Bounds {
        self.to.in_force(self.key.kind())
    }

    /// The bounds that it changes.
    pub fn bounds(&self) -> Vec<Bound> {
        Bound::BOTH.into_iter().filter(|bound| bound.of(self.from) != bound.of(self.to)).collect()
    }

    /// Whether `autoscaler` is still as this change expects to find it.
    pub fn guard_holds(&self, autoscaler: &Autoscaler) -> bool {
        autoscaler.uid == self.uid && autoscaler.written == self.from
    }

    /// Whether `autoscaler` is as this change leaves it.
    pub fn is_in_force(&self, autoscaler: &Autoscaler) -> bool {
        autoscaler.uid == self.uid && autoscaler.written == self.to
    }
}

/// `min 2 → 4, max 10 → 20`, leaving out a bound that stays.
impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (self.before(), self.after());
        let unset = |written: Option<u32>| if written.is_none() { " (unset)" } else { "" };
        let min =
            (self.from.min != self.to.min).then(|| format!("min {} → {}{}", before.min, after.min, unset(self.to.min)));
        let max = (self.from.max != self.to.max)
            .then(|| format!("max {} → {}{}", before.limit(), after.limit(), unset(self.to.max)));
        min.into_iter().chain(max).format(", ").fmt(formatter)
    }
}
