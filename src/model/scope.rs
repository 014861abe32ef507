use std::fmt;

use itertools::Itertools;

use super::Text;

/// Which namespaces are looked at.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    All,
    Only(Vec<Text>),
}

impl Scope {
    pub fn one(namespace: impl Into<Text>) -> Self {
        Self::Only(vec![namespace.into()])
    }

    pub fn contains(&self, namespace: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(namespaces) => namespaces.iter().any(|known| *known == namespace),
        }
    }

    pub fn covers(&self, other: &Self) -> bool {
        match other {
            Self::All => *self == Self::All,
            Self::Only(namespaces) => namespaces.iter().all(|namespace| self.contains(namespace)),
        }
    }

    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Only(own), Self::Only(others)) => Self::Only(own.into_iter().chain(others).unique().collect()),
            _ => Self::All,
        }
    }

    /// One entry for each list that the scope takes; `None` is the whole cluster.
    pub fn parts(&self) -> Vec<Option<Text>> {
        match self {
            Self::All => vec![None],
            Self::Only(namespaces) => namespaces.iter().cloned().map(Some).collect(),
        }
    }

    /// Checks a typed name against the rule for namespaces, an RFC 1123 label.
    pub fn parse_namespace(name: &str) -> Result<Text, String> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if (1..=63).contains(&name.len()) && name.chars().all(allowed) {
            Ok(name.into())
        } else {
            Err("a namespace is 1 to 63 lower-case letters, digits and hyphens".to_owned())
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => formatter.write_str("all namespaces"),
            Self::Only(namespaces) if namespaces.len() == 1 => write!(formatter, "namespace {}", namespaces[0]),
            Self::Only(namespaces) => write!(formatter, "namespaces {}", namespaces.iter().join(", ")),
        }
    }
}
