use std::cmp::Ordering;

/// Which way a count moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

impl Direction {
    pub fn between(from: u32, to: u32) -> Option<Self> {
        match to.cmp(&from) {
            Ordering::Greater => Some(Self::Up),
            Ordering::Less => Some(Self::Down),
            Ordering::Equal => None,
        }
    }

    /// As in `scale-up policy`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Up => "scale-up",
            Self::Down => "scale-down",
        }
    }
}
