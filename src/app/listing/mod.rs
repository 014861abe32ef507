//! Which rows the table shows, in what order, and which is selected.
//!
//! The order is kept, not recomputed: a changed row is found and moved by binary search.

mod filter;
mod sort;

use std::mem;

use foldhash::{HashMap, HashSet};
use unicode_width::UnicodeWidthStr;

pub use filter::Filter;
use sort::SortKey;
pub use sort::{Sort, SortBy};

use crate::{
    fleet::Fleet,
    model::{Key, Row, Scope, State},
};

/// Past this many moves at once, sorting is cheaper than moving each.
const MOVES_BEFORE_SORT: usize = 64;

/// Names a row among those of several clusters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId {
    pub key: Key,
    pub cluster: usize,
}

/// A cluster whose rows are listed.
pub trait RowSource {
    fn name(&self) -> &str;

    fn shown(&self) -> &Fleet;
}

#[derive(Default)]
pub struct Listing {
    /// The user has chosen the scope, which the clusters' own then no longer set.
    chosen: bool,
    scope: Scope,
    filter: Filter,
    sort: Sort,
    frozen: bool,
    /// A row that stays listed whatever the filter says, because it is being edited.
    kept: Option<RowId>,
    /// Every row in scope, filtered out or not.
    known: HashMap<RowId, Known>,
    order: Vec<SortKey>,
    changed: HashSet<RowId>,
    state_counts: [usize; State::ALL.len()],
    /// Rows with a finding that their state does not show.
    flagged: usize,
    widest: Widest,
    /// Until something is chosen, the first row is selected.
    selected: Option<RowId>,
}

#[derive(Clone, Copy, PartialEq)]
struct Known {
    rank: i64,
    listed: bool,
    state: State,
    flagged: bool,
}

/// The widest values so far, so that columns do not jump as the table scrolls.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Widest {
    pub namespace: usize,
    pub name: usize,
}

impl Listing {
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    pub fn sort(&self) -> Sort {
        self.sort
    }

    pub fn is_frozen(&self) -> bool {
        self.frozen
    }

    pub fn widest(&self) -> Widest {
        self.widest
    }

    /// The rows that pass the filter.
    pub fn listed(&self) -> usize {
        self.order.len()
    }

    /// The rows in scope.
    pub fn total(&self) -> usize {
        self.known.len()
    }

    pub fn count(&self, state: State) -> usize {
        self.state_counts[state as usize]
    }

    pub fn flagged(&self) -> usize {
        self.flagged
    }

    pub fn troubled(&self) -> usize {
        self.flagged
            + State::ALL.into_iter().filter(|state| state.is_problem()).map(|state| self.count(state)).sum::<usize>()
    }

    pub fn id_at(&self, index: usize) -> Option<&RowId> {
        self.order.get(index).map(|(_, id)| id)
    }

    pub fn index_of(&self, id: &RowId) -> Option<usize> {
        self.search(&(self.known.get(id)?.rank, id.clone())).ok()
    }

    pub fn selected_index(&self) -> usize {
        self.selected.as_ref().and_then(|id| self.index_of(id)).unwrap_or(0)
    }

    pub fn selected(&self) -> Option<&RowId> {
        self.id_at(self.selected_index())
    }

    /// Ties the selection to the object at this index, or at the nearest that there is.
    pub fn select(&mut self, index: usize) {
        self.selected = self.id_at(index.min(self.listed().saturating_sub(1))).cloned();
    }

    pub fn select_row(&mut self, id: &RowId) {
        self.index_of(id).into_iter().for_each(|index| self.select(index));
    }

    pub fn keep(&mut self, id: Option<RowId>) {
        self.changed.extend(mem::replace(&mut self.kept, id.clone()).into_iter().chain(id));
    }

    pub fn choose_scope(&mut self, scope: Scope, clusters: &[impl RowSource]) {
        (self.scope, self.widest, self.chosen) = (scope, Widest::default(), true);
        self.rebuild(clusters);
    }

    /// Shows whatever the clusters are being watched in, unless the user has chosen.
    pub fn set_scope(&mut self, scope: Scope, clusters: &[impl RowSource]) {
        if !self.chosen {
            self.scope = scope;
        }
        self.rebuild(clusters);
    }

    pub fn set_filter(&mut self, text: &str, clusters: &[impl RowSource]) {
        let narrows = self.filter.is_narrowed_by(text);
        self.filter = Filter::new(text);
        if !narrows {
            return self.rebuild(clusters);
        }
        // Typing on can only take rows away, and those that stay are in order already.
        let mut order = mem::take(&mut self.order);
        order.retain(|(_, id)| {
            let listed = clusters[id.cluster].shown().row(&id.key).is_some_and(|row| self.passes(clusters, id, row));
            if !listed && let Some(known) = self.known.get_mut(id) {
                known.listed = false;
            }
            listed
        });
        self.order = order;
        self.keep_selection_listed();
    }

