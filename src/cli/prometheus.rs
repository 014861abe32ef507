//! Which Prometheus fills a context's gaps, from the flags and the config.

use std::{collections::BTreeMap, env, fs, path::Path};

use anyhow::{Context, bail, ensure};
use itertools::Itertools;

use super::args::HistoryFlags;
use crate::{config::Config, history::prometheus::Prometheus, model::Text, redact};

const TOKEN_VARIABLE: &str = "SCALETOP_PROMETHEUS_TOKEN";

/// Fails if a flag would do nothing for these contexts.
pub fn check_flags(flags: &HistoryFlags, config: &Config, contexts: &[Text]) -> anyhow::Result<()> {
    let HistoryFlags { prometheus, prometheus_token_file, prometheus_labels, .. } = flags;
    let configured = contexts.iter().filter_map(|name| Some(&config.prometheus(name)?.url));
    let addresses = if prometheus.is_some() { prometheus.iter().collect_vec() } else { configured.collect_vec() };
    if addresses.is_empty() {
        let advice = "name one with --prometheus, or for this context in the config";
        ensure!(prometheus_token_file.is_none(), "there is no Prometheus for --prometheus-token-file; {advice}");
        ensure!(prometheus_labels.is_empty(), "there is no Prometheus for --prometheus-label; {advice}");
    }
    ensure!(
        prometheus_token_file.is_none() || addresses.iter().any(|address| address.contains("://")),
        "--prometheus-token-file is for a Prometheus URL; a service is reached with your own credentials"
    );
    if let Some(name) = prometheus_labels.iter().unique().map(|(name, _)| name).duplicates().next() {
        bail!("--prometheus-label gives {name} two values, and a series has one");
    }
    Ok(())
}

pub fn for_context(flags: &HistoryFlags, config: &Config, context: &str) -> anyhow::Result<Option<Prometheus>> {
    let flag_labels = flags.prometheus_labels.iter().cloned();
    // `--prometheus` replaces all of the config's settings, so that the config's token cannot go to another server.
    if let Some(url) = &flags.prometheus {
        let token = match &flags.prometheus_token_file {
            Some(path) => read_token(path)?,
            None => env::var(TOKEN_VARIABLE).ok().as_deref().and_then(trim_token),
        };
        let prometheus = Prometheus::new(url, token, &flag_labels.collect())?;
        prometheus.check_privacy()?;
        return Ok(Some(prometheus));
    }

    let Some(settings) = config.prometheus(context) else { return Ok(None) };
    let token = match flags.prometheus_token_file.as_ref().or(settings.token_file.as_ref()) {
        Some(path) => read_token(path)?,
        None => None,
    };
    let labels: BTreeMap<_, _> = settings.labels.clone().into_iter().chain(flag_labels).collect();
    // Its privacy is checked only when it is asked, so that a mistake in the config keeps nobody from an edit.
    Ok(Some(Prometheus::new(&settings.url, token, &labels)?))
}

fn read_token(path: &Path) -> anyhow::Result<Option<String>> {
    let cannot_read = || format!("cannot read the Prometheus token in {}", redact::secret_file(path));
    Ok(trim_token(&fs::read_to_string(path).with_context(cannot_read)?))
}

/// Takes off spaces and a byte order mark. `None` if nothing is left.
fn trim_token(text: &str) -> Option<String> {
    let token = text.trim_start_matches('\u{feff}').trim();
    if token.is_empty() { None } else { Some(token.to_owned()) }
}
