//! Events, VPAs and the like, filed by what they bear on.

use std::sync::Arc;

use foldhash::HashMap;

use super::feeds::Stamp;
use crate::model::{About, Clue, ClueName};

#[derive(Default)]
pub struct Clues {
    by_name: HashMap<ClueName, (Arc<Clue>, Stamp)>,
    by_subject: HashMap<About, Vec<Arc<Clue>>>,
}

/// Each method that changes something returns what the changed clues were about.
impl Clues {
    pub fn about(&self, subject: impl FnOnce() -> About) -> &[Arc<Clue>] {
        // Most clusters have none, and then the subject need not even be built.
        if self.by_subject.is_empty() { &[] } else { self.by_subject.get(&subject()).map_or(&[], Vec::as_slice) }
    }

    /// `None` is an object that is gone, or that says nothing.
    pub fn put(&mut self, name: ClueName, clue: Option<Clue>, stamp: Stamp) -> impl Iterator<Item = About> + use<> {
        let old = self.by_name.remove(&name).map(|(old, _)| self.unfile(&old));
        let new = clue.map(Arc::new).map(|clue| {
            self.by_subject.entry(clue.about()).or_default().push(clue.clone());
            self.by_name.insert(name, (clue.clone(), stamp));
            clue.about()
        });
        old.into_iter().chain(new)
    }

    pub fn sweep(&mut self, stamp: Stamp, matches: impl Fn(&ClueName) -> bool) -> Vec<About> {
        let gone: Vec<_> = self.by_name.extract_if(|name, (_, listed)| *listed < stamp && matches(name)).collect();
        gone.iter().map(|(_, (clue, _))| self.unfile(clue)).collect()
    }

    fn unfile(&mut self, clue: &Arc<Clue>) -> About {
        let subject = clue.about();
        if let Some(clues) = self.by_subject.get_mut(&subject) {
            clues.retain(|other| !Arc::ptr_eq(other, clue));
            if clues.is_empty() {
                self.by_subject.remove(&subject);
            }
        }
        subject
    }
}
