//! OpenShift's APIRequestCounts, which say who requested an API in the last 24 hours.

use itertools::Itertools;
use serde::Deserialize;

use crate::{
    cluster::resource::api_version,
    cluster::{
        api::Api,
        resource::{Resource, Selection},
        server::Groups,
        watcher::{Extent, Watcher},
    },
    model::{ApiUse, Fault, Minor, Text, Witness},
    wire::Head,
};

const API_VERSION: &str = "apiserver.openshift.io/v1";
const CALLERS_NAMED: usize = 3;

/// How the names of the control plane's users begin. It is upgraded together with the server.
const CONTROL_PLANE_USERS: [&str; 9] = [
    "system:apiserver",
    "system:cluster-policy-controller",
    "system:kube-controller-manager",
    "system:kube-scheduler",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:namespace-controller",
    "system:serviceaccount:kube-system:resourcequota-controller",
    "system:serviceaccount:openshift-cluster-version:",
    "system:serviceaccount:openshift-kube-",
];

/// The controller manager has a service account for each controller, and one user agent for all.
const BLAMELESS_AGENTS: [&str; 2] = ["kube-controller-manager/", "scaletop/"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct RequestCount {
    metadata: Head,
    status: Tally,
}

/// Any level of an APIRequestCount's status: the whole, an hour, a node or a user.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tally {
    removed_in_release: Text,
    request_count: u64,
    #[serde(alias = "last24h", alias = "byNode", alias = "byUser")]
    parts: Option<Vec<Tally>>,
    username: Text,
    user_agent: Text,
}

/// Every API that is to be removed, even if no client has requested it.
pub async fn read(api: &Api, groups: &Groups) -> Result<Vec<ApiUse>, Fault> {
    if !groups.serves(API_VERSION) {
        return Ok(Vec::new());
    }
    let resource = Resource::new(API_VERSION, "apirequestcounts");
    let mut watcher = Watcher::<RequestCount>::new(api, vec![resource], Selection::default(), Extent::Once);
    Ok(watcher.collect().await?.into_iter().flatten().filter_map(RequestCount::into_use).collect())
}

pub fn has_requests(api: &ApiUse) -> bool {
    matches!(api.witness, Witness::Counts { requests: 1.., .. })
}

impl RequestCount {
    fn into_use(self) -> Option<ApiUse> {
        let removed = Minor::of(&self.status.removed_in_release)?;
        let mut requests = self.status.request_count;
        let mut callers = Vec::new();
        for user in self.status.parts().flat_map(Tally::parts).flat_map(Tally::parts) {
            if user.is_blameless() {
                requests = requests.saturating_sub(user.request_count);
            } else if user.request_count > 0 {
                callers.push(Text::from(format!("{} ({})", user.username, user.user_agent)));
            }
        }
        let callers = callers.into_iter().unique().take(CALLERS_NAMED).collect();

        let mut name = self.metadata.name.splitn(3, '.');
        let (resource, version, group) = (name.next()?, name.next()?, name.next().unwrap_or_default());
        Some(ApiUse {
            api_version: api_version(group, version),
            resource: resource.into(),
            removed: Some(removed),
            witness: Witness::Counts { requests, callers },
        })
    }
}

impl Tally {
    fn parts(&self) -> impl Iterator<Item = &Tally> {
        self.parts.iter().flatten()
    }

    fn is_blameless(&self) -> bool {
        CONTROL_PLANE_USERS.iter().any(|user| self.username.starts_with(user))
            || BLAMELESS_AGENTS.iter().any(|agent| self.user_agent.starts_with(agent))
    }
}
