//! Finds out whether a chosen namespace with no autoscalers in it exists at all.

use chrono::TimeDelta;
use foldhash::HashMap;

use super::{App, messages::Request};
use crate::model::{Fault, Scope, Text, Time};

/// A namespace can be made or deleted while the dashboard is open.
const ASK_AGAIN: TimeDelta = TimeDelta::seconds(30);

/// The namespaces that have been looked at, of those that were chosen.
#[derive(Default)]
pub struct Namespaces(HashMap<Text, Lookup>);

struct Lookup {
    time: Time,
    /// Whether each cluster has it, by the cluster's index. Nobody is asked about one that has rows.
    answers: HashMap<usize, Result<bool, Fault>>,
}

impl Namespaces {
    pub fn take_answer(&mut self, cluster: usize, namespace: &Text, answer: Result<bool, Fault>) {
        if let Some(lookup) = self.0.get_mut(namespace) {
            lookup.answers.insert(cluster, answer);
        }
    }
}

impl App {
    pub(super) fn look_up_namespaces(&mut self, now: Time) {
        let Scope::Only(chosen) = self.listing.scope() else { return };
        if self.is_loading() {
            return;
        }
        for namespace in chosen {
            if self.namespaces.0.get(namespace).is_some_and(|lookup| now - lookup.time < ASK_AGAIN) {
                continue;
            }
            let is_empty = self.is_empty(namespace);
            let lookup = self.namespaces.0.entry(namespace.clone());
            let lookup = lookup.or_insert_with(|| Lookup { time: now, answers: HashMap::default() });
            lookup.time = now;
            if is_empty {
                for cluster in &mut self.clusters {
                    cluster.requests.push(Request::HasNamespace(namespace.clone()));
                }
            } else {
                lookup.answers.clear();
            }
        }
    }

    /// A sentence for each chosen namespace that does not exist, or of which that is unknown.
    pub fn namespace_notices(&self) -> Vec<String> {
        let Scope::Only(chosen) = self.listing.scope() else { return Vec::new() };
        chosen.iter().filter_map(|namespace| self.namespace_notice(namespace)).collect()
    }

    fn namespace_notice(&self, namespace: &Text) -> Option<String> {
        let answers = &self.namespaces.0.get(namespace)?.answers;
        let exists = answers.values().any(|answer| *answer == Ok(true));
        if exists || answers.len() < self.clusters.len() || !self.is_empty(namespace) {
            return None;
        }
        match answers.values().find_map(|answer| answer.as_ref().err()) {
            None => Some(format!("Namespace {namespace} does not exist.")),
            Some(fault) if fault.is_denial() => {
                Some(format!("Namespace {namespace} has no autoscalers, and you may not ask whether it exists."))
            }
            // The header already says that a cluster does not answer.
            Some(_) => None,
        }
    }

    fn is_empty(&self, namespace: &Text) -> bool {
        !self.clusters.iter().flat_map(|cluster| cluster.fleet().rows()).any(|row| row.key().namespace() == namespace)
    }
}
