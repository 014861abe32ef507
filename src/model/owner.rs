use std::fmt;

use super::{Bound, Text};

/// Whatever keeps an autoscaler's manifest, and so may put an edit back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub kind: OwnerKind,
    pub name: Text,
    /// The object carries the owner's own mark for "leave this one alone".
    pub exempt: bool,
    pub manifest: Manifest,
}

/// What the object shows of the manifest that its owner deploys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    pub min: Declared,
    pub max: Declared,
    /// It is deployed with server-side apply, as Helm 4 does and Helm 3 does not.
    pub server_side: bool,
}

/// Whether a manifest sets a bound. No tool puts back a bound that its manifest omits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Declared {
    Yes,
    No,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OwnerKind {
    ArgoCd,
    FluxKustomization,
    FluxHelmRelease,
    Helm,
    Knative,
    /// Any other controlling owner, by its kind.
    Controller(Text),
}

impl Owner {
    /// An owner of whose manifest nothing is known.
    pub fn new(kind: OwnerKind, name: impl Into<Text>) -> Self {
        Self { kind, name: name.into(), exempt: false, manifest: Manifest::default() }
    }
}

impl Manifest {
    pub fn declares(self, bound: Bound) -> Declared {
        match bound {
            Bound::Min => self.min,
            Bound::Max => self.max,
        }
    }
}

impl OwnerKind {
    /// The name used in JSON.
    pub fn id(&self) -> &str {
        match self {
            Self::ArgoCd => "ArgoCD",
            Self::FluxKustomization | Self::FluxHelmRelease => "Flux",
            Self::Helm => "Helm",
            Self::Knative => "Knative",
            Self::Controller(kind) => kind,
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match &self.kind {
            OwnerKind::ArgoCd => "Argo CD app",
            OwnerKind::FluxKustomization => "Flux Kustomization",
            OwnerKind::FluxHelmRelease => "Flux HelmRelease",
            OwnerKind::Helm => "Helm release",
            OwnerKind::Knative => "Knative revision",
            OwnerKind::Controller(kind) => kind,
        };
        write!(formatter, "{what} {}", self.name)
    }
}
