//! The optional config file.

use std::{collections::BTreeMap, fs, io, path::PathBuf, time::Duration};

use anyhow::{Context, anyhow};
use chrono::TimeDelta;
use serde::{Deserialize, Deserializer, de::Error};
use wildmatch::WildMatch;

use crate::{
    app::keys::Keymap,
    folders,
    history::Limits,
    model::{Distribution, Quantity, Scope, Text},
    redact,
    ui::Colours,
};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(deserialize_with = "theme")]
    pub theme: Option<String>,
    #[serde(alias = "colors")]
    pub colours: Colours,
    pub ascii: bool,
    pub bell: bool,
    #[serde(deserialize_with = "namespace")]
    pub namespace: Option<Text>,
    #[serde(alias = "read_only")]
    read_only: bool,
    pub history: History,
    pub keys: Keymap,
    #[serde(rename = "context")]
    contexts: Vec<ForContexts>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct History {
    pub record: bool,
    pub store: Option<PathBuf>,
    #[serde(deserialize_with = "retention")]
    retention: TimeDelta,
    #[serde(alias = "max_size", deserialize_with = "size")]
    max_size: u64,
}

/// Settings for the contexts whose names match a pattern.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ForContexts {
    r#match: String,
    #[serde(default, alias = "read_only")]
    read_only: bool,
    distribution: Option<Distribution>,
    prometheus: Option<PrometheusSettings>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "a table such as { url = \"https://prometheus.example.com\" }")]
pub struct PrometheusSettings {
    pub url: String,
    #[serde(alias = "token_file")]
    pub token_file: Option<PathBuf>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

impl Default for History {
    fn default() -> Self {
        Self { record: true, store: None, retention: TimeDelta::days(14), max_size: 1 << 30 }
    }
}

impl History {
    pub fn limits(&self) -> Limits {
        Limits { retention: self.retention, bytes: self.max_size }
    }
}

impl Config {
    /// Any trouble with the file is an error: going on without it could allow writes that it forbids.
    pub fn load() -> anyhow::Result<Self> {
        let Ok(path) = folders::config("config.toml") else { return Ok(Self::default()) };
        // A link to nowhere is a config that cannot be read, not the absence of one.
        let dangles = || path.ancestors().any(|part| part.is_symlink() && !part.exists());
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !dangles() => return Ok(Self::default()),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        parse_toml(&text).with_context(|| path.display().to_string())
    }

    /// Where several patterns match, the first that gives a setting wins.
    fn for_context(&self, context: &str) -> impl Iterator<Item = &ForContexts> {
        self.contexts
            .iter()
            .filter(move |settings| WildMatch::new_case_insensitive(settings.r#match.trim()).matches(context))
    }

    /// Nothing can turn off what one setting has turned on.
    pub fn is_read_only(&self, context: &str) -> bool {
        self.read_only || self.for_context(context).any(|settings| settings.read_only)
    }

    pub fn distribution(&self, context: &str) -> Option<Distribution> {
        self.for_context(context).find_map(|settings| settings.distribution)
    }

    pub fn prometheus(&self, context: &str) -> Option<&PrometheusSettings> {
        self.for_context(context).find_map(|settings| settings.prometheus.as_ref())
    }
}

/// The error names the line but does not quote it, since it may hold a token.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    toml::from_str(text).map_err(|error| {
        let line =
            error.span().map(|span| text.as_bytes()[..span.start].iter().filter(|byte| **byte == b'\n').count() + 1);
        anyhow!("{}{}", line.map(|line| format!("line {line}: ")).unwrap_or_default(), without_secrets(error.message()))
    })
}

/// serde's messages read "invalid type: string \"VALUE\", expected a table", and VALUE may be a secret.
fn without_secrets(message: &str) -> String {
    let (found, expected) = message.split_at(message.rfind(", expected ").unwrap_or(message.len()));
    if found.starts_with("invalid type:") || found.starts_with("invalid value:") {
        let without_value = found.split(['"', '`']).next().unwrap_or_default();
        return format!("{}{expected}", without_value.trim_end());
    }
    // The others quote a misspelt name, which is worth showing.
    match found.split_once('`') {
        Some((before, quoted)) => format!("{before}`{}{expected}", redact::url(quoted)),
        None => redact::urls_in(message),
    }
}

fn theme<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    crate::ui::Themes::check_name(&String::deserialize(deserializer)?).map(Some).map_err(Error::custom)
}

fn namespace<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Text>, D::Error> {
    Scope::parse_namespace(String::deserialize(deserializer)?.trim()).map(Some).map_err(Error::custom)
}

