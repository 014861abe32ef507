//! A server that cannot be reached, at the start or later on.

use libtest_mimic::Trial;
use serde_json::json;

use crate::lab::objects::HPA;
use crate::lab::{Cluster, Namespace, Relay, Release, Scaletop, Terminal, free_port, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(catches_up_after_the_server_restarts),
        needs_cluster(catches_up_after_the_network_goes_silent),
        needs_cluster(catches_up_after_connections_are_cut),
        needs_cluster(a_silent_server_is_reported),
        needs_cluster(a_closed_port_is_reported),
    ]
}

fn catches_up_after_the_network_goes_silent() {
    catches_up_after(Relay::silence);
}

fn catches_up_after_connections_are_cut() {
    catches_up_after(Relay::cut);
}

fn catches_up_after(fault: fn(&Relay)) {
    let namespace = shared::cluster().namespace("network");
    let relay = Relay::to(&namespace.admin);
    let terminal = open_with_two_rows(&namespace, &relay);

    fault(&relay);
    wait_until_stale(&terminal);
    change_rows(&namespace);
    relay.heal();
    wait_until_caught_up(&terminal);
}

/// A restarted server has forgotten the changes that a watch would resume from.
fn catches_up_after_the_server_restarts() {
    let mut cluster = Cluster::start(Release::V1_23, &[]);
    let namespace = cluster.namespace("restart");
    let relay = Relay::to(&namespace.admin);
    let terminal = open_with_two_rows(&namespace, &relay);

    // The relay keeps the program away until the changes are made, so that it cannot watch them.
    relay.cut();
    change_rows(&namespace);
    cluster.stop_api_server();
    relay.heal();
    wait_until_stale(&terminal);
    cluster.start_api_server(&[]);
    wait_until_caught_up(&terminal);
}

fn open_with_two_rows(namespace: &Namespace, relay: &Relay) -> Terminal {
    namespace.add_steady_app("kept", 2, 10);
    namespace.add_steady_app("deleted", 2, 10);
    let terminal = Scaletop::with(&relay.kubeconfig).open(&[]);
    terminal.wait_for_row("kept", &["2/2"]);
    terminal.wait_for_row("deleted", &["2/2"]);
    terminal.wait_until("a live header", |screen| screen.lines[0].contains("live"));
    terminal
}

fn change_rows(namespace: &Namespace) {
    namespace.delete(HPA, "deleted");
    namespace.patch(HPA, "kept", json!({"spec": {"maxReplicas": 33}}));
    namespace.add_steady_app("added", 4, 10);
}

#[track_caller]
fn wait_until_stale(terminal: &Terminal) {
    terminal.wait_until("the old rows, marked as stale", |screen| {
        screen.lines[0].contains("stale") && screen.row_has("deleted", &["2/2"])
    });
}

#[track_caller]
fn wait_until_caught_up(terminal: &Terminal) {
    terminal.wait_until("the rows as they are now", |screen| {
        screen.lines[0].contains("live")
            && screen.row_has("kept", &["2", "33"])
            && screen.row_has("added", &["4/4"])
            && screen.row("deleted").is_none()
    });
}

fn a_silent_server_is_reported() {
    let relay = Relay::to(&shared::cluster().admin());
    relay.silence();
    Scaletop::with(&relay.kubeconfig).assert_cannot_start(&[], &["timed out", "Check the network"]);
}

fn a_closed_port_is_reported() {
    let mut kubeconfig = shared::cluster().admin();
    kubeconfig.port = free_port();
    let address = format!("127.0.0.1:{}", kubeconfig.port);
    Scaletop::with(&kubeconfig).assert_cannot_start(&[], &[&address, "refused", "Check the network"]);
}
