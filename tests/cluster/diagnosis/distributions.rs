//! Each distribution is told apart and judged by its own dates, in `check` and on the versions page.

use std::fs;

use libtest_mimic::Trial;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::check::{findings, report};
use super::scene::{assert_says, text};
use crate::lab::web::{json_reply, reply, serve};
use crate::lab::{Scaletop, key, scratch, shared};
use crate::{needs_cluster, standalone};

pub fn tests() -> Vec<Trial> {
    vec![
        standalone(a_vendor_is_told_by_its_version),
        standalone(a_version_newer_than_the_table_is_unknown),
        needs_cluster(the_config_overrides_the_signs),
        needs_cluster(the_versions_page_marks_today_and_this_cluster),
    ]
}

/// No vendor's server can be run here, so this is an empty cluster that claims to be `version`.
fn check_server_of(version: &'static str) -> Value {
    let server = serve(move |request| match request.target.as_str() {
        "/version" => json_reply(&json!({"gitVersion": version})),
        "/apis" => json_reply(&json!({"groups": [{"versions": [{"groupVersion": "autoscaling/v2"}]}]})),
        "/metrics" => reply("200 OK", &[], ""),
        _ => json_reply(&json!({"metadata": {"resourceVersion": "1"}, "items": []})),
    });
    let (folder, url) = (scratch(), format!("http://127.0.0.1:{}", server.port));
    let kubeconfig = json!({
        "current-context": "vendor",
        "contexts": [{"name": "vendor", "context": {"cluster": "vendor"}}],
        "clusters": [{"name": "vendor", "cluster": {"server": url}}],
    });
    let path = folder.path().join("kubeconfig");
    fs::write(&path, kubeconfig.to_string()).expect("the scratch folder is writable");
    report(&Scaletop::without_kubeconfig(), &["--kubeconfig", &path.to_string_lossy()])
}

fn a_vendor_is_told_by_its_version() {
    for (version, distribution, ends) in [
        ("v1.34.1-eks-113cf36", "eks", "2026-12-02"),
        ("v1.34.1-gke.1080000", "gke", "~2026-12-31"),
        ("v1.34.1+k3s1", "k3s", "2026-10-27"),
        ("v1.34.1+rke2r1", "rke2", "2026-10-27"),
    ] {
        let report = check_server_of(version);
        let cluster = &report["clusters"][0];
        assert_eq!([&cluster["distribution"], &cluster["support"]["ends"]], [distribution, ends.trim_matches('~')]);
        assert_eq!(cluster["support"]["approximate"], ends.starts_with('~'));
        assert_says(text(&report["findings"][0]["message"]), &[&format!("ended on {ends}")]);
    }
}

fn a_version_newer_than_the_table_is_unknown() {
    let report = check_server_of("v1.99.0");
    let support = &report["clusters"][0]["support"];
    assert_eq!(json!([support["status"], support["ends"], findings(&report).count()]), json!(["unknown", null, 0]));
}

fn configured(scaletop: Scaletop, config: &str) -> (Scaletop, TempDir) {
    let folder = scratch();
    fs::create_dir(folder.path().join("scaletop")).expect("the scratch folder is writable");
    fs::write(folder.path().join("scaletop/config.toml"), config).expect("the scratch folder is writable");
    (scaletop.with_variable("XDG_CONFIG_HOME", &folder.path().to_string_lossy()), folder)
}

fn the_config_overrides_the_signs() {
    let namespace = shared::cluster().namespace("override");
    let config =
        "[[context]]\nmatch = 'prod-*'\ndistribution = 'eks'\n[[context]]\nmatch = 'test-*'\ndistribution = 'aks'\n";
    let (scaletop, _folder) = configured(namespace.scaletop(), config);
    let cluster = &report(&scaletop, &[])["clusters"][0];
    let support = &cluster["support"];
    assert_eq!(
        [&cluster["distribution"], &support["ends"], &support["extendedEnds"]],
        ["aks", "2026-11-30", "2027-11-30"]
    );
    scaletop.open(&[]).wait_for("AKS 1.34.3");

    let (scaletop, _folder) = configured(namespace.scaletop(), &config.replace("aks", "azure"));
    scaletop.run(&["check"]).assert_failure(2, &["config.toml", "line 6", "azure", "aks"]);
}

fn the_versions_page_marks_today_and_this_cluster() {
    let namespace = shared::cluster().namespace("timeline");
    namespace.add_steady_app("web", 2, 9);
    let mut terminal = namespace.scaletop().open_at(80, 24, &[]);
    terminal.wait_for_row("web", &["steady"]);
    terminal.send("v");
    let screen = terminal.wait_for("Dates as of");
    let (today, _) = screen.position_of("┏ today").expect("today's mark");
    let own = screen.lines.iter().find(|line| line.contains("◀ this cluster")).expect("this cluster's mark");
    assert_says(own, &["1.34", "2026-10-27"]);
    // Its support has ended, so its whole bar is to the left of today.
    let cells: Vec<_> = own.chars().collect();
    assert!(cells[today] == '┃' && cells[..today].contains(&'▆') && !cells[today..].contains(&'▆'), "{screen}");

    terminal.send("G");
    terminal.wait_for("no removal is planned; scaletop uses this one");
    terminal.send(key::ESC);
    terminal.wait_for_row("web", &["steady"]);
}
