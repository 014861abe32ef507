//! What a ScaledObject has that an HPA does not.

use std::sync::LazyLock;

use crate::model::{Autoscaler, Bounds, Text, Time};

pub const PAUSED_SCALE_IN: &str = "autoscaling.keda.sh/paused-scale-in";
pub const PAUSED_SCALE_OUT: &str = "autoscaling.keda.sh/paused-scale-out";
pub const FORCE_ACTIVATION: &str = "autoscaling.keda.sh/force-activation";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// `paused` or `paused-replicas`. Either makes KEDA delete the HPA.
    pub paused: bool,
    /// A `paused-replicas` that is not a count. KEDA then neither scales nor sets one.
    pub invalid_pause: Option<Text>,
    pub scale_in_paused: bool,
    pub scale_out_paused: bool,
    /// `force-activation`: the triggers count as active whatever they read.
    pub forced_active: bool,
    /// `idleReplicaCount`: where KEDA puts the target while no trigger is active.
    pub idle: Option<u32>,
    /// `cooldownPeriod`, in seconds: how long after the last activity KEDA does that.
    pub cooldown: u32,
    /// `initialCooldownPeriod`, in seconds: how long after its creation KEDA first does that.
    pub initial_cooldown: u32,
    /// `pollingInterval`, in seconds.
    pub polling_interval: u32,
    pub last_active: Option<Time>,
    /// When its spec or its annotations were last written.
    pub written: Option<Time>,
    /// The triggers that KEDA cannot read, and for which its `fallback` makes up a value.
    pub in_fallback: Vec<Text>,
    /// The Kafka triggers that never ask for more replicas than the topic has partitions.
    pub capped_by_partitions: Vec<Text>,
    /// The name of its HPA, once KEDA has made one.
    pub hpa: Option<Text>,
    /// The bounds that its HPA really has.
    pub hpa_bounds: Option<Bounds>,
}

impl Settings {
    pub fn of(scaled_object: &Autoscaler) -> &Self {
        static NONE: LazyLock<Settings> = LazyLock::new(Settings::default);
        scaled_object.details.get().unwrap_or(&NONE)
    }
}
