//! What an API server's own metrics say about requests for deprecated APIs.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    cluster::{
        api::{Api, Timeout},
        resource::api_version,
    },
    model::{ApiUse, Fault, Minor, Text, Witness},
    net::limits::check_size,
};

pub const NAME: &str = "apiserver_requested_deprecated_apis";
const REQUESTS: &str = "apiserver_request_total";

/// The verbs that the control plane uses on every resource. The counter files the namespace
/// controller's `deletecollection` under `DELETE`.
const SWEEPING_VERBS: [&str; 4] = ["LIST", "WATCH", "DELETE", "DELETECOLLECTION"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Resource {
    api_version: Text,
    name: Text,
}

#[derive(Default)]
struct Page {
    /// Each with the version that removes it.
    deprecated: BTreeMap<Resource, Option<Minor>>,
    /// Those that were requested with any other verb.
    more_than_listed: BTreeSet<Resource>,
}

pub async fn read(api: &Api) -> Result<Vec<ApiUse>, Fault> {
    let request = http::Request::get("/metrics").header(http::header::ACCEPT, "text/plain");
    let mut answer = api.send(request, Vec::new(), Timeout::Long).await?;
    let mut page = Page::default();
    // The page can be tens of megabytes, so only an unfinished line is kept.
    let mut pending = Vec::new();
    while let Some(chunk) = answer.chunk().await? {
        pending.extend_from_slice(&chunk);
        let whole = memchr::memrchr(b'\n', &pending).map_or(0, |end| end + 1);
        for line in String::from_utf8_lossy(&pending[..whole]).lines() {
            page.take_line(line);
        }
        pending.drain(..whole);
        check_size(pending.len())?;
    }
    Ok(page.into_uses())
}

impl Page {
    fn take_line(&mut self, line: &str) {
        if let Some(labels) = Labels::of(line, NAME)
            && let Some(resource) = labels.resource()
        {
            self.deprecated.insert(resource, labels.get("removed_release").and_then(Minor::of));
        } else if let Some(labels) = Labels::of(line, REQUESTS)
            && labels.get("verb").is_some_and(|verb| !SWEEPING_VERBS.contains(&verb))
        {
            self.more_than_listed.extend(labels.resource());
        }
    }

    fn into_uses(self) -> Vec<ApiUse> {
        let into_use = |(resource, removed): (Resource, _)| ApiUse {
            witness: Witness::Gauge { only_listed: !self.more_than_listed.contains(&resource) },
            api_version: resource.api_version,
            resource: resource.name,
            removed,
        };
        self.deprecated.into_iter().map(into_use).collect()
    }
}

/// What is between the braces of a sample.
struct Labels<'a>(&'a str);

impl<'a> Labels<'a> {
    /// `None` unless the line is a sample of `metric` that is not zero.
    fn of(line: &'a str, metric: &str) -> Option<Self> {
        let (labels, value) = line.strip_prefix(metric)?.strip_prefix('{')?.rsplit_once('}')?;
        (value.trim() != "0").then_some(Self(labels))
    }

    fn get(&self, name: &str) -> Option<&'a str> {
        self.0.split(',').find_map(|label| label.strip_prefix(name)?.strip_prefix("=\"")?.strip_suffix('"'))
    }

    fn resource(&self) -> Option<Resource> {
        let api_version = api_version(self.get("group")?, self.get("version")?);
        Some(Resource { api_version, name: self.get("resource")?.into() })
    }
}
