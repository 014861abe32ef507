//! How many colours the terminal has, and the nearest that it has to any other.

use std::env;

use anstyle::RgbColor;
use ratatui::style::Color;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    None,
    Sixteen,
    /// The 256 colours of xterm.
    Palette,
    /// 24 bits.
    Full,
}

impl Depth {
    /// A terminal is taken to have 256 colours unless it is known to have fewer. The supports-color crate assumes
    /// the opposite, and so gives 16 to kitty, Alacritty and foot over SSH, which does not pass on `COLORTERM`.
    pub fn of_terminal() -> Self {
        let term = env::var("TERM").unwrap_or_default();
        if anstyle_query::no_color() || term == "dumb" {
            Self::None
        } else if anstyle_query::truecolor() || term.ends_with("direct") || cfg!(windows) {
            Self::Full
        } else if ["linux", "ansi", "xterm", "screen"].contains(&term.as_str()) || term.starts_with("vt") {
            Self::Sixteen
        } else {
            Self::Palette
        }
    }

    pub fn nearest(self, colour: Color) -> Color {
        match (self, colour) {
            (Self::None, _) => Color::Reset,
            (Self::Palette, Color::Rgb(red, green, blue)) => {
                Color::Indexed(anstyle_lossy::rgb_to_xterm(RgbColor(red, green, blue)).index())
            }
            (Self::Sixteen, Color::Rgb(red, green, blue)) => basic_colour_of_same_hue(red, green, blue),
            _ => colour,
        }
    }
}

/// The nearest by distance would be grey for most of a pastel theme, and a fault has to stay red.
fn basic_colour_of_same_hue(red: u8, green: u8, blue: u8) -> Color {
    let brightest = red.max(green).max(blue);
    let is_on = |channel: u8| brightest > 80 && channel > brightest / 4 * 3;
    match (is_on(red), is_on(green), is_on(blue)) {
        (false, false, false) => Color::Black,
        (true, false, false) => Color::Red,
        (false, true, false) => Color::Green,
        (true, true, false) => Color::Yellow,
        (false, false, true) => Color::Blue,
        (true, false, true) => Color::Magenta,
        (false, true, true) => Color::Cyan,
        (true, true, true) => Color::Gray,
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
