use crate::model::{Bound, Bounds, BoundsLocation, Kind, KindInfo, Origin, RowsPerObject};

pub static HPA: Kind = Kind(&INFO);

static INFO: KindInfo = KindInfo {
    name: "HorizontalPodAutoscaler",
    short_name: "hpa",
    title: "HPA",
    group: "autoscaling",
    plural: "horizontalpodautoscalers",
    // Servers up to 1.22 name v1 as preferred, though it is the worst.
    versions: &["autoscaling/v2", "autoscaling/v2beta2", "autoscaling/v2beta1", "autoscaling/v1"],
    origin: Origin::BuiltIn,
    namespaced: true,
    rows: RowsPerObject::One,
    bounds: BoundsLocation::Spec { min: "minReplicas", max: "maxReplicas" },
    absent_bounds: Bounds { min: 1, max: Bounds::LARGEST },
    required_bounds: &[Bound::Max],
    least_max: 1,
    min_filled_in: Some(1),
    unit: "replica",
    scaled_by_hpa: true,
};

/// The bounds that the HPA controller works with, for a row of this kind with these.
///
/// An operator that works through an HPA handles zero itself, and gives the HPA a min of at least 1.
pub fn controller_bounds(kind: Kind, bounds: Bounds) -> Bounds {
    if kind == HPA { bounds } else { Bounds { min: bounds.min.max(1), ..bounds } }
}
