//! What the user typed, and the change that it means for one autoscaler.

use std::str::FromStr;

use crate::{
    kinds,
    model::{Autoscaler, Bounds, Change, WrittenBounds},
};

/// A bound as typed: `12`, `+2` or `-1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Amount {
    Exactly(u32),
    By(i64),
}

impl FromStr for Amount {
    type Err = String;

    /// The error completes a sentence that begins with the bound's name.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
        if text.is_empty() {
            return Err("is empty".to_owned());
        }
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err("is not a whole number".to_owned());
        }
        let count = digits.parse::<u32>().ok().filter(|count| *count <= Bounds::LARGEST).ok_or_else(too_large)?;
        Ok(match text.as_bytes()[0] {
            b'+' => Self::By(count.into()),
            b'-' => Self::By(-i64::from(count)),
            _ => Self::Exactly(count),
        })
    }
}

fn too_large() -> String {
    format!("is too large: the most is {}", Bounds::LARGEST)
}

/// `None` leaves a bound as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BoundsInput {
    min: Option<Amount>,
    max: Option<Amount>,
}

impl BoundsInput {
    /// Reads what was typed for min and for max.
    pub fn parse([min, max]: &[Option<String>; 2]) -> Result<Self, String> {
        let amount = |name, text: &Option<String>| {
            text.as_deref().map(str::parse).transpose().map_err(|reason| format!("{name} {reason}"))
        };
        Ok(Self { min: amount("min", min)?, max: amount("max", max)? })
    }

    /// The change, `None` if there is none to make, or why it cannot be made.
    ///
    /// These are the rules that a server may fail to enforce: KEDA's and OpenShift's webhooks let
    /// everything through while they are down. Whether an HPA's min may be 0 is for the dry run.
    pub fn change(self, autoscaler: &Autoscaler) -> Result<Option<Change>, String> {
        let kind = autoscaler.key.kind();
        if let Some(refusal) = kind.bounds.refusal() {
            return Err(refusal);
        }
        if let Some(owner) = &autoscaler.works_for {
            let (title, name) = (owner.kind().title, owner.name());
            return Err(format!(
                "its bounds belong to {title} {name}, which cannot be read; its operator would undo an edit here"
            ));
        }
        let (written, old) = (autoscaler.written, autoscaler.bounds());
        let new = Bounds { min: resolve("min", self.min, old.min)?, max: resolve("max", self.max, old.max)? };
        if new == old {
            return Ok(None);
        }
        if new.max < kind.least_max {
            return Err(format!("max must be at least {}", kind.least_max));
        }
        if new.min > new.max {
            return Err(format!("min {} is above max {}", new.min, new.max));
        }
        kinds::of(kind).check_bounds(autoscaler, new)?;
        // A field that is absent stays absent unless its value changes.
        let min = if new.min == old.min { written.min } else { Some(new.min) };
        let max = if new.max == old.max { written.max } else { Some(new.max) };
        Ok(Some(Change::of(autoscaler, WrittenBounds { min, max })))
    }
}

fn resolve(name: &str, amount: Option<Amount>, old: u32) -> Result<u32, String> {
    match amount {
        None => Ok(old),
        Some(Amount::Exactly(count)) => Ok(count),
        Some(Amount::By(step)) => match u32::try_from(i64::from(old) + step) {
            Ok(count) if count <= Bounds::LARGEST => Ok(count),
            _ if step < 0 => Err(format!("{name} cannot be negative: {old} less {}", -step)),
            _ => Err(format!("{name} {}", too_large())),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::{
        fixture::Hpa,
        samples::{Keda, SCALED_OBJECT},
    };

    fn input(hpa: &Hpa, min: &str, max: &str) -> Result<String, String> {
        let change = BoundsInput::parse(&[min, max].map(|text| (text != "keep").then(|| text.to_owned())))?
            .change(&hpa.autoscaler)?;
        Ok(change.map(|change| change.to_string()).unwrap_or_default())
    }

    #[test]
    fn amounts_are_absolute_or_relative() {
        let hpa = Hpa::at(2);
        assert_eq!(input(&hpa, "004", " 20 ").unwrap(), "min 2 → 4, max 10 → 20");
        assert_eq!(input(&hpa, "-1", "+5").unwrap(), "min 2 → 1, max 10 → 15");
        assert_eq!(input(&hpa, "keep", "2147483647").unwrap(), "max 10 → ∞");
        assert_eq!(input(&hpa, "+0", "10").unwrap(), "");
    }

    #[test]
    fn each_refusal_names_its_reason() {
        for (min, max, reason) in [
            ("11", "keep", "min 11 is above max 10"),
            ("0", "0", "max must be at least 1"),
            ("", "keep", "min is empty"),
            ("1.5", "keep", "min is not a whole number"),
            ("+", "keep", "min is not a whole number"),
            ("-3", "keep", "min cannot be negative: 2 less 3"),
            ("keep", "2147483648", "max is too large: the most is 2147483647"),
            ("keep", "99999999999999999999999", "max is too large: the most is 2147483647"),
            ("keep", "+2147483647", "max is too large: the most is 2147483647"),
        ] {
            assert_eq!(input(&Hpa::at(2), min, max).unwrap_err(), reason);
        }
    }

    #[test]
    fn a_scaled_objects_absent_bound_stays_absent() {
        let so = Hpa::at(2).named(SCALED_OBJECT, "web").with(|so| so.written = WrittenBounds::default());
        let change = BoundsInput { min: Some(Amount::Exactly(0)), max: Some(Amount::By(1)) }.change(&so.autoscaler);
        assert_eq!(change.unwrap().unwrap().to, WrittenBounds { min: None, max: Some(101) });
    }

    #[test]
    fn kedas_rules_for_zero_are_checked_here() {
        let so = |idle| Hpa::at(2).keda(Keda { idle, ..Keda::default() });
        assert!(input(&so(Some(0)), "0", "keep").unwrap_err().contains("idleReplicaCount"));
        assert!(input(&so(None), "0", "keep").unwrap_err().contains("CPU and memory triggers"));
    }
}
