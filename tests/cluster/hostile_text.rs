//! Whoever can write to a cluster cannot write to the terminal of someone who looks at it.

use libtest_mimic::Trial;
use serde_json::json;

use crate::lab::objects::{HPA, condition, event, hpa};
use crate::lab::{Namespace, Terminal, key, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![needs_cluster(never_reaches_a_view), needs_cluster(never_reaches_an_output_format)]
}

/// Sets the window's title, blinks, backspaces, deletes, and reverses the text. A program has no
/// reason of its own to send any of these.
const ATTACKS: [&str; 9] = ["\x1b]0;", "\x07", "\x1b[5m", "\u{9b}", "\x08", "\x7f", "\u{202e}", "\u{2066}", "\u{200f}"];

/// `marker` shows that the text was displayed at all, and did not pass for want of being there.
fn hostile(marker: &str) -> String {
    format!("{marker}{}\r\nend", ATTACKS.concat())
}

#[track_caller]
fn assert_harmless(output: &str) {
    for attack in ATTACKS {
        assert!(!output.contains(attack), "{attack:?} got through");
    }
}

fn hostile_autoscaler() -> Namespace {
    let namespace = shared::cluster().namespace("hostile");
    let mut object = hpa("web", 2, 10);
    object["metadata"]["annotations"] = json!({"note": hostile("in-annotation")});
    object["spec"]["scaleTargetRef"]["name"] = json!(hostile("in-target"));
    object["spec"]["metrics"] = json!([{"type": "Pods", "pods": {
        "metric": {"name": hostile("in-metric")},
        "target": {"type": "AverageValue", "averageValue": "5"},
    }}]);
    let object = namespace.create(object);
    let failure = condition("AbleToScale", false, &hostile("in-reason"), &hostile("in-message"));
    namespace.set_status(HPA, "web", json!({"desiredReplicas": 0, "conditions": [failure]}));
    namespace.create(event(&object, &hostile("in-cause"), &hostile("in-event")));
    namespace
}

fn never_reaches_a_view() {
    let mut terminal = hostile_autoscaler().scaletop().open_at(240, 100, &[]);
    terminal.wait_for("in-metric");
    terminal.wait_for("in-target");

    terminal.submit_bounds("3", "11");
    terminal.wait_for(Terminal::REVIEW);
    terminal.send(key::ESC);
    terminal.wait_until_gone(Terminal::REVIEW);

    terminal.send(key::ENTER);
    for marker in ["in-reason", "in-message", "in-cause", "in-event"] {
        terminal.wait_for(marker);
    }
    terminal.send("y");
    terminal.wait_for("in-annotation");

    terminal.send(key::CTRL_C);
    terminal.wait_for_exit();
    assert_harmless(&String::from_utf8(terminal.bytes()).expect("UTF-8"));
}

fn never_reaches_an_output_format() {
    let scaletop = hostile_autoscaler().scaletop();
    for format in ["table", "wide", "json", "yaml", "csv"] {
        let output = scaletop.run(&["get", "-o", format]);
        assert!(output.stdout.contains("in-metric"), "{output:#?}");
        assert_harmless(&output.stdout);
        assert_harmless(&output.stderr);
        if ["table", "wide", "csv"].contains(&format) {
            assert_eq!(output.stdout.lines().count(), 2, "a forged row: {output:#?}");
        }
    }
}
