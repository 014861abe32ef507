//! The optional config file.

use std::{fs, io};

use anyhow::{Context, anyhow};
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::{folders, model::Distribution};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "context")]
    contexts: Vec<ForContexts>,
}

/// Settings for the contexts whose names match a pattern.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ForContexts {
    r#match: String,
    distribution: Option<Distribution>,
}

impl Config {
    pub fn load() -> anyhow::Result<Self> {
        let Ok(path) = folders::config("config.toml") else { return Ok(Self::default()) };
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        parse_toml(&text).with_context(|| path.display().to_string())
    }

    /// Where several patterns match, the first that gives a setting wins.
    fn for_context(&self, context: &str) -> impl Iterator<Item = &ForContexts> {
        self.contexts.iter().filter(move |settings| WildMatch::new(&settings.r#match).matches(context))
    }

    pub fn distribution(&self, context: &str) -> Option<Distribution> {
        self.for_context(context).find_map(|settings| settings.distribution)
    }
}

/// The error names the line but does not quote it, since it may hold a token.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| {
            format!("line {}: ", text.as_bytes()[..span.start].iter().filter(|byte| **byte == b'\n').count() + 1)
        });
        anyhow!("{}{}", line.unwrap_or_default(), error.message())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_pattern_wins_however_the_file_was_saved() {
        let text =
            "[[context]]\nmatch = 'prod-*'\ndistribution = 'eks'\n\n[[context]]\nmatch = '*'\ndistribution = 'aks'\n";
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace("eks", "EKS")] {
            let config: Config = parse_toml(&text).unwrap();
            assert_eq!(
                ["prod-eu", "test"].map(|context| config.distribution(context)),
                [Distribution::Eks, Distribution::Aks].map(Some)
            );
        }
    }

    #[test]
    fn a_mistake_names_its_line_and_what_is_allowed() {
        let error = parse_toml::<Config>("[[context]]\nmatch = '*'\ndistribution = 'esk'").unwrap_err().to_string();
        assert!(error.starts_with("line 3: ") && error.contains("eks, gke"), "{error}");
    }
}
