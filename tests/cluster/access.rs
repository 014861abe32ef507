//! Kubeconfigs, logins and rights: what is missing is named, and what is allowed still works.

use std::sync::Mutex;

use libtest_mimic::Trial;
use serde_json::json;

use crate::lab::objects::{DEPLOYMENT, HPA};
use crate::lab::{Kubeconfig, Scaletop, key, shared};
use crate::{needs_cluster, standalone};

const READ: &[&str] = &["get", "list", "watch"];

pub fn tests() -> Vec<Trial> {
    vec![
        standalone(no_kubeconfig_points_to_the_demo),
        needs_cluster(an_unknown_context_is_named_beside_the_known_ones),
        needs_cluster(a_wrong_token_is_reported_and_not_shown),
        needs_cluster(no_rights_is_not_an_empty_table),
        needs_cluster(rights_in_one_namespace_are_enough),
        needs_cluster(choosing_a_forbidden_namespace_while_loading_does_not_end_it),
        needs_cluster(falls_back_to_the_default_namespace),
        needs_cluster(targets_that_may_not_be_read_have_unknown_counts),
        needs_cluster(a_user_who_may_not_patch_is_told_so),
    ]
}

fn no_kubeconfig_points_to_the_demo() {
    Scaletop::without_kubeconfig().assert_cannot_start(&[], &["kubeconfig", "--demo"]);
}

fn an_unknown_context_is_named_beside_the_known_ones() {
    let scaletop = Scaletop::with(&shared::cluster().admin());
    scaletop.assert_cannot_start(&["--context", "nowhere"], &["nowhere", Kubeconfig::CONTEXT]);
}

fn a_wrong_token_is_reported_and_not_shown() {
    let mut kubeconfig = shared::cluster().admin();
    kubeconfig.token = "expired-secret".to_owned();
    let said = Scaletop::with(&kubeconfig).assert_cannot_start(&[], &["refused the login", "Log in again"]);
    assert!(!said.contains(&kubeconfig.token), "{said}");
}

fn no_rights_is_not_an_empty_table() {
    let scaletop = Scaletop::with(&shared::cluster().user());
    scaletop.run(&["get"]).assert_failure(2, &["horizontalpodautoscalers"]);
    scaletop.open(&[]).wait_for("horizontalpodautoscalers");
}

fn choosing_a_forbidden_namespace_while_loading_does_not_end_it() {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("team");
    let user = cluster.user().in_namespace(&namespace.name);
    namespace.add_steady_app("web", 2, 10);
    namespace.grant(&user, READ, HPA);
    let held = Mutex::new(Vec::new());
    let gate = cluster.gate(&user, move |request| {
        if request.line.contains("/deployments") {
            held.lock().expect("no holder panics").push(request)
        } else {
            request.pass()
        }
    });

    let mut terminal = Scaletop::with(&gate.kubeconfig).open(&["--request-timeout", "0"]);
    terminal.wait_to_say(&["loading", "web"]);
    terminal.send(&["nkube-system", key::ENTER].concat());
    terminal.wait_to_say(&["no data", "forbidden"]);
    terminal.quit();
}

fn rights_in_one_namespace_are_enough() {
    let cluster = shared::cluster();
    let (namespace, user) = (cluster.namespace("team"), cluster.user());
    namespace.add_steady_app("web", 2, 10);
    namespace.grant(&user, READ, HPA);
    namespace.grant(&user, READ, DEPLOYMENT);

    let scaletop = Scaletop::with(&user);
    scaletop.open(&["-n", &namespace.name]).wait_for_row("web", &["steady", "2/2"]);
    scaletop.run(&["get", "-A"]).assert_failure(2, &["-n"]);
    Scaletop::with(&user.in_namespace(&namespace.name)).wait_for_item("web", json!({"replicas": {"ready": 2}}));
}

fn falls_back_to_the_default_namespace() {
    let cluster = shared::cluster();
    let (namespace, user) = (cluster.default_namespace(), cluster.user());
    namespace.add_steady_app("fallback", 2, 10);
    namespace.grant(&user, READ, HPA);
    namespace.grant(&user, READ, DEPLOYMENT);

    let scaletop = Scaletop::with(&user);
    let output = scaletop.run(&["get"]);
    assert!(output.stdout.contains("fallback"), "{output:#?}");
    assert!(output.stderr.contains("default"), "{output:#?}");
    let terminal = scaletop.open(&[]);
    terminal.wait_for_row("fallback", &["steady", "2/2"]);
    terminal.wait_for("Autoscalers · namespace default");
}

fn targets_that_may_not_be_read_have_unknown_counts() {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("partial");
    let user = cluster.user().in_namespace(&namespace.name);
    namespace.add_steady_app("web", 2, 10);
    namespace.grant(&user, READ, HPA);

    let scaletop = Scaletop::with(&user);
    let counts = json!({"desired": 2, "requested": null, "existing": null, "ready": null});
    scaletop.wait_for_item("web", json!({"state": "steady", "replicas": counts}));
    let terminal = scaletop.open(&[]);
    terminal.wait_for_row("web", &["steady", "10", "?/~2", "cpu", "48%/50%"]);
    terminal.wait_until("a live header", |screen| screen.lines[0].contains("live"));
}

fn a_user_who_may_not_patch_is_told_so() {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("viewer");
    let user = cluster.user().in_namespace(&namespace.name);
    namespace.add_steady_app("web", 2, 10);
    namespace.grant(&user, READ, HPA);

    let mut terminal = Scaletop::with(&user).open(&[]);
    terminal.wait_for_row("web", &["steady"]);
    terminal.send("e");
    terminal.wait_for("may not patch");
}
