//! Events, VPAs and the like, filed by the rows that they bear on.

use std::sync::Arc;

use foldhash::HashMap;

use super::feeds::Stamp;
use crate::model::{About, Related, RelatedName};

#[derive(Default)]
pub struct RelatedObjects {
    by_name: HashMap<RelatedName, Listed>,
    by_subject: HashMap<About, Vec<Arc<Related>>>,
}

struct Listed {
    related: Arc<Related>,
    stamp: Stamp,
}

/// Each method that changes something returns what the changed objects were about.
impl RelatedObjects {
    pub fn is_empty(&self) -> bool {
        self.by_subject.is_empty()
    }

    pub fn about(&self, subject: &About) -> &[Arc<Related>] {
        self.by_subject.get(subject).map_or(&[], Vec::as_slice)
    }

    /// `None` is an object that is gone, or that says nothing.
    pub fn put(&mut self, name: RelatedName, related: Option<Related>, stamp: Stamp) -> Vec<About> {
        let mut subjects = Vec::new();
        if let Some(old) = self.by_name.remove(&name) {
            subjects.push(self.unfile(&old.related));
        }
        if let Some(related) = related.map(Arc::new) {
            subjects.push(related.about());
            self.by_subject.entry(related.about()).or_default().push(related.clone());
            self.by_name.insert(name, Listed { related, stamp });
        }
        subjects
    }

    /// Removes the matching objects that were last listed before `stamp`.
    pub fn sweep(&mut self, stamp: Stamp, matches: impl Fn(&RelatedName) -> bool) -> Vec<About> {
        let gone: Vec<_> = self.by_name.extract_if(|name, listed| listed.stamp < stamp && matches(name)).collect();
        let mut subjects = Vec::new();
        for (_, listed) in gone {
            subjects.push(self.unfile(&listed.related));
        }
        subjects
    }

    fn unfile(&mut self, related: &Arc<Related>) -> About {
        let subject = related.about();
        if let Some(filed) = self.by_subject.get_mut(&subject) {
            filed.retain(|other| !Arc::ptr_eq(other, related));
            if filed.is_empty() {
                self.by_subject.remove(&subject);
            }
        }
        subject
    }
}
