//! Events, VPAs and the like, filed by what they bear on.

use std::sync::Arc;

use foldhash::HashMap;

use super::feeds::Stamp;
use crate::model::{About, Related, RelatedName};

#[derive(Default)]
pub struct RelatedObjects {
    by_name: HashMap<RelatedName, (Arc<Related>, Stamp)>,
    by_subject: HashMap<About, Vec<Arc<Related>>>,
}

/// Each method that changes something returns what the changed related were about.
impl RelatedObjects {
    pub fn about(&self, subject: impl FnOnce() -> About) -> &[Arc<Related>] {
        // Most clusters have none, and then the subject need not even be built.
        if self.by_subject.is_empty() { &[] } else { self.by_subject.get(&subject()).map_or(&[], Vec::as_slice) }
    }

    /// `None` is an object that is gone, or that says nothing.
    pub fn put(
        &mut self,
        name: RelatedName,
        clue: Option<Related>,
        stamp: Stamp,
    ) -> impl Iterator<Item = About> + use<> {
        let old = self.by_name.remove(&name).map(|(old, _)| self.unfile(&old));
        let new = clue.map(Arc::new).map(|clue| {
            self.by_subject.entry(clue.about()).or_default().push(clue.clone());
            self.by_name.insert(name, (clue.clone(), stamp));
            clue.about()
        });
        old.into_iter().chain(new)
    }

    pub fn sweep(&mut self, stamp: Stamp, matches: impl Fn(&RelatedName) -> bool) -> Vec<About> {
        let gone: Vec<_> = self.by_name.extract_if(|name, (_, listed)| *listed < stamp && matches(name)).collect();
        gone.iter().map(|(_, (clue, _))| self.unfile(clue)).collect()
    }

    fn unfile(&mut self, clue: &Arc<Related>) -> About {
        let subject = clue.about();
        if let Some(related) = self.by_subject.get_mut(&subject) {
            related.retain(|other| !Arc::ptr_eq(other, clue));
            if related.is_empty() {
                self.by_subject.remove(&subject);
            }
        }
        subject
    }
}
