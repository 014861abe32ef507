//! Nothing that was typed before a review may apply it.

use libtest_mimic::Trial;
use rustix::process::Signal;

use crate::lab::{Namespace, Terminal, key, shared};
use crate::needs_cluster;

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(a_y_at_the_end_of_a_burst_applies_nothing),
        needs_cluster(a_burst_applies_no_undo),
        needs_cluster(a_click_at_the_end_of_a_burst_applies_nothing),
        needs_cluster(a_y_that_is_still_on_the_network_applies_nothing),
        needs_cluster(a_long_burst_is_read_without_another_key),
    ]
}

/// Sets max to 5, as far as the review.
const EDIT: &str = "e\t5\r";
const RECEIPT_REQUEST: &[u8] = b"\x1b[5n";
const RECEIPT: &str = "\x1b[0n";

/// The dashboard, on one HPA `web` with the bounds 2 and 10.
fn open() -> (Namespace, Terminal) {
    let namespace = shared::cluster().namespace("burst");
    namespace.add_steady_app("web", 2, 10);
    let terminal = namespace.scaletop().open(&[]);
    terminal.wait_for_row("web", &["steady", "2/2"]);
    (namespace, terminal)
}

/// About this many bytes of mouse movement.
fn mouse_reports(bytes: usize) -> String {
    let report = "\x1b[<35;10;10M";
    report.repeat(bytes / report.len())
}

/// The burst is all there before the program runs again.
fn send_during_a_stall(terminal: &mut Terminal, burst: &str) {
    terminal.signal(Signal::STOP);
    terminal.send(burst);
    terminal.signal(Signal::CONT);
}

/// The review must come and wait. `esc` must then cancel it, which it could not do to a write.
#[track_caller]
fn assert_not_applied(namespace: &Namespace, terminal: &mut Terminal, bounds: [u64; 2]) {
    terminal.wait_for(Terminal::REVIEW);
    terminal.send(key::ESC);
    terminal.wait_until("the table alone", |screen| !screen.contains("Review") && !screen.contains("Applying"));
    assert_eq!(namespace.bounds("web"), bounds);
}

fn a_y_at_the_end_of_a_burst_applies_nothing() {
    let (namespace, mut terminal) = open();
    // The kernel hands over 4 KiB at a time, and makes the writer of a larger burst wait.
    let fillings = [0, 1_200, 5_000, 300_000].map(mouse_reports);
    let paste = format!("\x1b[200~{}\x1b[201~", "y".repeat(300_000));
    for filling in fillings.into_iter().chain([paste, "y".repeat(100_000)]) {
        terminal.send(&format!("{EDIT}{filling}y"));
        assert_not_applied(&namespace, &mut terminal, [2, 10]);
    }

    send_during_a_stall(&mut terminal, &format!("{EDIT}{}y", mouse_reports(3_000)));
    assert_not_applied(&namespace, &mut terminal, [2, 10]);

    // A `y` that follows the review still counts.
    terminal.send(&format!("{EDIT}{}y", mouse_reports(1_200)));
    terminal.approve(&["max 10 → 5"]);
    namespace.wait_for_bounds("web", [2, 5]);
}

fn a_burst_applies_no_undo() {
    let (namespace, mut terminal) = open();
    terminal.edit_bounds(2, 12);
    terminal.wait_for("Applied");
    for bytes in [0, 1_200, 300_000] {
        terminal.send(&format!("u{}y", mouse_reports(bytes)));
        assert_not_applied(&namespace, &mut terminal, [2, 12]);
    }
}

fn a_click_at_the_end_of_a_burst_applies_nothing() {
    let (namespace, mut terminal) = open();
    terminal.send(EDIT);
    let (column, line) = terminal.wait_for(Terminal::REVIEW).position_of(Terminal::REVIEW).expect("the hint");
    assert_not_applied(&namespace, &mut terminal, [2, 10]);

    let click = format!("\x1b[<0;{};{}M", column + 1, line + 1);
    send_during_a_stall(&mut terminal, &format!("{EDIT}{}{click}", mouse_reports(1_200)));
    assert_not_applied(&namespace, &mut terminal, [2, 10]);

    terminal.send(EDIT);
    terminal.wait_for(Terminal::REVIEW);
    terminal.send(&click);
    namespace.wait_for_bounds("web", [2, 5]);
}

/// The test plays a terminal at the far end of a slow link, whose answers queue behind its keys.
fn a_y_that_is_still_on_the_network_applies_nothing() {
    let (namespace, mut terminal) = open();
    let requests = |terminal: &Terminal| memchr::memmem::find_iter(&terminal.bytes(), RECEIPT_REQUEST).count();
    assert_eq!(requests(&terminal), 1);
    terminal.send(&format!("{RECEIPT}{EDIT}"));
    terminal.wait_for(Terminal::REVIEW);
    assert_eq!(requests(&terminal), 2);
    terminal.send(&format!("y{RECEIPT}"));
    assert_not_applied(&namespace, &mut terminal, [2, 10]);

    terminal.send(EDIT);
    terminal.wait_for(Terminal::REVIEW);
    terminal.send(&format!("{RECEIPT}y"));
    namespace.wait_for_bounds("web", [2, 5]);
}

fn a_long_burst_is_read_without_another_key() {
    let (_namespace, mut terminal) = open();
    terminal.send(&format!("{}?", mouse_reports(3_000)));
    terminal.wait_for("Help");
    terminal.send(&format!("{}{}", mouse_reports(3_000), key::ESC));
    terminal.wait_until_gone("Help");
}