    fn passes(&self, clusters: &[impl RowSource], id: &RowId, row: &Row) -> bool {
        // With one cluster its name is in every row, and would only get in the filter's way.
        let context = if clusters.len() > 1 { clusters[id.cluster].name() } else { "" };
        self.filter.matches(row, context) || self.kept.as_ref() == Some(id)
    }

    /// Asking for the current order again reverses it.
    pub fn sort_by(&mut self, by: SortBy, clusters: &[impl RowSource]) {
        self.sort = Sort { by, reversed: by == self.sort.by && !self.sort.reversed };
        self.frozen = false;
        self.rebuild(clusters);
    }

    pub fn toggle_frozen(&mut self, clusters: &[impl RowSource]) {
        self.frozen = !self.frozen;
        self.rebuild(clusters);
    }

    /// Notes rows for the next [`Self::refresh`].
    pub fn touch(&mut self, ids: impl IntoIterator<Item = RowId>) {
        self.changed.extend(ids);
    }

    pub fn is_touched(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Puts touched rows in their places. Returns whether anything but hidden cells has changed.
    pub fn refresh(&mut self, clusters: &[impl RowSource], is_visible: impl Fn(&RowId) -> bool) -> bool {
        let (index, widest) = (self.selected_index(), self.widest);
        let (mut leaving, mut arriving, mut shows) = (Vec::new(), Vec::new(), false);
        for id in mem::take(&mut self.changed) {
            let old = self.known.remove(&id).inspect(|old| {
                self.state_counts[old.state as usize] -= 1;
                self.flagged -= usize::from(old.flagged);
            });
            let new = clusters[id.cluster].shown().row(&id.key).and_then(|row| self.admit(clusters, &id, row, old));
            let place = |known: Option<Known>| known.filter(|known| known.listed).map(|known| (known.rank, id.clone()));
            if place(old) != place(new) {
                leaving.extend(place(old));
                arriving.extend(place(new));
            }
            shows |= old != new || is_visible(&id);
        }
        self.reorder(leaving, arriving);
        // When the selected object goes, its neighbour takes over.
        if self.selected.as_ref().is_some_and(|id| self.index_of(id).is_none()) {
            self.select(index);
        }
        shows || widest != self.widest
    }

    fn reorder(&mut self, leaving: Vec<SortKey>, arriving: Vec<SortKey>) {
        if leaving.len() + arriving.len() > MOVES_BEFORE_SORT {
            let (sort, leaving) = (self.sort, HashSet::from_iter(leaving));
            self.order.retain(|place| leaving.is_empty() || !leaving.contains(place));
            self.order.extend(arriving);
            return self.order.sort_by(|a, b| sort.compare(a, b));
        }
        for place in leaving {
            if let Ok(index) = self.search(&place) {
                self.order.remove(index);
            }
        }
        for place in arriving {
            let (Ok(index) | Err(index)) = self.search(&place);
            self.order.insert(index, place);
        }
    }

    /// Lists every row afresh.
    pub fn rebuild(&mut self, clusters: &[impl RowSource]) {
        let old = mem::take(&mut self.known);
        self.known.reserve(old.len());
        self.changed.clear();
        (self.state_counts, self.flagged) = Default::default();
        let rows =
            clusters.iter().enumerate().flat_map(|(cluster, own)| own.shown().rows().map(move |row| (cluster, row)));
        let place = |(cluster, row): (usize, &Row)| {
            let id = RowId { cluster, key: row.key().clone() };
            let known = self.admit(clusters, &id, row, self.frozen.then(|| old.get(&id).copied()).flatten())?;
            known.listed.then_some((known.rank, id))
        };
        let mut order: Vec<_> = rows.filter_map(place).collect();
        order.sort_unstable_by(|a, b| self.sort.compare(a, b));
        self.order = order;
        self.keep_selection_listed();
    }

    fn keep_selection_listed(&mut self) {
        if self.selected.as_ref().is_some_and(|id| self.index_of(id).is_none()) {
            self.select(0);
        }
    }

    /// Counts a row in, if it is in scope.
    fn admit(&mut self, clusters: &[impl RowSource], id: &RowId, row: &Row, old: Option<Known>) -> Option<Known> {
        let key = row.key();
        if !self.scope.contains(key.namespace()) {
            return None;
        }
        let known = Known {
            rank: old.filter(|_| self.frozen).map_or_else(|| self.sort.rank(row), |old| old.rank),
            listed: self.passes(clusters, id, row),
            state: row.state,
            flagged: row.is_troubled() && !row.state.is_problem(),
        };
        self.widest.namespace = self.widest.namespace.max(key.namespace().width());
        self.widest.name = self.widest.name.max(key.label().width());
        self.state_counts[row.state as usize] += 1;
        self.flagged += usize::from(known.flagged);
        self.known.insert(id.clone(), known);
        Some(known)
    }

    fn search(&self, place: &SortKey) -> Result<usize, usize> {
        self.order.binary_search_by(|other| self.sort.compare(other, place))
    }
}

#[cfg(test)]
mod tests;
