use std::fmt;

use super::{Autoscaler, Bound, Bounds, Key, Text, WrittenBounds};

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
        self.key.kind().in_force(self.from)
    }

    pub fn after(&self) -> Bounds {
        self.key.kind().in_force(self.to)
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
        let mut parts = Vec::new();
        if self.from.min != self.to.min {
            parts.push(format!("min {} → {}{}", before.min, after.min, unset(self.to.min)));
        }
        if self.from.max != self.to.max {
            parts.push(format!("max {} → {}{}", before.limit(), after.limit(), unset(self.to.max)));
        }
        formatter.write_str(&parts.join(", "))
    }
}
