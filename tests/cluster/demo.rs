//! `--demo`, on a machine with no kubeconfig.

use libtest_mimic::Trial;

use crate::lab::Scaletop;
use crate::standalone;

pub fn tests() -> Vec<Trial> {
    vec![standalone(shows_every_state), standalone(is_marked_and_takes_an_edit)]
}

fn shows_every_state() {
    let items = Scaletop::without_kubeconfig().items(&["--demo"]);
    let states =
        "paused failing idle disabled pinned new no-metrics capped scaling-up scaling-down holding at-max steady";
    let missing: Vec<_> = states.split(' ').filter(|&state| items.iter().all(|item| item["state"] != state)).collect();
    assert_eq!(missing, [""; 0]);
}

fn is_marked_and_takes_an_edit() {
    let mut terminal = Scaletop::without_kubeconfig().open_at(80, 24, &["--demo"]);
    terminal.wait_until("a mark in the header", |screen| screen.lines[0].contains("demo"));
    terminal.wait_for_row("checkout", &["capped"]);
    terminal.send("/shop/checkout\r");
    terminal.edit_bounds(3, 99);
    terminal.wait_until("the new bounds to free it", |screen| {
        screen.row_has("checkout", &["3", "99"]) && !screen.row_has("checkout", &["capped"])
    });
}
