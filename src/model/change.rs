use std::fmt;

use itertools::Itertools;

use super::{Autoscaler, Bounds, Key, Text, WrittenBounds};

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
