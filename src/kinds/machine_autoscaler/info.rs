use crate::model::{Bound, Bounds, BoundsLocation, Kind, KindInfo, Origin, RowsPerObject};

pub static MACHINE_AUTOSCALER: Kind = Kind(&INFO);

static INFO: KindInfo = KindInfo {
    name: "MachineAutoscaler",
    short_name: "ma",
    title: "MachineAutoscaler",
    group: "autoscaling.openshift.io",
    plural: "machineautoscalers",
    versions: &["autoscaling.openshift.io/v1beta1"],
    origin: Origin::AddOn,
    namespaced: true,
    rows: RowsPerObject::One,
    bounds: BoundsLocation::Spec { min: "minReplicas", max: "maxReplicas" },
    absent_bounds: Bounds { min: 0, max: Bounds::LARGEST },
    required_bounds: &[Bound::Min, Bound::Max],
    least_max: 1,
    min_filled_in: None,
    unit: "machine",
    scaled_by_hpa: false,
};
