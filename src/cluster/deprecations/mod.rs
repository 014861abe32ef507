//! Which deprecated APIs are really being requested.

mod gauge;
mod request_counts;

use super::{
    api::{Api, Timeout},
    server::Groups,
};
use crate::model::{ApiUsage, Fault};

pub async fn usage(api: &Api) -> ApiUsage {
    let mut usage = ApiUsage::default();
    let read_counts = async {
        let groups = Groups::read(api, Timeout::Short).await?;
        usage.served = groups.versions().cloned().collect();
        request_counts::read(api, &groups).await
    };
    let (counts, gauge) = tokio::join!(read_counts, gauge::read(api));
    let counts = or_not_checked(counts, "APIRequestCounts", &mut usage);
    let mut gauge = or_not_checked(gauge, gauge::NAME, &mut usage);

    // The counts know who called, so they overrule the gauge even where they leave nobody to blame.
    gauge.retain(|api| {
        !counts.iter().any(|count| count.api_version == api.api_version && count.resource == api.resource)
    });
    usage.uses = counts.into_iter().filter(request_counts::has_requests).chain(gauge).collect();
    usage
}

fn or_not_checked<T>(answer: Result<Vec<T>, Fault>, source: &str, usage: &mut ApiUsage) -> Vec<T> {
    match answer {
        Ok(items) => items,
        Err(fault) => {
            usage.not_checked.push(format!("{source}: {}", fault.message).into());
            Vec::new()
        }
    }
}
