//! Marked rows are edited together: one review, a result for each, and one undo.

use libtest_mimic::Trial;

use super::checks::max;
use crate::lab::objects::HPA;
use crate::lab::{Namespace, Scaletop, Terminal, shared};
use crate::needs_cluster;

const NAMES: [&str; 4] = ["api", "cart", "search", "web"];

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(a_step_moves_each_row_and_one_undo_moves_them_back),
        needs_cluster(one_conflict_does_not_stop_the_others),
        needs_cluster(a_value_that_one_row_cannot_take_stops_them_all),
        needs_cluster(undo_reverses_the_rows_that_it_still_can),
        needs_cluster(a_row_that_was_already_reverted_fails_no_undo),
    ]
}

/// The dashboard, with every row but `search` marked.
fn marked() -> (Namespace, Scaletop, Terminal) {
    let namespace = shared::cluster().namespace("batch");
    for (name, min) in NAMES.into_iter().zip(1..) {
        namespace.add_steady_app(name, min, 10 * min);
    }
    let scaletop = namespace.scaletop().remembering();
    let mut terminal = scaletop.open(&[]);
    for (name, min) in NAMES.into_iter().zip(1..) {
        terminal.wait_for_row(name, &["steady", &format!("{min}/{min}")]);
    }
    terminal.send("g gj G ");
    (namespace, scaletop, terminal)
}

fn bounds(namespace: &Namespace) -> [[u64; 2]; 4] {
    NAMES.map(|name| namespace.bounds(name))
}

const ORIGINAL: [[u64; 2]; 4] = [[1, 10], [2, 20], [3, 30], [4, 40]];

fn a_step_moves_each_row_and_one_undo_moves_them_back() {
    let (namespace, scaletop, mut terminal) = marked();
    terminal.submit_bounds("+2", "-1");
    terminal.approve(&["3 autoscalers", "api: min 1 → 3, max 10 → 9", "cart: min 2 → 4", "web: min 4 → 6", "adds 2"]);
    terminal.wait_to_say(&["changed 3 autoscalers", "api: min", "cart: min", "web: min"]);
    assert_eq!(bounds(&namespace), [[3, 9], [4, 19], [3, 30], [6, 39]]);
    terminal.quit();

    scaletop.succeeds("undo --yes", &["3 autoscalers"]);
    assert_eq!(bounds(&namespace), ORIGINAL);
    scaletop.fails("undo --yes", 1, "no edit to undo");
}

fn one_conflict_does_not_stop_the_others() {
    let (namespace, _scaletop, mut terminal) = marked();
    terminal.send("e\t50\r");
    terminal.wait_for(Terminal::REVIEW);
    namespace.patch(HPA, "cart", max(77));
    terminal.send("y");
    terminal.wait_to_say(&["changed 2 of 3 autoscalers", "changed meanwhile"]);
    assert_eq!(bounds(&namespace), [[1, 50], [2, 77], [3, 30], [4, 50]]);

    terminal.send("qu");
    terminal.approve(&["Review undo", "2 autoscalers"]);
    terminal.wait_for("changed 2 autoscalers");
    assert_eq!(bounds(&namespace), [[1, 10], [2, 77], [3, 30], [4, 40]]);
}

fn a_value_that_one_row_cannot_take_stops_them_all() {
    let (namespace, _scaletop, mut terminal) = marked();
    terminal.send("e15\r");
    terminal.wait_to_say(&["api: min 15 is above max 10"]);
    terminal.send("y");
    terminal.quit();
    assert_eq!(bounds(&namespace), ORIGINAL);
}

fn undo_reverses_the_rows_that_it_still_can() {
    let (namespace, scaletop, mut terminal) = marked();
    terminal.send("e\t+2\r");
    terminal.approve(&["3 autoscalers"]);
    terminal.wait_for("changed 3 autoscalers");
    namespace.patch(HPA, "cart", max(77));

    let output = scaletop.run(&["undo", "--yes"]);
    assert!(output.code == Some(1) && output.stderr.contains("cart"), "{output:#?}");
    assert_eq!(bounds(&namespace), [[1, 10], [2, 77], [3, 30], [4, 40]]);
    scaletop.fails("undo --yes", 1, "no edit to undo");
}

fn a_row_that_was_already_reverted_fails_no_undo() {
    let (namespace, scaletop, mut terminal) = marked();
    terminal.send("e\t+2\r");
    terminal.approve(&["3 autoscalers"]);
    terminal.wait_for("changed 3 autoscalers");
    namespace.patch(HPA, "cart", max(20));

    scaletop.succeeds("undo --yes", &["2 of 3 autoscalers", "already reverted"]);
    assert_eq!(bounds(&namespace), ORIGINAL);
    scaletop.fails("undo --yes", 1, "no edit to undo");
}
