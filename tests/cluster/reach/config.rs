//! The config file: keys, the default namespace, and mistakes.

use std::fs;
use std::os::unix::fs::symlink;

use libtest_mimic::Trial;

use super::home::Home;
use crate::lab::{Kubeconfig, shared};
use crate::{needs_cluster, standalone};

pub const CONFIG: &str = "config/scaletop/config.toml";

pub fn tests() -> Vec<Trial> {
    vec![
        standalone(changed_keys_replace_the_old_ones),
        standalone(a_mistake_names_the_file_the_line_and_what_is_allowed),
        needs_cluster(an_unreadable_config_allows_no_write),
        needs_cluster(the_namespace_yields_to_the_context_and_the_flags),
    ]
}

fn changed_keys_replace_the_old_ones() {
    let home = Home::new();
    home.write(CONFIG, "[keys]\nedit = 'ctrl-e'\nhelp = ['!', 'f2']");
    let mut terminal = home.scaletop().open(&["--demo"]);
    terminal.wait_to_say(&["capped", "ctrl-e edit"]);
    terminal.send("\x1bOQ");
    terminal.wait_for("Help");
    terminal.send("q");
    terminal.wait_until_gone("Help");
    // If `e` or `?` still opened anything, `y` would not reach the table.
    terminal.send("e?y");
    terminal.wait_for("apiVersion");
    terminal.send("q\x05");
    terminal.wait_for("esc cancel");
}

fn a_mistake_names_the_file_the_line_and_what_is_allowed() {
    let home = Home::new();
    let mistakes = [
        ("\nread-only = 'yes'", "line 2", "boolean"),
        ("[[context]]\nmatch = 'prod'\nreadonly = true", "line 3", "`read-only`"),
        ("\n[[context]]\nread-only = true", "line 2", "`match`"),
        ("\n\ntheme = 'drak'", "line 3", "dracula"),
        ("[keys]\nchart = 'f2'\nedti = 'w'", "line 3", "edit"),
        ("[keys]\nchart = 'f2'\nedit = 'hyper-e'", "line 3", "ctrl-"),
        ("[keys]\nchart = 'f2'\nedit = 'y'", "line 1", "yaml"),
        ("[history]\nretention = 14", "line 2", "14d"),
        ("ascii = true\nbell = ", "line 2", ""),
    ];
    let mut faults = Vec::new();
    for (text, line, allowed) in mistakes {
        home.write(CONFIG, text);
        let output = home.scaletop().run(&["get", "--demo"]);
        if output.code != Some(2) || ![CONFIG, line, allowed].iter().all(|phrase| output.stderr.contains(phrase)) {
            faults.push(format!("{text:?}: {output:?}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Permissions would not stop root, so these are unreadable in other ways.
fn an_unreadable_config_allows_no_write() {
    let namespace = shared::cluster().namespace("config");
    namespace.add_steady_app("web", 2, 10);
    let spoilers: [fn(&Home) -> std::io::Result<()>; 4] = [
        |home| fs::create_dir(home.path(CONFIG)),
        |home| symlink("gone", home.path(CONFIG)),
        |home| fs::write(home.path(CONFIG), b"read-only = true # \xff"),
        |home| {
            fs::remove_dir(home.path("config/scaletop")).and_then(|()| symlink("gone", home.path("config/scaletop")))
        },
    ];
    for spoil in spoilers {
        let home = Home::new();
        home.write(Home::KUBECONFIG, namespace.admin.render());
        fs::create_dir_all(home.path("config/scaletop")).and_then(|()| spoil(&home)).expect("the folder is ours");
        home.scaletop().run(&["set", "web", "--max", "11", "--yes"]).assert_failure(2, &["cannot read", CONFIG]);
        home.scaletop().assert_cannot_start(&[], &["cannot read", CONFIG]);
    }
    assert_eq!(namespace.bounds("web"), [2, 10]);
}

fn the_namespace_yields_to_the_context_and_the_flags() {
    let (cluster, home) = (shared::cluster(), Home::new());
    let [configured, own] = ["configured", "own"].map(|name| {
        let namespace = cluster.namespace(name);
        namespace.add_app(name, 1, 2);
        namespace
    });
    home.write(Home::KUBECONFIG, Kubeconfig::render_all(&[("bare", &cluster.admin()), ("named", &own.admin)]));
    home.write(CONFIG, format!("namespace = '{}'", configured.name));
    for (flags, name) in [(&[][..], "configured"), (&["--context", "named"], "own"), (&["-n", &own.name], "own")] {
        let items = home.scaletop().items(flags);
        assert_eq!(items.iter().map(|item| &item["name"]).collect::<Vec<_>>(), [name]);
    }
}
