//! A position that the movement keys change.

use crate::app::{frame::ScrollLimits, keys::Motion};

#[derive(Default)]
pub struct Scroll {
    /// In a page of text, the first line shown. In a list, the selected entry.
    pub position: usize,
    /// As the last frame measured them.
    pub limits: ScrollLimits,
}

impl Scroll {
    pub fn move_by(&mut self, motion: Motion) {
        self.position = self.limits.moved(self.position, motion);
    }
}

impl ScrollLimits {
    pub fn moved(self, from: usize, motion: Motion) -> usize {
        let lines = match motion {
            Motion::First => return 0,
            Motion::Last => return self.last,
            Motion::Lines(lines) => lines,
            Motion::Pages(pages) => pages * self.page.max(1).cast_signed(),
        };
        from.min(self.last).saturating_add_signed(lines).min(self.last)
    }
}
