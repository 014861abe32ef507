//! The control planes that tests share, a namespace each. They start when first asked for.

use std::sync::{Arc, Mutex};

use super::{Cluster, LiveCluster, Release};

static CLUSTER: Mutex<Option<Arc<Cluster>>> = Mutex::new(None);
static LIVE_CLUSTER: Mutex<Option<Arc<LiveCluster>>> = Mutex::new(None);

/// The newest release, with no controllers to overwrite what a test writes.
pub fn cluster() -> Arc<Cluster> {
    get_or_start(&CLUSTER, || Cluster::start(Release::V1_34, &["--feature-gates=HPAScaleToZero=true"]))
}

/// The newest release, under the real controllers.
pub fn live_cluster() -> Arc<LiveCluster> {
    get_or_start(&LIVE_CLUSTER, || LiveCluster::start(Release::V1_34))
}

/// Statics are never dropped, so the run ends with this.
pub fn stop() {
    if let Ok(mut cluster) = CLUSTER.lock() {
        *cluster = None;
    }
    if let Ok(mut cluster) = LIVE_CLUSTER.lock() {
        *cluster = None;
    }
}

fn get_or_start<T>(slot: &Mutex<Option<Arc<T>>>, start: impl FnOnce() -> T) -> Arc<T> {
    let Ok(mut slot) = slot.lock() else {
        panic!("the shared cluster did not start; the first failure says why");
    };
    slot.get_or_insert_with(|| Arc::new(start())).clone()
}
