//! Finding one's way: filter, order, namespaces, mouse, details, YAML and help.

use libtest_mimic::Trial;
use serde_json::json;

use crate::lab::objects::{DEPLOYMENT, HPA, condition, event};
use crate::lab::{Kubeconfig, Namespace, Scaletop, Screen, Terminal, key, shared};
use crate::{needs_cluster, standalone};

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(the_header_names_the_cluster),
        needs_cluster(the_filter_narrows_as_it_is_typed),
        needs_cluster(keys_and_headings_sort),
        needs_cluster(a_problem_rises_unless_the_order_is_frozen),
        needs_cluster(keys_and_mouse_move_the_selection),
        needs_cluster(details_show_conditions_and_events),
        needs_cluster(yaml_shows_the_object),
        needs_cluster(the_picker_changes_namespace),
        standalone(help_opens_and_closes),
    ]
}

const NAMES: [&str; 3] = ["cart", "checkout", "search"];

fn open_three_apps() -> (Namespace, Terminal) {
    let namespace = shared::cluster().namespace("browse");
    for (name, max) in NAMES.into_iter().zip([20, 30, 10]) {
        namespace.add_steady_app(name, 2, max);
    }
    let terminal = namespace.scaletop().open(&[]);
    wait_for_order(&terminal, &NAMES);
    (namespace, terminal)
}

#[track_caller]
fn wait_for_order(terminal: &Terminal, names: &[&str]) -> Screen {
    terminal.wait_until(&format!("the rows {names:?}"), |screen| {
        let shown = screen.rows().filter_map(|row| NAMES.into_iter().find(|n| row.contains(n)));
        shown.eq(names.iter().copied())
    })
}

/// The chart's title names the selected row's target.
#[track_caller]
fn wait_for_selection(terminal: &Terminal, name: &str) {
    terminal.wait_for(&format!("→ Deployment/{name}"));
}

fn the_header_names_the_cluster() {
    let (_, terminal) = open_three_apps();
    for text in [Kubeconfig::CONTEXT, "1.34", "2026-10-27", "autoscaling/v2", "live"] {
        terminal.wait_until(text, |screen| screen.lines[0].contains(text));
    }
}

fn the_filter_narrows_as_it_is_typed() {
    let (_, mut terminal) = open_three_apps();
    terminal.send("/ar");
    wait_for_order(&terminal, &["cart", "search"]);
    terminal.send("t");
    wait_for_order(&terminal, &["cart"]);
    // These letters are text here, not the keys that quit and edit.
    terminal.send("qe");
    terminal.wait_for("match");
    terminal.send(key::ESC);
    wait_for_order(&terminal, &NAMES);
}

fn keys_and_headings_sort() {
    let (namespace, mut terminal) = open_three_apps();
    for (name, replicas) in NAMES.into_iter().zip([5, 9, 3]) {
        namespace.patch(DEPLOYMENT, name, json!({"spec": {"replicas": replicas}}));
    }
    terminal.send("R");
    wait_for_order(&terminal, &["checkout", "cart", "search"]);
    terminal.send("R");
    let screen = wait_for_order(&terminal, &["search", "cart", "checkout"]);

    let (column, line) = screen.position_of("NAME").expect("a heading");
    terminal.click(column, line);
    wait_for_order(&terminal, &NAMES);
}

fn a_problem_rises_unless_the_order_is_frozen() {
    let (namespace, mut terminal) = open_three_apps();
    terminal.send("f");
    terminal.wait_for("frozen");
    let failure = condition("AbleToScale", false, "FailedGetScale", "no scale");
    namespace.set_status(HPA, "search", json!({"conditions": [failure]}));
    terminal.wait_for_row("search", &["failing"]);
    wait_for_order(&terminal, &NAMES);

    terminal.send("f");
    wait_for_order(&terminal, &["search", "cart", "checkout"]);
}

fn keys_and_mouse_move_the_selection() {
    let (_, mut terminal) = open_three_apps();
    for (keys, name) in [("G", "search"), ("k", "checkout"), ("g", "cart"), (key::DOWN, "checkout"), ("j", "search")] {
        terminal.send(keys);
        wait_for_selection(&terminal, name);
    }
    let (column, line) = wait_for_order(&terminal, &NAMES).position_of("cart").expect("a row");
    terminal.click(column, line);
    wait_for_selection(&terminal, "cart");
    terminal.wheel_down(column, line);
    terminal.wait_until_gone("→ Deployment/cart");
}

fn details_show_conditions_and_events() {
    let (namespace, mut terminal) = open_three_apps();
    namespace.create(event(&namespace.get(HPA, "cart"), "FailedRescale", "about the cart"));
    namespace.create(event(&namespace.get(HPA, "search"), "FailedRescale", "about another"));
    terminal.send(&["g", key::ENTER].concat());
    terminal.wait_for("DesiredWithinRange");
    let screen = terminal.wait_for("about the cart");
    assert!(!screen.contains("about another"), "{screen}");

    terminal.send("q");
    wait_for_order(&terminal, &NAMES);
}

fn yaml_shows_the_object() {
    let (namespace, mut terminal) = open_three_apps();
    namespace.patch(HPA, "cart", json!({"metadata": {"annotations": {"owner": "shop-team"}}}));
    terminal.send("gy");
    terminal.wait_for("owner: shop-team");
    let screen = terminal.wait_for("maxReplicas: 20");
    assert!(!screen.contains("managedFields"), "{screen}");

    terminal.send(key::ESC);
    wait_for_order(&terminal, &NAMES);
}

fn the_picker_changes_namespace() {
    let other = shared::cluster().namespace("picked");
    other.add_steady_app("elsewhere", 3, 9);
    let (_, mut terminal) = open_three_apps();
    terminal.send("n");
    terminal.send("picked");
    terminal.wait_for(&other.name);
    terminal.send(key::ENTER);
    terminal.wait_for_row("elsewhere", &["steady", "3/3"]);
    wait_for_order(&terminal, &[]);
}

fn help_opens_and_closes() {
    let mut terminal = Scaletop::without_kubeconfig().open_at(80, 24, &["--demo"]);
    terminal.wait_for("? help");
    terminal.send("?");
    terminal.wait_for("edit min and max");
    terminal.send(key::ESC);
    terminal.wait_until_gone("edit min and max");
    terminal.wait_for("capped");
}
