//! A front for the API server that turns down what a test tells it to, and remembers what was asked.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::lab::objects::{DEPLOYMENT, Kind, workload};
use crate::lab::{Cluster, Gate, Kubeconfig, Namespace, Relay, Terminal, eventually};

pub struct Door {
    /// Leads to the door, and can end the watches that are already through it.
    pub relay: Relay,
    state: Arc<Mutex<State>>,
    _gate: Gate,
}

#[derive(Default)]
struct State {
    /// The status for a request whose line or headers have this text.
    refusal: Option<(String, u16)>,
    asked: Vec<String>,
}

impl Door {
    pub fn to(cluster: &Cluster, user: &Kubeconfig) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let gate = cluster.gate(user, move |request| {
            let mut state = shared.lock().expect("no holder panics");
            state.asked.push(request.text());
            let code = state.refusal.as_ref().filter(|(text, _)| request.text().contains(text)).map(|(_, code)| *code);
            drop(state);
            match code {
                Some(code) => request.answer(code, &json!({"kind": "Status", "code": code, "message": "not now"})),
                None => request.pass(),
            }
        });
        Self { relay: Relay::to(&gate.kubeconfig), state, _gate: gate }
    }

    /// From now on, and for the watches that are open too.
    pub fn refuse(&self, text: &str, code: u16) {
        self.state.lock().expect("no holder panics").refusal = Some((text.to_owned(), code));
        self.relay.cut();
        self.relay.heal();
    }

    pub fn open(&self) {
        self.state.lock().expect("no holder panics").refusal = None;
    }

    /// How many requests have had `text` in their line or headers.
    pub fn count(&self, text: &str) -> usize {
        self.state.lock().expect("no holder panics").asked.iter().filter(|asked| asked.contains(text)).count()
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str, count: usize) {
        eventually(&format!("{count} requests with {text:?}"), || match self.count(text) {
            seen if seen < count => Err(seen.to_string()),
            _ => Ok(()),
        });
    }
}

/// The `Authorization` header's end, so that one user's token does not match another's.
pub fn bearer(token: &str) -> String {
    format!("Bearer {token}\r")
}

/// Gives a namespace the rows that [`change_rows`] expects.
pub fn add_rows(namespace: &Namespace) {
    add_row(namespace, "kept", 2);
    add_row(namespace, "deleted", 3);
}

pub fn change_rows(namespace: &Namespace) {
    namespace.delete(ANY_HPA, "deleted");
    namespace.patch(ANY_HPA, "kept", json!({"spec": {"maxReplicas": 33}}));
    add_row(namespace, "added", 4);
}

/// Every release serves this version.
const ANY_HPA: Kind = Kind::hpa("autoscaling/v1");

fn add_row(namespace: &Namespace, name: &str, min: u32) {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
    namespace.create(workload(DEPLOYMENT, name, min));
    namespace.create(json!({
        "apiVersion": ANY_HPA.api_version, "kind": ANY_HPA.name, "metadata": {"name": name},
        "spec": {"scaleTargetRef": target, "minReplicas": min, "maxReplicas": 10},
    }));
}

/// Waits until the header says `live` over exactly the HPAs and bounds that the server lists.
#[track_caller]
pub fn wait_until_true(terminal: &Terminal, cluster: &Cluster, namespace: &Namespace) {
    let path = format!("/apis/autoscaling/v1/namespaces/{}/horizontalpodautoscalers", namespace.name);
    let list = cluster.api.send("GET", &path, None);
    let items = list["items"].as_array().expect("a list of items");
    terminal.wait_until("the server's own list", |screen| {
        let shown = |item: &serde_json::Value| {
            let [min, max] = ["minReplicas", "maxReplicas"].map(|bound| item["spec"][bound].to_string());
            screen.row_has(item["metadata"]["name"].as_str().expect("a name"), &[&min, &max])
        };
        screen.lines[0].contains("live") && screen.rows().count() == items.len() && items.iter().all(shown)
    });
}

#[track_caller]
pub fn wait_until_stale(terminal: &Terminal) {
    terminal.wait_until("a stale header", |screen| screen.lines[0].contains("stale"));
}
