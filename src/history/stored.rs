//! Builds a series from what the store holds.

use super::{Origin, Reading, Series};
use crate::{
    model::{Key, Time},
    store::{Store, StoredChange, StoredSeries},
};

/// One autoscaler's past. While this process is watching it, the last step has no end.
pub fn read_series(store: &Store, key: &Key, from: Time, to: Time) -> anyhow::Result<Series> {
    let mut whole = Series::default();
    for stored in store.series(key, from, to)? {
        let part = to_series(stored);
        whole.fill(&part);
        whole.rescales.extend(part.rescales);
    }
    whole.add_rescales([]);
    Ok(whole)
}

fn to_series(stored: StoredSeries) -> Series {
    let mut series = Series::default();
    let (mut watched, mut values, mut load) = (false, [[None; 2]; 4], None);
    for (time, change) in stored.changes {
        match change {
            StoredChange::Watched(now) => watched = now,
            StoredChange::Change(field, value) => values[field as usize] = value,
            StoredChange::Load(now) => load = now,
        }
        let [[requested, _], [ready, _], [min, max], [state, _]] = values;
        let replicas = requested.filter(|_| watched && state.is_some());
        series.push(
            time,
            replicas.map(|replicas| Reading { replicas, ready, min, max, load: load.clone(), origin: Origin::Watch }),
        );
    }
    series.rescales = stored.rescales;
    series
}
