use std::{borrow::Cow, fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    HorizontalPodAutoscaler,
    ScaledObject,
    MachineAutoscaler,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::HorizontalPodAutoscaler, Self::ScaledObject, Self::MachineAutoscaler];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::HorizontalPodAutoscaler => "HorizontalPodAutoscaler",
            Self::ScaledObject => "ScaledObject",
            Self::MachineAutoscaler => "MachineAutoscaler",
        }
    }

    pub fn short_name(self) -> &'static str {
        match self {
            Self::HorizontalPodAutoscaler => "hpa",
            Self::ScaledObject => "so",
            Self::MachineAutoscaler => "ma",
        }
    }

    pub fn group(self) -> &'static str {
        match self {
            Self::HorizontalPodAutoscaler => "autoscaling",
            Self::ScaledObject => "keda.sh",
            Self::MachineAutoscaler => "autoscaling.openshift.io",
        }
    }

    /// The name of the resource in URLs and RBAC rules.
    pub fn plural(self) -> &'static str {
        match self {
            Self::HorizontalPodAutoscaler => "horizontalpodautoscalers",
            Self::ScaledObject => "scaledobjects",
            Self::MachineAutoscaler => "machineautoscalers",
        }
    }

    /// What stands for the time of the last rescale when there is none. A node group never reports one.
    pub fn never_scaled(self) -> &'static str {
        if self == Self::MachineAutoscaler { "?" } else { "-" }
    }

    /// The fields of `spec` that hold min and max.
    pub fn bound_fields(self) -> [&'static str; 2] {
        match self {
            Self::ScaledObject => ["minReplicaCount", "maxReplicaCount"],
            Self::HorizontalPodAutoscaler | Self::MachineAutoscaler => ["minReplicas", "maxReplicas"],
        }
    }
}

/// Names one autoscaler. It is cheap to clone, and orders by namespace, then name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Arc<(Text, Text, Kind)>);

impl Key {
    pub fn new(kind: Kind, namespace: impl Into<Text>, name: impl Into<Text>) -> Self {
        Self(Arc::new((namespace.into(), name.into(), kind)))
    }

    pub fn namespace(&self) -> &Text {
        &self.0.0
    }

    pub fn name(&self) -> &Text {
        &self.0.1
    }

    pub fn kind(&self) -> Kind {
        self.0.2
    }

    /// Its name in a table: bare for an HPA, and with its kind otherwise, as `so/mailer`.
    pub fn label(&self) -> Cow<'_, str> {
        if self.kind() == Kind::HorizontalPodAutoscaler {
            self.name().as_str().into()
        } else {
            self.typed_name().into()
        }
    }

    /// `shop/checkout`, or `jobs/so/mailer`.
    pub fn path(&self) -> String {
        format!("{}/{}", self.namespace(), self.label())
    }

    /// `hpa/checkout`, as commands take it.
    pub fn typed_name(&self) -> String {
        format!("{}/{}", self.kind().short_name(), self.name())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace(), self.name())
    }
}
