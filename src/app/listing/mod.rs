//! Which rows the table shows, in what order, and which is selected.
//!
//! The order is kept, not recomputed: a changed row is found and moved by binary search.

mod filter;
mod sort;

use std::mem;

use foldhash::{HashMap, HashSet};
use unicode_width::UnicodeWidthStr;

pub use filter::Filter;
use sort::Place;
pub use sort::{Sort, SortBy};

use crate::{
    fleet::Fleet,
    model::{Key, Row, Scope, State},
};

/// Past this many moves at once, sorting is cheaper than moving each.
const MOVES_BEFORE_SORT: usize = 64;

#[derive(Default)]
pub struct Listing {
    scope: Scope,
    filter: Filter,
    sort: Sort,
    frozen: bool,
    /// A row that stays listed whatever the filter says, because it is being edited.
    kept: Option<Key>,
    /// Every row in scope, filtered out or not.
    known: HashMap<Key, Known>,
    order: Vec<Place>,
    changed: HashSet<Key>,
    census: [usize; State::ALL.len()],
    /// Rows with a finding that their state does not show.
    flagged: usize,
    widest: Widest,
    /// Until something is chosen, the first row is selected.
    selected: Option<Key>,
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
        self.census[state as usize]
    }

    pub fn flagged(&self) -> usize {
        self.flagged
    }

    pub fn key_at(&self, index: usize) -> Option<&Key> {
        self.order.get(index).map(|(_, key)| key)
    }

    pub fn index_of(&self, key: &Key) -> Option<usize> {
        self.search(&(self.known.get(key)?.rank, key.clone())).ok()
    }

    pub fn selected_index(&self) -> usize {
        self.selected.as_ref().and_then(|key| self.index_of(key)).unwrap_or(0)
    }

    pub fn selected(&self) -> Option<&Key> {
        self.key_at(self.selected_index())
    }

    /// Ties the selection to the object at this index, or at the nearest that there is.
    pub fn select(&mut self, index: usize) {
        self.selected = self.key_at(index.min(self.listed().saturating_sub(1))).cloned();
    }

    pub fn keep(&mut self, key: Option<Key>) {
        self.changed.extend(mem::replace(&mut self.kept, key.clone()).into_iter().chain(key));
    }

    pub fn set_scope(&mut self, scope: Scope, fleet: &Fleet) {
        (self.scope, self.widest) = (scope, Widest::default());
        self.rebuild(fleet);
    }

    pub fn set_filter(&mut self, text: &str, fleet: &Fleet) {
        self.filter = Filter::new(text);
        self.rebuild(fleet);
    }

    /// Asking for the current order again reverses it.
    pub fn sort_by(&mut self, by: SortBy, fleet: &Fleet) {
        self.sort = Sort { by, reversed: by == self.sort.by && !self.sort.reversed };
        self.frozen = false;
        self.rebuild(fleet);
    }

    pub fn toggle_frozen(&mut self, fleet: &Fleet) {
        self.frozen = !self.frozen;
        self.rebuild(fleet);
    }

    /// Notes rows for the next [`Self::refresh`].
    pub fn touch(&mut self, keys: impl IntoIterator<Item = Key>) {
        self.changed.extend(keys);
    }

    pub fn is_touched(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Puts touched rows in their places. Returns whether anything but hidden cells has changed.
    pub fn refresh(&mut self, fleet: &Fleet, is_visible: impl Fn(&Key) -> bool) -> bool {
        let (index, widest) = (self.selected_index(), self.widest);
        let (mut leaving, mut arriving, mut shows) = (Vec::new(), Vec::new(), false);
        for key in mem::take(&mut self.changed) {
            let old = self.known.remove(&key).inspect(|old| {
                self.census[old.state as usize] -= 1;
                self.flagged -= usize::from(old.flagged);
            });
            let new = fleet.row(&key).and_then(|row| self.admit(row, old));
            let place =
                |known: Option<Known>| known.filter(|known| known.listed).map(|known| (known.rank, key.clone()));
            if place(old) != place(new) {
                leaving.extend(place(old));
                arriving.extend(place(new));
            }
            shows |= old != new || is_visible(&key);
        }
        self.reorder(leaving, arriving);
        // When the selected object goes, its neighbour takes over.
        if self.selected.as_ref().is_some_and(|key| self.index_of(key).is_none()) {
            self.select(index);
        }
        shows || widest != self.widest
    }

    fn reorder(&mut self, leaving: Vec<Place>, arriving: Vec<Place>) {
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

    fn rebuild(&mut self, fleet: &Fleet) {
        let old = mem::take(&mut self.known);
        self.known.reserve(old.len());
        self.changed.clear();
        (self.census, self.flagged) = Default::default();
        let place = |row: &Row| {
            let known = self.admit(row, old.get(row.key()).copied())?;
            known.listed.then(|| (known.rank, row.key().clone()))
        };
        let mut order: Vec<_> = fleet.rows().filter_map(place).collect();
        order.sort_unstable_by(|a, b| self.sort.compare(a, b));
        self.order = order;
        if self.selected.as_ref().is_some_and(|key| self.index_of(key).is_none()) {
            self.select(0);
        }
    }

    /// Counts a row in, if it is in scope.
    fn admit(&mut self, row: &Row, old: Option<Known>) -> Option<Known> {
        let key = row.key();
        if !self.scope.contains(key.namespace()) {
            return None;
        }
        let rank = old.filter(|_| self.frozen).map_or_else(|| self.sort.rank(row), |old| old.rank);
        let known = Known {
            rank,
            listed: self.filter.matches(row) || self.kept.as_ref() == Some(key),
            state: row.state,
            flagged: row.is_troubled() && !row.state.is_problem(),
        };
        self.widest.namespace = self.widest.namespace.max(key.namespace().width());
        self.widest.name = self.widest.name.max(key.label().width());
        self.census[row.state as usize] += 1;
        self.flagged += usize::from(known.flagged);
        self.known.insert(key.clone(), known);
        Some(known)
    }

    fn search(&self, place: &Place) -> Result<usize, usize> {
        self.order.binary_search_by(|other| self.sort.compare(other, place))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        analysis::fixture::{Hpa, NOW},
        fleet::Update,
        model::{Condition, Kind},
    };

    fn hpa(name: &str, count: u32) -> Hpa {
        let hpa = Hpa::at(count).named(Kind::HorizontalPodAutoscaler, name);
        if count == 10 { hpa.cpu(150).condition(Condition::LIMITED, true, "TooManyReplicas") } else { hpa }
    }

    fn put(fleet: &mut Fleet, listing: &mut Listing, hpas: impl IntoIterator<Item = Hpa>) -> bool {
        listing.touch(fleet.apply(Update::Autoscalers(hpas.into_iter().map(|hpa| hpa.autoscaler).collect()), NOW));
        listing.refresh(fleet, |_| false)
    }

    fn names(listing: &Listing) -> String {
        listing.order.iter().map(|(_, key)| key.name().as_str()).collect()
    }

    #[test]
    fn problems_rise_and_the_selection_follows_its_object() {
        let (mut fleet, mut listing) = Default::default();
        put(&mut fleet, &mut listing, ["a", "b", "c"].map(|name| hpa(name, 2)));
        listing.select(1);
        put(&mut fleet, &mut listing, [hpa("c", 10)]);
        assert_eq!((names(&listing).as_str(), listing.selected_index()), ("cab", 2));

        listing.toggle_frozen(&fleet);
        put(&mut fleet, &mut listing, [hpa("c", 2), hpa("b", 10)]);
        assert_eq!(names(&listing), "cab");
        listing.toggle_frozen(&fleet);
        assert_eq!((names(&listing).as_str(), listing.selected_index()), ("bac", 0));
    }

    #[test]
    fn a_change_out_of_sight_needs_no_frame() {
        let (mut fleet, mut listing) = Default::default();
        assert!(put(&mut fleet, &mut listing, [hpa("a", 2)]));
        assert!(!put(&mut fleet, &mut listing, [hpa("a", 2).cpu(61)]));
    }

    #[test]
    fn the_kept_order_always_equals_a_fresh_sort() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut fleet, mut listing) = (Fleet::default(), Listing::default());
        for _ in 0..300 {
            match random.u8(..10) {
                0 => listing.sort_by(
                    random.choice([SortBy::State, SortBy::Name, SortBy::Replicas, SortBy::Metrics]).unwrap(),
                    &fleet,
                ),
                1 => listing.set_filter(random.choice(["", "1", "capped", "!2"]).unwrap(), &fleet),
                2 => listing
                    .touch(fleet.apply(Update::AutoscalerGone(hpa(&random.u8(..).to_string(), 2).autoscaler.key), NOW)),
                _ => {}
            }
            let size = random.choice([1, 5, 150]).unwrap();
            put(&mut fleet, &mut listing, (0..size).map(|_| hpa(&random.u8(..).to_string(), random.u32(8..=10))));
            let kept = (listing.order.clone(), listing.census);
            listing.rebuild(&fleet);
            assert_eq!(kept, (listing.order.clone(), listing.census));
        }
    }
}
