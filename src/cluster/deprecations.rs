//! Which deprecated APIs are really being requested, by anyone.

use itertools::Itertools;
use serde::Deserialize;

use super::{
    api::{Api, Patience},
    resource::{Resource, Selection},
    server::Groups,
    stream::Head,
    watcher::{Extent, Watcher},
};
use crate::model::{ApiUsage, ApiUse, Fault, Minor, Text};

const GAUGE: &str = "apiserver_requested_deprecated_apis";
const REQUEST_COUNTS: &str = "apiserver.openshift.io/v1";
const CALLERS_NAMED: usize = 3;

pub async fn usage(api: &Api) -> ApiUsage {
    let (counts, gauge) = tokio::join!(request_counts(api), gauge(api));
    let sources = [("APIRequestCounts", counts), (GAUGE, gauge)];
    let (uses, not_checked): (Vec<_>, _) = sources
        .into_iter()
        .map(|(name, uses)| uses.map_err(|fault| Text::from(format!("{name}: {}", fault.message))))
        .partition_result();
    ApiUsage {
        uses: uses.into_iter().flatten().unique_by(|api| (api.api_version.clone(), api.resource.clone())).collect(),
        not_checked,
    }
}

async fn gauge(api: &Api) -> Result<Vec<ApiUse>, Fault> {
    let mut answer = api
        .send(http::Request::get("/metrics").header(http::header::ACCEPT, "text/plain"), Vec::new(), Patience::Long)
        .await?;
    // The page can be tens of megabytes, so only an unfinished line is kept.
    let (mut pending, mut uses) = (Vec::new(), Vec::new());
    while let Some(chunk) = answer.chunk().await? {
        pending.extend_from_slice(&chunk);
        let whole = memchr::memrchr(b'\n', &pending).map_or(0, |end| end + 1);
        uses.extend(String::from_utf8_lossy(&pending[..whole]).lines().filter_map(gauge_line));
        pending.drain(..whole);
        super::stream::check_size(pending.len())?;
    }
    Ok(uses)
}

fn gauge_line(line: &str) -> Option<ApiUse> {
    let (labels, _) =
        line.strip_prefix(GAUGE)?.strip_prefix('{')?.rsplit_once('}').filter(|(_, value)| value.trim() != "0")?;
    let label = |name: &str| {
        labels.split(',').find_map(|label| label.strip_prefix(name)?.strip_prefix("=\"")?.strip_suffix('"'))
    };
    Some(ApiUse {
        api_version: api_version(label("group")?, label("version")?),
        resource: label("resource")?.into(),
        removed: label("removed_release").and_then(Minor::of),
        witness: "as one API server has seen since it started".into(),
        anonymous: true,
    })
}

fn api_version(group: &str, version: &str) -> Text {
    if group.is_empty() { version.into() } else { format!("{group}/{version}").into() }
}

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

async fn request_counts(api: &Api) -> Result<Vec<ApiUse>, Fault> {
    if !Groups::read(api, Patience::Brief).await?.serves(REQUEST_COUNTS) {
        return Ok(Vec::new());
    }
    let mut watcher = Watcher::<RequestCount>::new(
        api,
        vec![Resource::new(REQUEST_COUNTS, "apirequestcounts")],
        Selection::default(),
        Extent::Once,
    );
    Ok(watcher.collect().await?.into_iter().flatten().filter_map(RequestCount::into_use).collect())
}

impl RequestCount {
    fn into_use(self) -> Option<ApiUse> {
        fn below(tally: &Tally) -> impl Iterator<Item = &Tally> {
            tally.parts.iter().flatten()
        }
        let removed = Minor::of(&self.status.removed_in_release)?;
        let users = below(&self.status).flat_map(below).flat_map(below).filter(|user| user.request_count > 0);
        let (own, others): (Vec<_>, Vec<_>) = users.partition(|user| user.user_agent.starts_with("scaletop/"));
        let count = self
            .status
            .request_count
            .checked_sub(own.iter().map(|user| user.request_count).fold(0, u64::saturating_add))
            .filter(|count| *count > 0)?;
        let callers = others
            .iter()
            .map(|user| format!(", by {} ({})", user.username, user.user_agent))
            .unique()
            .take(CALLERS_NAMED)
            .join("");

        let mut name = self.metadata.name.splitn(3, '.');
        let (resource, version, group) = (name.next()?, name.next()?, name.next().unwrap_or_default());
        let witness = format!("{} in 24 hours{callers}", crate::model::plural(count, "time")).into();
        Some(ApiUse {
            api_version: api_version(group, version),
            resource: resource.into(),
            removed: Some(removed),
            witness,
            anonymous: false,
        })
    }
}
