use crate::model::{Bounds, BoundsLocation, Kind, KindInfo, Origin, RowsPerObject};

pub static SCALED_OBJECT: Kind = Kind(&INFO);

static INFO: KindInfo = KindInfo {
    name: "ScaledObject",
    short_name: "so",
    title: "ScaledObject",
    group: "keda.sh",
    plural: "scaledobjects",
    versions: &["keda.sh/v1alpha1"],
    origin: Origin::AddOn,
    namespaced: true,
    rows: RowsPerObject::One,
    bounds: BoundsLocation::Spec { min: "minReplicaCount", max: "maxReplicaCount" },
    absent_bounds: Bounds { min: 0, max: 100 },
    required_bounds: &[],
    least_max: 1,
    min_filled_in: None,
    unit: "replica",
    scaled_by_hpa: true,
};