/// A length of time of up to ten years, such as `6h` or `14d`.
pub fn length(text: &str) -> Result<TimeDelta, &'static str> {
    let length = humantime::parse_duration(text.trim())
        .ok()
        .filter(|length| (Duration::from_secs(1)..Duration::from_hours(87_700)).contains(length));
    length
        .and_then(|length| TimeDelta::from_std(length).ok())
        .ok_or("expected a length of time such as 30m, 6h or 14d, of up to ten years")
}

/// A bare number reads as no text, so that the error shows how to write it with a unit.
fn with_unit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(toml::Value::deserialize(deserializer)?.as_str().unwrap_or_default().to_owned())
}

fn retention<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TimeDelta, D::Error> {
    // `14M` is months and `14m` minutes, and a slip must not empty the store.
    let length = length(&with_unit(deserializer)?.replace('D', "d").replace('H', "h")).map_err(Error::custom)?;
    if length < TimeDelta::hours(1) { Err(Error::custom("expected 1h or more, such as 14d")) } else { Ok(length) }
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let text = with_unit(deserializer)?.replace(' ', "").to_uppercase().replace('I', "i");
    let bytes = Quantity::parse(text.trim_end_matches('B'))
        .map(|size| size.to_f64() as u64)
        .filter(|bytes| *bytes >= 1_000_000);
    bytes.ok_or_else(|| Error::custom("expected a size of 1MB or more, such as 500MB or 2GiB"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "[history]\nmax-size = '2 GiB'\n\n[[context]]\nmatch = 'prod-*'\ndistribution = 'eks'\nread-only = true\n\n\
                        [[context]]\nmatch = '*'\ndistribution = 'aks'\nread-only = false\n";

    #[test]
    fn it_reads_the_same_however_the_file_was_saved() {
        for text in [
            TEXT.to_owned(),
            format!("\u{feff}{}", TEXT.replace('\n', "\r\n")),
            TEXT.replace("eks", "EKS").replace("prod", "PROD").replace("GiB", "gib"),
        ] {
            let config: Config = parse_toml(&text).unwrap();
            assert_eq!(
                ["prod-eu", "test"].map(|context| config.distribution(context)),
                [Distribution::Eks, Distribution::Aks].map(Some)
            );
            assert_eq!(["prod-eu", "test"].map(|context| config.is_read_only(context)), [true, false]);
            assert_eq!(config.history.limits().bytes, 2 << 30);
        }
    }

    #[test]
    fn a_mistake_names_its_line_and_what_is_allowed() {
        for (text, line, allowed) in [
            ("[[context]]\nmatch = '*'\ndistribution = 'esk'", 3, "eks, gke"),
            ("\nreadonly = true", 2, "`read-only`"),
            ("theme = 'drak'", 1, "dark"),
            ("[history]\nretention = '14m'", 2, "1h or more"),
            ("[history]\nretention = 14", 2, "14d"),
            ("[keys]\nchart = 'f2'\nedti = 'w'", 3, "edit"),
            ("[keys]\nchart = 'f2'\nedit = 'hyper-e'", 3, "ctrl-X"),
            ("[colours]\naccent = 'bleu'", 2, "#rrggbb"),
        ] {
            let error = parse_toml::<Config>(text).map(drop).unwrap_err().to_string();
            assert!(error.starts_with(&format!("line {line}: ")) && error.contains(allowed), "{error}");
        }
    }

    #[test]
    fn a_mistake_never_quotes_a_secret() {
        for (setting, cause) in [
            ("prometheus = 'https://me:hush@host'", "invalid type: string, expected a table such as { url ="),
            ("prometheus = 'https://me:\"hush, expected hush@host'", "expected a table"),
            ("prometheus = { url = 'https://host', token = 'hush' }", "unknown field `token`"),
            ("prometheus = { url = 'https://host', labels = 'hush' }", "expected a map"),
            ("prometheus = { url = 'https://host', token-file = 8675309 }", "invalid type: integer, expected"),
            ("prometheus = { 'https://me:hush/ hush@host' = true }", "unknown field `https://***@host`"),
            ("prometheus = { url = https://me:hush@host }", ""),
            ("prometheus = { url = 'https://me:hush@host }", ""),
            ("distribution = 'me:hush@host'", "eks"),
            ("read-only = 'hush'", "expected a boolean"),
        ] {
            let text = format!("[[context]]\nmatch = '*'\n{setting}");
            let error = parse_toml::<Config>(&text).map(drop).unwrap_err().to_string();
            assert!(error.starts_with("line 3: ") && error.contains(cause), "{error}");
            assert!(!error.contains("hush") && !error.contains("8675309"), "{error}");
        }
    }

    #[test]
    fn the_example_in_the_docs_is_valid() {
        let example = include_str!("../docs/config.md").split("```").nth(1).unwrap().trim_start_matches("toml");
        assert!(parse_toml::<Config>(example).unwrap().is_read_only("prod-eu"));
    }
}
