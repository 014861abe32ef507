//! In a pod. The service account is mounted in a namespace that only the program sees.

use std::net::{Ipv6Addr, TcpListener};

use libtest_mimic::{Completion, Trial};

use super::door::{Door, add_rows, bearer, change_rows, wait_until_true};
use super::home::Home;
use super::proxies::splice;
use super::rights::Account;
use crate::lab::{Cluster, Namespace, shared};
use crate::{name_of, needs_cluster};

const MOUNT: &str = r#"mount -n -t tmpfs tmpfs /var/run && mkdir -p /var/run/secrets/kubernetes.io &&
ln -s "$HOME/account" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@""#;
const SCALETOP: &str = env!("CARGO_BIN_EXE_scaletop");

pub fn tests() -> Vec<Trial> {
    let no_mount = Home::new().run("sh", &[&["-c", "exec unshare \"$@\"", "sh"], &in_pod(&["true"])[..]].concat());
    let no_mount = no_mount.err().map(|error| format!("needs a private mount: {}", error.trim()));
    let no_ipv6 = TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).err().map(|error| format!("needs IPv6: {error}"));
    vec![
        unless(no_mount.clone(), follows_a_rotated_token),
        unless(no_mount.clone().or(no_ipv6), finds_the_server_by_ipv6),
        unless(no_mount, a_broken_kubeconfig_is_not_passed_over),
    ]
}

fn unless(obstacle: Option<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    match obstacle {
        Some(reason) => Trial::ignorable_test(name_of(&test), move || Ok(Completion::ignored_with(reason))),
        None => needs_cluster(test),
    }
}

/// The arguments for `unshare`.
fn in_pod<'a>(command: &[&'a str]) -> Vec<&'a str> {
    [&["--map-root-user", "--mount", "sh", "-c", MOUNT, "sh"], command].concat()
}

fn pod(cluster: &Cluster, namespace: &Namespace, host: &str, port: u16) -> (Home, Account) {
    let (mut home, account) = (Home::new(), Account::new(cluster, &namespace.name, "pod"));
    add_rows(namespace);
    home.write("account/token", account.token());
    home.write("account/namespace", &namespace.name);
    home.write("account/ca.crt", std::fs::read(&namespace.admin.authority).expect("the authority"));
    home.set("KUBERNETES_SERVICE_HOST", host);
    home.set("KUBERNETES_SERVICE_PORT", &port.to_string());
    (home, account)
}

fn follows_a_rotated_token() {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("pod");
    let door = Door::to(&cluster, &namespace.admin);
    let (home, account) = pod(&cluster, &namespace, "127.0.0.1", door.relay.kubeconfig.port);
    let terminal = home.open("unshare", &in_pod(&[SCALETOP, "-n", &namespace.name]));
    wait_until_true(&terminal, &cluster, &namespace);
    terminal.wait_for("in-cluster");

    let old = home.read("account/token");
    home.write("account/token", account.token());
    door.refuse(&bearer(&old), 401);
    change_rows(&namespace);
    wait_until_true(&terminal, &cluster, &namespace);
}

fn finds_the_server_by_ipv6() {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("pod");
    let listener = TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).expect("an IPv6 port");
    let (home, _) = pod(&cluster, &namespace, "::1", listener.local_addr().expect("an address").port());
    let port = namespace.admin.port;
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            std::thread::spawn(move || splice(&client, port));
        }
    });
    // With no -n a name is looked for in the pod's own namespace.
    let said = home.run("unshare", &in_pod(&[SCALETOP, "get", "kept"])).expect("the row");
    assert!(said.contains("kept") && !said.contains("deleted"), "{said}");
}

fn a_broken_kubeconfig_is_not_passed_over() {
    let cluster = shared::cluster();
    let namespace = cluster.namespace("pod");
    let (mut home, _) = pod(&cluster, &namespace, "127.0.0.1", namespace.admin.port);
    let get = |home: &Home| home.run("unshare", &in_pod(&[SCALETOP, "get", "kept"]));
    get(&home).expect("with no kubeconfig the pod's cluster is used");

    let lost = namespace.admin.render().replacen(r#"context":"test-context"#, r#"context":"gone"#, 1);
    for (text, complaint) in [("users: [{token: hush", "is not valid"), ("", "no contexts"), (&lost, "\"gone\"")] {
        home.write(Home::KUBECONFIG, text);
        let said = get(&home).expect_err(complaint);
        assert!(said.contains(complaint) && !said.contains("hush"), "{said}");
    }
    home.set("KUBECONFIG", "absent");
    assert!(get(&home).is_err_and(|said| said.contains("absent")));
}
