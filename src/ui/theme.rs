//! Colours by role, from the TOML files in `themes/` and the user's own.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, ensure};
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use ratatui::style::{Color, Style};
use serde::Deserialize;

use super::depth::Depth;
use crate::{folders, model::Tone, toml_file::parse_toml};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/themes");
/// Dark or light, as the terminal's background is.
const AUTO: &str = "auto";

#[derive(Clone, Debug, Default)]
pub struct Theme {
    pub background: Color,
    pub text: Color,
    pub quiet: Color,
    pub faint: Color,
    pub accent: Color,
    pub selection: Color,
    pub good: Color,
    pub active: Color,
    pub warning: Color,
    pub critical: Color,
    pub line: Color,
    pub trend: Color,
    pub fill: Color,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Background,
    Text,
    Quiet,
    Faint,
    Accent,
    Selection,
    Good,
    Active,
    Warning,
    Critical,
    Line,
    Trend,
    Fill,
}

/// Some or all of a theme.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Colours(BTreeMap<Role, Colour>);

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Colour(Color);

impl TryFrom<toml::Value> for Colour {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let colour = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned()).parse();
        colour.map(Self).map_err(
            |_| "expected \"#rrggbb\", a number from 0 to 255, \"reset\", or a name such as \"red\" or \"light-blue\"",
        )
    }
}

/// The theme for a dark terminal, and for a light one.
#[derive(Clone, Debug)]
pub struct Themes {
    pub dark: Theme,
    pub light: Option<Theme>,
}

impl Themes {
    pub fn check_name(name: &str) -> Result<String, String> {
        let own =
            folders::config("themes").into_iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let files = BUILT_IN
            .files()
            .map(|file| file.path().to_owned())
            .chain(own)
            .filter(|path| path.extension().is_some_and(|ending| ending == "toml"));
        let names = files
            .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
            .chain([AUTO.to_owned()])
            .sorted()
            .dedup()
            .collect_vec();
        names
            .iter()
            .find(|known| known.eq_ignore_ascii_case(name.trim()))
            .cloned()
            .ok_or_else(|| format!("unknown theme `{name}`, expected one of {}", names.join(", ")))
    }

    pub fn load(name: Option<&str>, changes: &Colours, depth: Depth) -> anyhow::Result<Self> {
        let load = |name: &str| anyhow::Ok(Theme::named(name)?.with(changes).fitted(depth));
        Ok(match (name.unwrap_or(AUTO), depth) {
            (AUTO, Depth::Sixteen | Depth::None) => Self { dark: load("terminal")?, light: None },
            (AUTO, _) => Self { dark: load("dark")?, light: Some(load("light")?) },
            (name, _) => Self { dark: load(name)?, light: None },
        })
    }
}

impl Theme {
    /// The user's file of this name lies over the built-in one, or over `dark` if there is none.
    pub fn named(name: &str) -> anyhow::Result<Self> {
        let file = format!("{name}.toml");
        let own = folders::config("themes").map(|folder| folder.join(&file)).ok().filter(|path| path.exists());
        ensure!(own.is_some() || BUILT_IN.contains(&file), "there is no theme \"{name}\"");
        let built_in = BUILT_IN
            .get_file(&file)
            .or_else(|| BUILT_IN.get_file("dark.toml"))
            .and_then(|file| file.contents_utf8())
            .unwrap_or_default();
        let own = own.map(|path| {
            fs::read_to_string(&path)
                .map_err(Into::into)
                .and_then(|text| parse_toml(&text))
                .with_context(|| path.display().to_string())
        });
        Ok(Self::default().with(&parse_toml(built_in)?).with(&own.transpose()?.unwrap_or_default()))
    }

    /// In the order of [`Role`].
    fn colours(&mut self) -> [&mut Color; 13] {
        let Self {
            background,
            text,
            quiet,
            faint,
            accent,
            selection,
            good,
            active,
            warning,
            critical,
            line,
            trend,
            fill,
        } = self;
        [background, text, quiet, faint, accent, selection, good, active, warning, critical, line, trend, fill]
    }

    fn with(mut self, changes: &Colours) -> Self {
        for (role, colour) in &changes.0 {
            *self.colours()[*role as usize] = colour.0;
        }
        self
    }

    fn fitted(mut self, depth: Depth) -> Self {
        for colour in self.colours() {
            *colour = depth.nearest(*colour);
        }
        self
    }

    pub fn tone(&self, tone: Tone) -> Style {
        Style::new().fg(match tone {
            Tone::Quiet => self.quiet,
            Tone::Plain => self.text,
            Tone::Good => self.good,
            Tone::Active => self.active,
            Tone::Warning => self.warning,
            Tone::Critical => self.critical,
        })
    }

    /// For graphics: saturated for a fault, and otherwise the one calm colour.
    pub fn graph(&self, tone: Tone) -> Style {
        if tone >= Tone::Warning { self.tone(tone) } else { Style::new().fg(self.line) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn luminance(color: Color) -> Option<f64> {
        let Color::Rgb(red, green, blue) = color else { return None };
        let linear = |channel: u8| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4);
        Some(0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue))
    }

    #[test]
    fn every_theme_is_whole_and_its_text_is_readable() {
        assert!(BUILT_IN.files().count() >= 7);
        for file in BUILT_IN.files() {
            let (name, colours): (_, Colours) =
                (file.path().display(), parse_toml(file.contents_utf8().unwrap()).unwrap());
            assert_eq!(colours.0.len(), 13, "{name}");
            let theme = Theme::default().with(&colours);
            let least = if name.to_string().starts_with("high-contrast") { 7.0 } else { 3.0 };
            for ink in [theme.text, theme.quiet, theme.accent, theme.good, theme.active, theme.warning, theme.critical]
            {
                for (ink, paper) in [theme.background, theme.selection]
                    .into_iter()
                    .filter_map(|paper| luminance(ink).zip(luminance(paper)))
                {
                    let contrast = (ink.max(paper) + 0.05) / (ink.min(paper) + 0.05);
                    assert!(contrast >= least, "{name} has a contrast of {contrast:.1}");
                }
            }
        }
    }
}
