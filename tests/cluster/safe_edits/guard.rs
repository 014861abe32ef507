//! An edit lands only on the object and the bounds that its author saw.

use std::sync::Arc;

use libtest_mimic::Trial;

use super::checks::{max, web};
use crate::lab::objects::{HPA, hpa};
use crate::lab::{Terminal, key, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(of_two_racing_editors_exactly_one_wins),
        needs_cluster(a_namesake_with_the_same_bounds_is_left_alone),
        needs_cluster(a_conflict_can_be_reviewed_again),
        needs_cluster(set_loses_to_a_change_after_its_dry_run),
    ]
}

fn of_two_racing_editors_exactly_one_wins() {
    let (namespace, scaletop) = web("race");
    // They share a journal, as two windows on one machine do. Small screens draw faster.
    let mut editors = [(); 2].map(|()| scaletop.open_at(80, 16, &[]));
    let mut current = 10;
    for round in 0..200 {
        let wishes = [0, 1].map(|editor| 100 + 2 * round + editor);
        for (editor, wish) in editors.iter_mut().zip(wishes) {
            editor.wait_for_row("web", &["2", &current.to_string()]);
            editor.send(&format!("e\t{wish}\r"));
        }
        for (editor, wish) in editors.iter().zip(wishes) {
            editor.wait_to_say(&[Terminal::REVIEW, &format!("max {current} → {wish}")]);
        }
        for turn in 0..2 {
            editors[(round as usize + turn) % 2].send("y");
        }
        let won = editors.each_ref().map(|editor| {
            let over =
                editor.wait_until("a result", |screen| screen.contains("Applied") || screen.contains("meanwhile"));
            over.contains("Applied")
        });
        assert_ne!(won[0], won[1], "round {round}");
        let (winner, loser) = (usize::from(won[1]), usize::from(won[0]));
        current = wishes[winner];
        assert_eq!(namespace.bounds("web"), [2, current], "round {round}");
        editors[loser].send("q");
    }
    let statuses = scaletop.statuses();
    let count = |status: &str| statuses.iter().filter(|other| *other == status).count();
    assert_eq!([count("in-force"), count("replaced"), count("not-applied")], [1, 199, 200]);
}

fn a_namesake_with_the_same_bounds_is_left_alone() {
    let (namespace, scaletop) = web("uid");
    let make_anew = |max| {
        namespace.delete(HPA, "web");
        namespace.create(hpa("web", 2, max));
    };
    let mut terminal = scaletop.open(&[]);
    terminal.wait_for_row("web", &["steady"]);
    terminal.submit_bounds("3", "11");
    terminal.wait_for(Terminal::REVIEW);
    make_anew(10);
    terminal.send("y");
    terminal.wait_to_say(&["deleted and made again", "Nothing was written"]);
    assert_eq!(namespace.bounds("web"), [2, 10]);

    scaletop.succeeds("set web --max 12 --yes", &[]);
    make_anew(12);
    scaletop.fails("undo --yes", 1, "deleted and made again");
    assert_eq!(namespace.bounds("web"), [2, 12]);
    assert_eq!(scaletop.statuses(), ["not-applied", "retired"]);
}

fn a_conflict_can_be_reviewed_again() {
    let (namespace, scaletop) = web("conflict");
    let mut terminal = scaletop.open(&[]);
    terminal.wait_for_row("web", &["steady"]);
    // Only min is typed, so the other person's max must survive.
    terminal.send("e3");
    terminal.wait_for_fields("web", ["3", "10"]);
    namespace.patch(HPA, "web", max(77));
    terminal.send(key::ENTER);
    terminal.wait_to_say(&["changed meanwhile"]);
    terminal.wait_for_fields("web", ["3", "77"]);
    terminal.send(key::ENTER);
    terminal.approve(&["min 2 → 3"]);
    namespace.wait_for_bounds("web", [3, 77]);
}

fn set_loses_to_a_change_after_its_dry_run() {
    let (namespace, scaletop) = web("conflict");
    let namespace = Arc::new(namespace);
    let rival = namespace.clone();
    let gate = shared::cluster().gate(&namespace.admin, move |request| {
        if request.is_write() {
            rival.patch(HPA, "web", max(77));
        }
        request.pass();
    });
    scaletop.switched_to(&gate.kubeconfig).fails("set web --min 3 --yes", 1, "77");
    assert_eq!(namespace.bounds("web"), [2, 77]);
    scaletop.fails("undo --yes", 1, "no edit to undo");
}
