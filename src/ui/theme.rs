//! Colours by role, from the TOML files in `themes/`.

use include_dir::{Dir, include_dir};
use ratatui::style::{Color, Style};
use serde::Deserialize;

use crate::model::Tone;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/themes");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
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

impl Theme {
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.files().filter_map(|file| file.path().file_stem()?.to_str())
    }

    pub fn named(name: &str) -> anyhow::Result<Self> {
        let file = BUILT_IN
            .get_file(format!("{}.toml", name.to_lowercase()))
            .ok_or_else(|| anyhow::anyhow!("there is no theme \"{name}\""))?;
        Ok(toml::from_slice(file.contents())?)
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
    fn every_theme_loads_and_its_text_is_readable() {
        assert!(Theme::names().count() >= 3);
        for name in Theme::names() {
            let theme = Theme::named(name).unwrap();
            for ink in [theme.text, theme.quiet, theme.accent, theme.good, theme.active, theme.warning, theme.critical]
            {
                for (ink, paper) in [theme.background, theme.selection]
                    .into_iter()
                    .filter_map(|paper| luminance(ink).zip(luminance(paper)))
                {
                    let contrast = (ink.max(paper) + 0.05) / (ink.min(paper) + 0.05);
                    assert!(contrast >= 4.0, "{name} has a contrast of {contrast:.1}");
                }
            }
        }
    }
}
