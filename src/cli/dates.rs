//! `scaletop update-dates`, and the calendar that it leaves for the other commands.

use std::{fs, io::Write};

use anyhow::{Context, ensure};
use chrono::{NaiveDate, Utc};
use futures::future::try_join_all;
use serde::Deserialize;

use super::{errors::warn, output::say};
use crate::{
    analysis::calendar::{Calendar, Release},
    folders,
    model::{Distribution, Minor, plural},
    web,
};

const FILE: &str = "support.csv";
const PRODUCTS: [(Distribution, &str); 5] = [
    (Distribution::Kubernetes, "kubernetes"),
    (Distribution::Eks, "amazon-eks"),
    (Distribution::Gke, "google-kubernetes-engine"),
    (Distribution::Aks, "azure-kubernetes-service"),
    (Distribution::OpenShift, "red-hat-openshift"),
];

#[derive(Deserialize)]
struct Answer {
    result: Product,
}

#[derive(Deserialize)]
struct Product {
    releases: Vec<Cycle>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cycle {
    name: String,
    release_date: Option<NaiveDate>,
    eol_from: Option<NaiveDate>,
    eoes_from: Option<NaiveDate>,
}

/// The saved dates, unless those built in are newer.
pub fn calendar() -> Calendar {
    let built_in = Calendar::built_in();
    let Ok(path) = folders::state(FILE) else { return built_in };
    let Ok(text) = fs::read_to_string(&path) else { return built_in };
    match Calendar::parse(&text) {
        Ok(saved) if saved.as_of >= built_in.as_of => saved,
        Ok(_) => built_in,
        Err(error) => {
            warn(format!("using the built-in dates, as {} cannot be read: {error}", path.display()));
            built_in
        }
    }
}

pub async fn update(site: &str) -> anyhow::Result<()> {
    let products = PRODUCTS.map(|(distribution, product)| async move {
        releases(site, distribution, product).await.with_context(|| format!("cannot fetch {product}"))
    });
    let fetched = try_join_all(products).await.context("the dates are unchanged")?.concat();
    let count = fetched.len();
    let mut calendar = calendar();
    calendar.update(fetched, Utc::now().date_naive());

    // A new file takes the old one's place whole, or not at all.
    let path = folders::state(FILE)?;
    let save = || {
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&calendar.to_csv()?)?;
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(&path)?)
    };
    save().with_context(|| format!("the dates are unchanged: cannot write {}", path.display()))?;
    say(format_args!("Saved the dates of {} to {}.", plural(count, "release"), path.display()));
    Ok(())
}

async fn releases(site: &str, distribution: Distribution, product: &str) -> anyhow::Result<Vec<Release>> {
    let answer: Answer =
        web::Request::get(format!("{}/api/v1/products/{product}", site.trim_end_matches('/'))).send().await?;
    let release = |cycle: Cycle| {
        let release = Minor::of(&cycle.name)?;
        let kubernetes = if distribution == Distribution::OpenShift { None } else { Some(release) };
        let Cycle { release_date: released, eol_from, eoes_from: extended_ends, .. } = cycle;
        Some(Release {
            distribution,
            release,
            kubernetes,
            released,
            standard_ends: eol_from?,
            extended_ends,
            approximate: false,
        })
    };
    let releases: Vec<_> = answer.result.releases.into_iter().filter_map(release).collect();
    ensure!(!releases.is_empty(), "the answer has no release with an end date");
    Ok(releases)
}
