use std::fmt;

use super::Text;

/// Whatever keeps an autoscaler's manifest, and so may put an edit back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub kind: OwnerKind,
    pub name: Text,
    /// The object carries the owner's own mark for "leave this one alone".
    pub exempt: bool,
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
