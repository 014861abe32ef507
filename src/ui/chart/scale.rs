//! Which line of a plot each count is drawn on.
//!
//! Rounding alone would put 49 on the line of a max of 50. So a bound gets a line that no other count
//! shares, with lower counts below it and higher ones above. Where the plot is too short for that, the
//! bound is left out, since a missing line misleads less than a wrong one.

use std::collections::BTreeSet;

pub struct Scale {
    height: u16,
    /// Every count that will be drawn.
    counts: BTreeSet<u32>,
    /// The counts that have a line to themselves.
    reserved: BTreeSet<u32>,
    /// The reserved counts and the two ends, from the bottom up.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy)]
struct Mark {
    count: u32,
    is_reserved: bool,
    line: u16,
}

impl Scale {
    pub fn new(height: u16, counts: impl IntoIterator<Item = u32>) -> Self {
        let mut scale =
            Self { height, counts: counts.into_iter().collect(), reserved: BTreeSet::new(), marks: Vec::new() };
        scale.lay_out();
        scale
    }

    /// Gives `count` a line of its own, if there is room.
    pub fn reserve(&mut self, count: u32) {
        if self.reserved.insert(count) && !self.lay_out() {
            self.reserved.remove(&count);
        }
    }

    /// Makes room for more counts. Returns whether they all fit; if not, none may be drawn.
    pub fn include(&mut self, counts: impl IntoIterator<Item = u32>) -> bool {
        let before = self.counts.clone();
        self.counts.extend(counts);
        let fits = self.lay_out();
        if !fits {
            self.counts = before;
        }
        fits
    }

    /// Gives up the top line. Returns whether it could be spared.
    pub fn release_top_line(&mut self) -> bool {
        self.height -= 1;
        let fits = self.lay_out();
        if !fits {
            self.height += 1;
        }
        fits
    }

    /// The counts that the axis names, from the bottom up.
    pub fn marks(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.marks.iter().map(|mark| mark.count)
    }

    pub fn low(&self) -> u32 {
        self.marks().next().unwrap_or(0)
    }

    pub fn high(&self) -> u32 {
        self.marks().next_back().unwrap_or(0)
    }

    pub fn is_reserved(&self, count: u32) -> bool {
        self.reserved.contains(&count)
    }

    /// Lines count from 0 at the bottom.
    pub fn line(&self, count: u32) -> u16 {
        let next = self.marks.partition_point(|mark| mark.count < count);
        let mut line = proportional_line(count, self.low(), self.high(), self.height);
        if let Some(below) = self.marks[..next].last() {
            line = line.max(below.line + u16::from(below.is_reserved));
        }
        match self.marks.get(next) {
            Some(mark) if mark.count == count => mark.line,
            Some(above) => line.min(above.line.saturating_sub(above.is_reserved.into())),
            None => self.height - 1,
        }
    }

    /// Puts each mark as near to its proportional line as the others allow. If they do not fit, changes nothing.
    fn lay_out(&mut self) -> bool {
        let mut marks = self.packed_marks();
        let (Some(&bottom), Some(&top)) = (marks.first(), marks.last()) else { return false };
        let Some(spare) = self.height.checked_sub(top.line + 1) else { return false };
        let mut lift = 0;
        for mark in &mut marks {
            let ideal = proportional_line(mark.count, bottom.count, top.count, self.height);
            lift = ideal.saturating_sub(mark.line).clamp(lift, spare);
            mark.line += lift;
        }
        self.marks = marks;
        true
    }

    /// The marks on the fewest lines that keep them apart.
    fn packed_marks(&self) -> Vec<Mark> {
        let mut counts = self.reserved.clone();
        counts.extend(self.counts.first().filter(|low| self.reserved.first().is_none_or(|first| *low < first)));
        counts.extend(self.counts.last().filter(|high| self.reserved.last().is_none_or(|last| *high > last)));
        // One count alone gives no scale.
        if counts.len() < 2 {
            counts.insert(0);
        }
        if counts.len() < 2 {
            counts.insert(1);
        }
        let mut marks: Vec<Mark> = Vec::new();
        for count in counts {
            let is_reserved = self.is_reserved(count);
            let line = match marks.last() {
                None => 0,
                Some(below) if below.is_reserved && is_reserved && self.has_count_between(below.count, count) => {
                    below.line + 2
                }
                Some(below) => below.line + 1,
            };
            marks.push(Mark { count, is_reserved, line });
        }
        marks
    }

    fn has_count_between(&self, low: u32, high: u32) -> bool {
        self.counts.range(low + 1..high).next().is_some()
    }
}

fn proportional_line(count: u32, low: u32, high: u32, height: u16) -> u16 {
    let share = f64::from(count.saturating_sub(low)) / f64::from(high - low);
    (share.min(1.0) * f64::from(height - 1)).round() as u16
}
