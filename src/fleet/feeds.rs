//! How far each list and watch can be trusted.

use std::collections::BTreeMap;

use super::{Feed, Progress, Subject};
use crate::model::{Fault, FaultKind, Kind, RelatedKind, TargetKey, Time};

/// Counts lists. An item stamped before a list began, and not since, was not in that list.
pub type Stamp = u32;

#[derive(Default)]
pub struct Feeds {
    states: BTreeMap<Feed, FeedState>,
    stamp: Stamp,
}

#[derive(Default)]
struct FeedState {
    listing_from: Option<Stamp>,
    /// A whole list has arrived, so what we do not have does not exist.
    complete: bool,
    failure: Option<(Fault, Time)>,
}

/// What the header says about the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link<'a> {
    Loading,
    Live,
    /// What is on screen was true at `since`.
    Stale {
        since: Time,
        fault: &'a Fault,
    },
    /// No list of HPAs could be had.
    Failed(&'a Fault),
}

impl Feeds {
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// Takes note of progress. If it proves items gone, returns the stamp below which they are.
    pub fn advance(&mut self, feed: &Feed, progress: Progress) -> Option<Stamp> {
        let state = self.states.entry(feed.clone()).or_default();
        match progress {
            Progress::Listing => {
                self.stamp += 1;
                state.listing_from = Some(self.stamp);
                None
            }
            Progress::Live => {
                state.complete = true;
                state.failure = None;
                state.listing_from.take()
            }
            Progress::Failed { fault, since } => {
                // What may no longer be read is dropped, where an outage only ages it.
                let denied = fault.is_denial();
                state.complete &= !denied;
                state.listing_from = None;
                let since = state.failure.take().map_or(since, |(_, first)| first);
                state.failure = Some((fault, since));
                denied.then_some(Stamp::MAX)
            }
        }
    }

    fn of_target(&self, target: &TargetKey) -> Option<&FeedState> {
        let feed = |namespace| Feed { subject: Subject::Targets(target.kind.clone()), namespace };
        self.states.get(&feed(None)).or_else(|| self.states.get(&feed(Some(target.namespace.clone()))))
    }

    pub fn has_all_like(&self, target: &TargetKey) -> bool {
        self.of_target(target).is_some_and(|state| state.complete)
    }

    pub fn is_loading_like(&self, target: &TargetKey) -> bool {
        self.of_target(target).is_none_or(FeedState::is_loading)
    }

    /// Some first list, of autoscalers or of targets, is still on its way.
    pub fn is_loading(&self) -> bool {
        self.hpas().next().is_none() || self.essential().any(FeedState::is_loading)
    }

    /// No list is under way, so news is of this moment.
    pub fn is_current(&self) -> bool {
        self.essential().all(|state| state.listing_from.is_none())
    }

    pub fn complete(&self) -> impl Iterator<Item = &Feed> {
        self.states.iter().filter(|(_, state)| state.complete).map(|(feed, _)| feed)
    }

    fn essential(&self) -> impl Iterator<Item = &FeedState> {
        self.states.iter().filter(|(feed, _)| feed.is_essential()).map(|(_, state)| state)
    }

    /// We have every one of these in the cluster, if only because it has no such kind.
    pub fn has_all(&self, kind: RelatedKind) -> bool {
        let state = self.states.get(&Feed { subject: Subject::Related(kind), namespace: None });
        state.is_some_and(|state| {
            state.complete || state.failure.as_ref().is_some_and(|(fault, _)| fault.kind == FaultKind::NotFound)
        })
    }

    fn hpas(&self) -> impl Iterator<Item = &FeedState> + Clone {
        let hpas =
            self.states.iter().filter(|(feed, _)| feed.subject == Subject::Autoscalers(Kind::HorizontalPodAutoscaler));
        hpas.map(|(_, state)| state)
    }

    pub fn link(&self) -> Link<'_> {
        if !self.hpas().any(|state| state.complete) {
            let failures: Option<Vec<_>> = self.hpas().map(|state| state.failure.as_ref()).collect();
            return failures
                .and_then(|all| all.first().copied())
                .map_or(Link::Loading, |(fault, _)| Link::Failed(fault));
        }
        let trusted = self.essential().filter(|state| state.complete).chain(self.states.get(&Feed::SERVER));
        match trusted.filter_map(|state| state.failure.as_ref()).min_by_key(|(_, since)| since) {
            Some((fault, since)) => Link::Stale { since: *since, fault },
            None if self.is_loading() => Link::Loading,
            None => Link::Live,
        }
    }

    /// The lists that could not be had, whose absence the rows alone would not explain.
    pub fn missing(&self) -> impl Iterator<Item = (&Feed, &Fault)> {
        let incomplete = self.states.iter().filter(|(feed, state)| !state.complete && feed.subject != Subject::Server);
        let failed = incomplete.filter_map(|(feed, state)| Some((feed, &state.failure.as_ref()?.0)));
        failed
            .filter(|(feed, fault)| !((feed.is_add_on() || !feed.is_essential()) && fault.kind == FaultKind::NotFound))
    }
}

impl FeedState {
    fn is_loading(&self) -> bool {
        !self.complete && self.failure.is_none()
    }
}
