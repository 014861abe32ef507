//! The history of the rows on screen. The rest stays in the store until a frame asks for it.

use std::ops::Range;

use chrono::TimeDelta;
use foldhash::HashMap;

use crate::{
    history::{Series, statistics::gaps},
    model::{Key, Text, Time},
};

/// What was loaded is loaded again after this, since another process may be recording too.
const KEEPS_FOR: TimeDelta = TimeDelta::minutes(1);
/// Prometheus is asked again after the first if it failed, and after the second if gaps remain.
const REMOTE_KEEPS_FOR: [TimeDelta; 2] = [TimeDelta::seconds(30), TimeDelta::minutes(10)];
/// Rows that have left the screen are kept until there are this many.
const MOST_KEPT: usize = 400;

/// The history that a frame needed.
#[derive(Clone, Debug, PartialEq)]
pub struct SeriesQuery {
    pub key: Key,
    /// The present is `..Time::MAX_UTC`.
    pub span: Range<Time>,
}

#[derive(Default)]
pub struct SeriesCache {
    loaded: HashMap<Key, Loaded>,
    loading: bool,
    /// What Prometheus has for the one large chart, once it has answered.
    remote: Option<(SeriesQuery, Option<Result<Series, Text>>)>,
    remote_asked: Time,
}

struct Loaded {
    span: Range<Time>,
    asked: Time,
    outdated: bool,
    series: Option<Series>,
}

fn covers(have: &Range<Time>, want: &Range<Time>) -> bool {
    have.start <= want.start && have.end >= want.end
}

impl SeriesCache {
    /// `None` until the store has answered.
    pub fn of(&self, key: &Key) -> Option<&Series> {
        self.loaded.get(key)?.series.as_ref()
    }

    /// Whether what is held for this row is still short of what is wanted.
    pub fn is_loading(&self, want: &SeriesQuery) -> bool {
        self.loaded.get(&want.key).is_none_or(|loaded| loaded.series.is_none() || !covers(&loaded.span, &want.span))
    }

    /// Why Prometheus could not fill this row's gaps.
    pub fn remote_trouble(&self, key: &Key) -> Option<&Text> {
        self.remote.as_ref().filter(|(want, _)| want.key == *key)?.1.as_ref()?.as_ref().err()
    }

    pub(super) fn outdate(&mut self, key: &Key) {
        self.loaded.get_mut(key).into_iter().for_each(|loaded| loaded.outdated = true);
    }

    pub(super) fn outdate_all(&mut self) {
        self.loaded.values_mut().for_each(|loaded| loaded.outdated = true);
    }

    /// What must be loaded for these wants, unless a load is still under way.
    pub(super) fn begin_loading(&mut self, wants: &[&SeriesQuery], now: Time) -> Vec<SeriesQuery> {
        if self.loading {
            return Vec::new();
        }
        if self.loaded.len() > MOST_KEPT {
            self.loaded.retain(|key, _| wants.iter().any(|want| want.key == *key));
        }
        let is_served = |want: &SeriesQuery| {
            self.loaded.get(&want.key).is_some_and(|loaded| {
                !loaded.outdated && covers(&loaded.span, &want.span) && now - loaded.asked < KEEPS_FOR
            })
        };
        // A row's chart reaches further back than its sparkline, and one load serves both.
        let longest = |want: &&SeriesQuery| {
            !wants.iter().any(|other| other.key == want.key && other.span.start < want.span.start)
        };
        let missing: Vec<SeriesQuery> =
            wants.iter().copied().filter(|want| !is_served(want) && longest(want)).cloned().collect();
        for want in &missing {
            let loaded = self.loaded.entry(want.key.clone()).or_insert(Loaded {
                span: now..now,
                asked: now,
                outdated: false,
                series: None,
            });
            (loaded.asked, loaded.outdated) = (now, false);
        }
        self.loading = !missing.is_empty();
        missing
    }

    pub(super) fn on_loaded(&mut self, answers: Vec<(SeriesQuery, Series)>, now: Time) {
        self.loading = false;
        for (want, mut series) in answers {
            series.fill_from_rescales(now);
            if let Some((_, Some(Ok(remote)))) = self.remote.as_ref().filter(|(asked, _)| asked.key == want.key) {
                series.fill(remote);
            }
            self.loaded
                .get_mut(&want.key)
                .into_iter()
                .zip([series])
                .for_each(|(loaded, series)| (loaded.span, loaded.series) = (want.span.clone(), Some(series)));
        }
    }

    /// Whether to ask Prometheus for this: it has not been asked lately, and the store has gaps.
    pub(super) fn should_ask_remote(&mut self, want: &SeriesQuery, now: Time) -> bool {
        let same =
            self.remote.as_ref().is_some_and(|(asked, _)| asked.key == want.key && covers(&asked.span, &want.span));
        let succeeded = self.remote_trouble(&want.key).is_none();
        let asked = same && now - self.remote_asked < REMOTE_KEEPS_FOR[usize::from(succeeded)];
        let has_gaps = || {
            self.of(&want.key).is_some_and(|series| !gaps(series, want.span.start, want.span.end.min(now)).is_empty())
        };
        let ask = !asked && !self.is_loading(want) && has_gaps();
        if ask {
            let last_answer = self.remote.take().filter(|_| same).and_then(|(_, answer)| answer);
            (self.remote, self.remote_asked) = (Some((want.clone(), last_answer)), now);
        }
        ask
    }

    pub(super) fn on_remote(&mut self, answer: Result<Series, Text>) {
        if let Some((want, slot)) = &mut self.remote {
            *slot = Some(answer);
            self.loaded.get_mut(&want.key).into_iter().for_each(|loaded| loaded.outdated = true);
        }
    }
}
