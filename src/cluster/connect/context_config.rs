//! All that is needed to log in to one context.

use std::{path::PathBuf, sync::Arc};

use serde_json::Value;

use super::{kubeconfig::Kubeconfig, options::Options};
use crate::model::Text;

/// Makes the client for a logged-in user. Tests give one, to put a server of their own in place of the network.
pub type ClientFactory = Arc<dyn Fn(&Value) -> kube::Client + Send + Sync>;

pub struct ContextConfig {
    pub name: Text,
    /// The kubeconfig's `cluster` entry.
    pub cluster: Value,
    /// The kubeconfig's `user` entry, as it was at the start.
    pub user: Value,
    /// `None` for a pod's service account, which comes from no kubeconfig.
    pub user_source: Option<UserSource>,
    pub options: Options,
    pub client_factory: Option<ClientFactory>,
}

/// Where a user can be read again.
pub struct UserSource {
    pub name: String,
    pub kubeconfig_paths: Vec<PathBuf>,
}

impl ContextConfig {
    /// The user as the kubeconfig has it now, if that user is still meant for the same server.
    pub fn reread_user(&self) -> Option<Value> {
        let source = self.user_source.as_ref()?;
        let kubeconfig = Kubeconfig::read(source.kubeconfig_paths.clone()).ok()?;
        let user = kubeconfig.users.get(&source.name)?;
        let mut clusters_of_user = kubeconfig
            .contexts
            .values()
            .filter(|context| context.user.as_ref() == Some(&source.name))
            .filter_map(|context| kubeconfig.clusters.get(context.cluster.as_ref()?));
        if clusters_of_user.any(|cluster| self.has_same_server(cluster)) { Some(user.settings.clone()) } else { None }
    }

    fn has_same_server(&self, cluster: &Value) -> bool {
        match (self.cluster["server"].as_str(), cluster["server"].as_str()) {
            // Ours has been given a scheme if the kubeconfig has none.
            (Some(ours), Some(theirs)) => ours == theirs || ours.ends_with(&format!("://{theirs}")),
            _ => false,
        }
    }
}
