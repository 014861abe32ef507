use std::fmt;

use serde::{Deserialize, Serialize};

use super::Text;

/// What an API server says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub distribution: Distribution,
    /// Kubernetes' own version, such as `1.34.3`.
    pub version: Text,
    /// The distribution's release, where it numbers its own and lets us read it.
    pub release: Option<Text>,
    /// The versions of the `autoscaling` group that it serves.
    pub autoscaling: Vec<&'static str>,
}

impl Server {
    pub fn minor(&self) -> Option<Minor> {
        Minor::of(&self.version)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Distribution {
    Kubernetes,
    Eks,
    Gke,
    Aks,
    OpenShift,
    K3s,
    Rke2,
}

impl TryFrom<String> for Distribution {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let all = [Self::Kubernetes, Self::Eks, Self::Gke, Self::Aks, Self::OpenShift, Self::K3s, Self::Rke2];
        let found = all.into_iter().find(|known| known.to_string().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            format!(
                "unknown distribution `{name}`, expected one of {}",
                all.map(|known| known.to_string().to_lowercase()).join(", ")
            )
        })
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Kubernetes => "Kubernetes",
            Self::Eks => "EKS",
            Self::Gke => "GKE",
            Self::Aks => "AKS",
            Self::OpenShift => "OpenShift",
            Self::K3s => "k3s",
            Self::Rke2 => "RKE2",
        })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.release, self.distribution) {
            (Some(release), distribution) => write!(formatter, "{distribution} {release} ({})", self.version),
            (None, Distribution::OpenShift) => write!(formatter, "OpenShift ({})", self.version),
            (None, distribution) => write!(formatter, "{distribution} {}", self.version),
        }
    }
}

/// A `major.minor` release, the unit in which support is promised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "&str", into = "String")]
pub struct Minor(pub u16, pub u16);

impl Minor {
    /// Reads the start of `v1.34.3-eks-1a2b` or `4.18`.
    pub fn of(version: &str) -> Option<Self> {
        let (major, rest) = version.strip_prefix('v').unwrap_or(version).split_once('.')?;
        let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(Self(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl TryFrom<&str> for Minor {
    type Error = &'static str;

    fn try_from(version: &str) -> Result<Self, Self::Error> {
        Self::of(version).ok_or("expected a version such as 1.34")
    }
}

impl From<Minor> for String {
    fn from(minor: Minor) -> Self {
        minor.to_string()
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}
