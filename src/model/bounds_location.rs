//! Where an object keeps its min and max, and so how they are edited.

use serde_json::{Value, json};

use super::Bound;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoundsLocation {
    /// Integer fields of `spec`.
    Spec { min: &'static str, max: &'static str },
    /// Annotations, which hold integers as strings.
    Annotations { min: &'static str, max: &'static str },
    /// They are shown and cannot be edited. The text says where they live: `the autoscaler's flags`.
    Elsewhere(&'static str),
    /// It has no min or max, only the limits in [`super::Autoscaler::resource_limits`].
    None,
}

impl BoundsLocation {
    /// Why a kind with these bounds cannot be edited, if it cannot.
    pub fn refusal(self) -> Option<String> {
        match self {
            Self::Spec { .. } | Self::Annotations { .. } => None,
            Self::Elsewhere(place) => Some(format!("its bounds cannot be edited from here: they are set in {place}")),
            Self::None => Some("it has no min or max".to_owned()),
        }
    }

    /// The keys that lead from the top of the object to this bound. There are none if it cannot be edited.
    pub fn path(self, bound: Bound) -> Vec<&'static str> {
        let pick = |min, max| if bound == Bound::Min { min } else { max };
        match self {
            Self::Spec { min, max } => vec!["spec", pick(min, max)],
            Self::Annotations { min, max } => vec!["metadata", "annotations", pick(min, max)],
            Self::Elsewhere(_) | Self::None => Vec::new(),
        }
    }

    /// The same path as a JSON Pointer.
    pub fn pointer(self, bound: Bound) -> String {
        self.path(bound).iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
    }

    /// A count as the object holds it. An absent one is `null`.
    pub fn to_json(self, count: Option<u32>) -> Value {
        match self {
            Self::Annotations { .. } => json!(count.map(|count| count.to_string())),
            _ => json!(count),
        }
    }

    pub fn read(self, object: &Value, bound: Bound) -> Option<u32> {
        match object.pointer(&self.pointer(bound))? {
            Value::String(count) => count.parse().ok(),
            count => count.as_u64()?.try_into().ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_in_an_annotation_is_a_string_under_an_escaped_key() {
        let location = BoundsLocation::Annotations { min: "example.com/min", max: "example.com/max" };
        assert_eq!(location.pointer(Bound::Max), "/metadata/annotations/example.com~1max");
        let object = json!({"metadata": {"annotations": {"example.com/max": location.to_json(Some(7))}}});
        assert_eq!(object["metadata"]["annotations"]["example.com/max"], "7");
        assert_eq!(Bound::BOTH.map(|bound| location.read(&object, bound)), [None, Some(7)]);
    }
}
