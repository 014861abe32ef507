//! How many colours the terminal has, and the nearest that it has to any other.

use std::env;

use ratatui::style::Color;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    None,
    Sixteen,
    Palette,
    Full,
}

/// The levels of each channel in the 6×6×6 cube of the 256-colour palette.
const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
const BASIC: [Color; 8] =
    [Color::Black, Color::Red, Color::Green, Color::Yellow, Color::Blue, Color::Magenta, Color::Cyan, Color::Gray];

impl Depth {
    pub fn of_terminal() -> Self {
        let variable = |name| env::var(name).unwrap_or_default();
        let term = variable("TERM");
        match variable("COLORTERM").as_str() {
            _ if !variable("NO_COLOR").is_empty() || term == "dumb" => Self::None,
            "truecolor" | "24bit" => Self::Full,
            _ if term.ends_with("direct") || cfg!(windows) => Self::Full,
            _ if ["linux", "ansi", "xterm", "screen"].contains(&term.as_str()) || term.starts_with("vt") => {
                Self::Sixteen
            }
            _ => Self::Palette,
        }
    }

    pub fn nearest(self, colour: Color) -> Color {
        match (self, colour) {
            (Self::None, _) => Color::Reset,
            (Self::Palette, Color::Rgb(red, green, blue)) => {
                let distance = |index: &u8| {
                    palette(*index)
                        .into_iter()
                        .zip([red, green, blue])
                        .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
                        .sum::<u32>()
                };
                Color::Indexed((16..=255).min_by_key(distance).unwrap_or_default())
            }
            (Self::Sixteen, Color::Rgb(red, green, blue)) => {
                let brightest = red.max(green).max(blue);
                let is_on = |channel: u8| usize::from(brightest > 80 && channel > brightest / 4 * 3);
                BASIC[is_on(red) | is_on(green) << 1 | is_on(blue) << 2]
            }
            _ => colour,
        }
    }
}

fn palette(index: u8) -> [u8; 3] {
    match index.checked_sub(232) {
        Some(grey) => [8 + 10 * grey; 3],
        None => [36, 6, 1].map(|place| LEVELS[usize::from((index - 16) / place % 6)]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_of_the_palette_is_its_own_nearest() {
        assert_eq!(Depth::Palette.nearest(Color::Rgb(255, 175, 0)), Color::Indexed(214));
        assert_eq!(Depth::Palette.nearest(Color::Rgb(17, 20, 28)), Color::Indexed(233));
        assert_eq!(Depth::Sixteen.nearest(Color::Rgb(255, 99, 112)), Color::Red);
    }
}
