//! Who records, and who does not.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use chrono::Utc;
use libtest_mimic::Trial;
use rustix::process::Signal;

use super::report::{configured, history, scale, stored, wait_for_steps, web};
use crate::lab::objects::{HPA, event};
use crate::lab::{Kubeconfig, Scaletop, shared};
use crate::{needs_cluster, standalone};

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(a_read_only_dashboard_records_in_private),
        needs_cluster(record_only_reads_and_flushes_on_sigterm),
        needs_cluster(record_gives_up_when_it_is_refused),
        needs_cluster(recording_can_be_turned_off),
        needs_cluster(a_team_reads_what_one_recorder_keeps),
        needs_cluster(a_reader_lists_a_recorded_rescale_once),
        standalone(the_demo_writes_nothing),
    ]
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).expect("a file").permissions().mode() & 0o777
}

fn a_read_only_dashboard_records_in_private() {
    let (namespace, scaletop) = web("read-only");
    let terminal = scaletop.open(&["--read-only"]);
    wait_for_steps(&scaletop, &[2]);
    let folder = scaletop.store().with_file_name("");
    let files = fs::read_dir(&folder).expect("the state folder").flatten();
    // The store, its log and the log's index.
    assert_eq!(files.map(|file| mode(&file.path())).collect::<Vec<_>>(), [0o600; 3]);
    assert_eq!(mode(&folder), 0o700);

    scale(&namespace, 4);
    terminal.wait_for_row("web", &["2/4"]);
    terminal.quit();
    assert_eq!(history(&scaletop, &[]).steps(), [2, 4]);
}

fn record_only_reads_and_flushes_on_sigterm() {
    let (namespace, scaletop) = web("service");
    let recorder = scaletop.record(&["--read-only"]);
    scale(&namespace, 4);
    wait_for_steps(&scaletop, &[2, 4]);

    let signalled = Utc::now().timestamp_millis();
    assert_eq!(recorder.end(Signal::TERM), Some(0));
    // Only a last write can tell of the time up to the signal.
    let until = stored(&scaletop, "SELECT max(until) FROM coverage")[0];
    assert!(until >= signalled, "watched until {until}, but signalled at {signalled}");

    let cluster = shared::cluster();
    assert!(cluster.asked_by(&namespace.admin).iter().any(|request| request.starts_with("watch ")));
    assert_eq!(cluster.writes_by(&namespace.admin), [""; 0]);
}

fn record_gives_up_when_it_is_refused() {
    let (namespace, scaletop) = web("refused");
    let no_rights = shared::cluster().user().in_namespace(&namespace.name);
    scaletop.switched_to(&no_rights).run(&["record"]).assert_failure(2, &["horizontalpodautoscalers"]);
    let no_login = Kubeconfig { token: "expired".into(), ..namespace.admin.clone() };
    scaletop.switched_to(&no_login).run(&["record"]).assert_failure(2, &["refused the login"]);
}

fn recording_can_be_turned_off() {
    let (namespace, scaletop) = web("unrecorded");
    let by_config = configured(&scaletop, "[history]\nrecord = false");
    let terminals = [scaletop.open(&["--no-record"]), by_config.open(&[])];
    for terminal in &terminals {
        terminal.wait_for_row("web", &["2/2"]);
    }
    scale(&namespace, 4);
    for mut terminal in terminals {
        terminal.wait_for_row("web", &["2/4"]);
        // It still has what it saw, in memory.
        terminal.send("t");
        terminal.wait_for("2 → 4");
        terminal.quit();
    }
    assert_eq!(history(&scaletop, &[]).steps(), [0; 0]);
    assert!(!scaletop.store().exists());
}

fn a_team_reads_what_one_recorder_keeps() {
    let (namespace, service) = web("team");
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("team.sqlite");
    let flag = ["--store", path.to_str().expect("a plain path")];
    let by_config = configured(&namespace.scaletop().remembering(), &format!("[history]\nstore = {path:?}"));
    let _recorder = service.record(&flag);
    scale(&namespace, 6);
    wait_for_steps(&by_config, &[2, 6]);
    assert!(!service.store().exists());
    fs::write(folder.path().join("plain"), "").expect("a file with the umask's permissions");
    assert_eq!(mode(&path), mode(&folder.path().join("plain")));

    let colleague = Scaletop::with(&shared::cluster().admin().in_namespace(&namespace.name)).remembering();
    assert_eq!(history(&colleague, &[]).steps(), [0; 0]);
    let mut terminal = colleague.open(&flag);
    terminal.wait_for_row("web", &["2/6"]);
    terminal.edit_bounds(2, 12);
    namespace.wait_for_bounds("web", [2, 12]);
    terminal.wait_for_row("web", &["2", "12", "2/6"]);
    terminal.send("t");
    terminal.wait_for("2 → 6");
    // The journal is the colleague's own.
    assert_eq!((colleague.edits().len(), by_config.edits().len()), (1, 0));
}

fn a_reader_lists_a_recorded_rescale_once() {
    let (namespace, scaletop) = web("reader");
    let recorder = scaletop.record(&[]);
    wait_for_steps(&scaletop, &[2]);
    for size in [4, 6] {
        scale(&namespace, size);
        let message = format!("New size: {size}; reason: cpu above target");
        namespace.create(event(&namespace.get(HPA, "web"), "SuccessfulRescale", &message));
    }
    wait_for_steps(&scaletop, &[2, 4, 6]);
    assert_eq!(recorder.end(Signal::TERM), Some(0));
    // Only the reader can know of this one, so it shows when the reader has the events.
    namespace.create(event(&namespace.get(HPA, "web"), "SuccessfulRescale", "New size: 9; reason: the last"));

    let mut terminal = scaletop.open(&["--no-record"]);
    terminal.wait_for_row("web", &["2/6"]);
    terminal.send("t");
    let screen = terminal.wait_to_say(&["2 → 4", "the last"]);
    assert_eq!(screen.lines.iter().filter(|line| line.contains("→ 4")).count(), 1, "{screen}");
}

fn the_demo_writes_nothing() {
    let scaletop = Scaletop::without_kubeconfig().remembering();
    let mut terminal = scaletop.open(&["--demo"]);
    terminal.wait_for("checkout");
    terminal.send("t");
    terminal.wait_for("above target");
    terminal.quit();
    scaletop.succeeds("history checkout -n shop --demo", &["peak"]);
    scaletop.run(&["record", "--demo"]).assert_failure(2, &["nothing to record"]);
    assert!(!scaletop.store().with_file_name("").exists());
}
