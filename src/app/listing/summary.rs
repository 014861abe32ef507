//! What the listing keeps of each row, and the totals of them.

use super::{order::SortKey, source::RowId};
use crate::model::State;

/// What the order and the totals hold of a row.
#[derive(Clone, Copy, PartialEq)]
pub struct RowSummary {
    pub rank: i64,
    pub listed: bool,
    pub state: State,
    /// It has a finding that its state does not show.
    pub flagged: bool,
}

impl RowSummary {
    /// `None` if the filter hides the row.
    pub fn sort_key(self, id: &RowId) -> Option<SortKey> {
        if self.listed { Some(SortKey { rank: self.rank, id: id.clone() }) } else { None }
    }
}

/// The widest values so far, so that columns do not jump as the table scrolls.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Widest {
    pub namespace: usize,
    pub name: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    by_state: [usize; State::ALL.len()],
    flagged: usize,
}

impl Totals {
    pub fn count(&self, state: State) -> usize {
        self.by_state[state as usize]
    }

    /// The rows with a finding that their state does not show.
    pub fn flagged(&self) -> usize {
        self.flagged
    }

    pub fn troubled(&self) -> usize {
        let problems = State::ALL.into_iter().filter(|state| state.is_problem());
        self.flagged + problems.map(|state| self.count(state)).sum::<usize>()
    }

    pub(super) fn add(&mut self, row: &RowSummary) {
        self.by_state[row.state as usize] += 1;
        self.flagged += usize::from(row.flagged);
    }

    pub(super) fn remove(&mut self, row: &RowSummary) {
        self.by_state[row.state as usize] -= 1;
        self.flagged -= usize::from(row.flagged);
    }
}
