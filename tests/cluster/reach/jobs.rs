//! Under a shell: suspending, coming back, and a terminal that goes away.

use libtest_mimic::Trial;

use super::home::Home;
use crate::lab::{Terminal, key};
use crate::standalone;

const SCALETOP: &str = env!("CARGO_BIN_EXE_scaletop");

pub fn tests() -> Vec<Trial> {
    vec![standalone(ctrl_z_and_fg), standalone(a_hang_up_ends_it), standalone(a_hang_up_ends_it_without_a_signal)]
}

fn ctrl_z_and_fg() {
    let home = Home::new();
    let script = r#""$0" --demo; echo "at the shell"; read -r line; echo "read $line"; fg; echo "ended $?""#;
    let mut terminal = home.open("sh", &["-m", "-c", script, SCALETOP]);
    terminal.wait_for("capped");
    terminal.send("\x1a");
    terminal.wait_for("at the shell");
    assert_eq!(terminal.changes(), [""; 0]);

    terminal.send(&["hello", key::ENTER].concat());
    terminal.wait_for("capped");
    terminal.send("?");
    terminal.wait_for("Help");
    terminal.send(key::CTRL_C);
    terminal.wait_to_say(&["read hello", "ended 0"]);
    assert_eq!(terminal.changes(), [""; 0]);
}

/// The status is 2 if it was in the middle of a frame.
fn a_hang_up_ends_it() {
    let home = Home::new();
    let status = Terminal::hang_up_on(&home.command(SCALETOP, &["--demo"]), "capped");
    assert!([0, 2].contains(&status.exit_code()), "{status}");
}

/// Only a session's leader is sent the signal, and this one does not pass it on.
fn a_hang_up_ends_it_without_a_signal() {
    let home = Home::new();
    let command = home.command("sh", &["-c", r#"trap '' HUP; "$0" --demo; exit $?"#, SCALETOP]);
    let status = Terminal::hang_up_on(&command, "capped");
    assert!([0, 2].contains(&status.exit_code()), "{status}");
}
