//! The listed rows in order. The order is kept, not recomputed: a changed row is moved by binary search.

use std::cmp::Ordering;

use foldhash::HashSet;

use super::source::RowId;
use crate::model::SortBy;

/// Past this many moves at once, sorting is cheaper than moving each.
const MOVES_BEFORE_SORT: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sort {
    pub by: SortBy,
    pub reversed: bool,
}

/// What a row is sorted by: see [`SortBy::rank`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortKey {
    pub rank: i64,
    pub id: RowId,
}

#[derive(Default)]
pub struct Order {
    pub sort: Sort,
    pub keys: Vec<SortKey>,
}

impl Sort {
    fn compare(self, a: &SortKey, b: &SortKey) -> Ordering {
        let first = match self.by {
            SortBy::Name => a.id.key.name().cmp(b.id.key.name()),
            _ => a.rank.cmp(&b.rank),
        };
        // Ids order by namespace, then name.
        let order = first.then_with(|| a.id.cmp(&b.id));
        if self.reversed { order.reverse() } else { order }
    }
}

impl Order {
    /// Where the key is, or else where it would go.
    pub fn search(&self, key: &SortKey) -> Result<usize, usize> {
        self.keys.binary_search_by(|other| self.sort.compare(other, key))
    }

    pub fn replace_all(&mut self, mut keys: Vec<SortKey>) {
        keys.sort_unstable_by(|a, b| self.sort.compare(a, b));
        self.keys = keys;
    }

    pub fn update(&mut self, removed: Vec<SortKey>, added: Vec<SortKey>) {
        if removed.len() + added.len() > MOVES_BEFORE_SORT {
            if !removed.is_empty() {
                let removed = HashSet::from_iter(removed);
                self.keys.retain(|key| !removed.contains(key));
            }
            self.keys.extend(added);
            // The stable sort is the quick one when most is in order already.
            self.keys.sort_by(|a, b| self.sort.compare(a, b));
            return;
        }
        for key in removed {
            if let Ok(index) = self.search(&key) {
                self.keys.remove(index);
            }
        }
        for key in added {
            let (Ok(index) | Err(index)) = self.search(&key);
            self.keys.insert(index, key);
        }
    }
}
