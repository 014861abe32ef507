//! The text on a terminal at one moment.

use std::fmt;

pub struct Screen {
    pub lines: Vec<String>,
}

impl Screen {
    pub fn contains(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.contains(text))
    }

    /// Whether `text` is there, even if a panel as wide as the screen has wrapped it.
    pub fn says(&self, text: &str) -> bool {
        let words = self.lines.iter().flat_map(|line| line.split([' ', '│'])).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ").contains(text)
    }

    /// The column and line at which `text` first appears.
    pub fn position_of(&self, text: &str) -> Option<(usize, usize)> {
        let column = |line: &str| Some(line[..line.find(text)?].chars().count());
        self.lines.iter().enumerate().find_map(|(number, line)| Some((column(line)?, number)))
    }

    /// The words of the table's row for the autoscaler `name`.
    pub fn row(&self, name: &str) -> Option<Vec<&str>> {
        self.rows().find(|row| row.contains(&name))
    }

    /// The words of each line of the table, from under its heading to its lower border.
    pub fn rows(&self) -> impl Iterator<Item = Vec<&str>> {
        self.lines
            .iter()
            .skip_while(|line| !words(line).contains(&"NAME"))
            .skip(1)
            .take_while(|line| !line.starts_with('╰'))
            .map(|line| words(line))
            .filter(|row| !row.is_empty())
    }

    /// Whether the row for `name` has all of `cells`, in this order.
    pub fn row_has(&self, name: &str, cells: &[&str]) -> bool {
        self.row(name).is_some_and(|row| {
            let mut rest = row.iter();
            cells.iter().all(|cell| rest.any(|word| word == cell))
        })
    }
}

/// Borders, gauges, sparklines and arrows separate words as spaces do.
fn words(line: &str) -> Vec<&str> {
    line.split(|c: char| !c.is_ascii_graphic()).filter(|word| !word.is_empty()).collect()
}

impl fmt::Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
