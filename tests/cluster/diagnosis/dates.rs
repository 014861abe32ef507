//! `scaletop update-dates`, against a loopback server, and the findings that follow from the dates.

use std::fs;

use chrono::{TimeDelta, Utc};
use libtest_mimic::Trial;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::check::{findings, report};
use super::scene::{assert_says, text};
use crate::lab::web::{Request, json_reply, reply, serve};
use crate::lab::{Output, Scaletop, free_port, scratch, shared};
use crate::{needs_cluster, standalone};

pub fn tests() -> Vec<Trial> {
    vec![
        needs_cluster(new_dates_change_the_verdict),
        needs_cluster(a_damaged_table_gives_way_to_the_built_in_one),
        standalone(a_gke_quarter_is_saved_as_its_last_day),
        standalone(a_redirect_is_followed),
        standalone(any_failure_keeps_the_old_table),
    ]
}

/// A state folder, for dates that last from one launch to the next.
pub struct Dates(TempDir);

impl Default for Dates {
    fn default() -> Self {
        Self(scratch())
    }
}

impl Dates {
    pub fn used_by(&self, scaletop: Scaletop) -> Scaletop {
        scaletop.with_variable("XDG_STATE_HOME", &self.0.path().to_string_lossy())
    }

    pub fn end_1_34_in(&self, days: i64) {
        let output = self.update(move |_| json_reply(&product(days)));
        assert_eq!(output.code, Some(0), "{output:#?}");
    }

    fn update(&self, site: impl Fn(Request) -> String + Send + Sync + 'static) -> Output {
        let site = serve(site);
        self.update_from(site.port)
    }

    fn update_from(&self, port: u16) -> Output {
        let scaletop = self.used_by(Scaletop::without_kubeconfig());
        scaletop.run(&["update-dates", "--from", &format!("http://127.0.0.1:{port}")])
    }

    fn file(&self) -> std::path::PathBuf {
        self.0.path().join("scaletop/support.csv")
    }

    fn table(&self) -> String {
        fs::read_to_string(self.file()).expect("a saved table")
    }
}

fn day(from_today: i64) -> String {
    (Utc::now().date_naive() + TimeDelta::days(from_today)).to_string()
}

/// An answer in the shape of endoflife.date's, in which standard support for 1.34 ends in `days`.
fn product(days: i64) -> Value {
    json!({"schema_version": "1.2.1", "result": {"releases": [
        {"name": "1.40", "releaseDate": day(200), "eolFrom": null, "latest": null},
        {"name": "1.34", "releaseDate": "2025-08-27", "isEol": days < 0, "eolFrom": day(days), "eoesFrom": day(days + 50)},
    ]}})
}

fn new_dates_change_the_verdict() {
    let dates = Dates::default();
    let scaletop = dates.used_by(shared::cluster().namespace("dates").scaletop());
    let steps = [
        (400, "supported", None),
        (30, "ending", Some(["version-ending", "info", "Standard support for Kubernetes 1.34 ends on"])),
        (-10, "extended", Some(["version-ended", "warning", "Extended support runs until"])),
        (-100, "ended", Some(["version-ended", "warning", "Extended support ended on"])),
    ];
    for (days, status, expected) in steps {
        dates.end_1_34_in(days);
        let report = report(&scaletop, &[]);
        let support = &report["clusters"][0]["support"];
        assert_eq!(support["status"], status);
        assert!(dates.table().contains(&format!("kubernetes,1.34,1.34,2025-08-27,{},", text(&support["ends"]))));
        let found = findings(&report).find(|finding| text(&finding["id"]).starts_with("version-"));
        assert_eq!(found.is_some(), expected.is_some(), "{report:#}");
        if let Some((finding, [id, severity, phrase])) = found.zip(expected) {
            assert_eq!([&finding["id"], &finding["severity"]], [id, severity]);
            assert_says(text(&finding["message"]), &[phrase]);
        }
    }
    // What the answer leaves out is kept.
    assert_says(&dates.table(), &["kubernetes,1.23,", "openshift,4.21,1.34,"]);
}

fn a_damaged_table_gives_way_to_the_built_in_one() {
    let dates = Dates::default();
    dates.end_1_34_in(400);
    fs::write(dates.file(), dates.table().replace("kubernetes,1.34,", "kubernetes;")).expect("a writable table");
    let output = dates.used_by(shared::cluster().namespace("damaged").scaletop()).run(&["check"]);
    assert_says(&output.stderr, &["using the built-in dates", "support.csv"]);
    assert_says(&output.stdout, &["support ended 2026-10-27"]);
}

fn a_gke_quarter_is_saved_as_its_last_day() {
    let dates = Dates::default();
    let save = |end: &str| {
        let releases = ["1.34", "1.50"].map(|name| json!({"name": name, "releaseDate": "2025-09-30", "eolFrom": end}));
        let answer = json_reply(&json!({"result": {"releases": releases}}));
        assert_eq!(dates.update(move |_| answer.clone()).code, Some(0));
        dates.table()
    };
    let table = save("2026-10-01");
    assert_says(&table, &["gke,1.34,1.34,2025-09-30,2026-12-31,,true", "gke,1.50,1.50,2025-09-30,2026-12-31,,true"]);
    assert_says(&table, &["kubernetes,1.34,1.34,2025-09-30,2026-10-01,,false"]);
    assert_says(&save("2027-01-25"), &["gke,1.34,1.34,2025-09-30,2027-01-25,,false"]);
}

fn a_redirect_is_followed() {
    let (dates, answer) = (Dates::default(), product(400));
    let ends = text(&answer["result"]["releases"][1]["eolFrom"]).to_owned();
    let output = dates.update(move |request| match request.target.strip_prefix("/api/v1/products/") {
        Some(name) => reply("301 Moved Permanently", &[&format!("Location: /moved/{name}")], ""),
        None => json_reply(&answer),
    });
    assert_eq!(output.code, Some(0), "{output:#?}");
    for distribution in ["kubernetes", "eks", "gke", "aks"] {
        assert_says(&dates.table(), &[&format!("\n{distribution},1.34,1.34,2025-08-27,{ends},")]);
    }
}

fn any_failure_keeps_the_old_table() {
    let dates = Dates::default();
    dates.end_1_34_in(400);
    let old = dates.table();
    let whole = json_reply(&product(5));
    let failures = [
        (reply("404 Not Found", &["Content-Type: text/html"], "<html><body>Lost</body></html>"), "404"),
        (reply("429 Too Many Requests", &["Retry-After: 3600"], ""), "429"),
        (reply("200 OK", &["Content-Type: text/html"], "<html>Log in to the wifi</html>"), ""),
        (reply("301 Moved Permanently", &["Location: /api/v1/products/amazon-eks"], ""), "redirects more than"),
        (json_reply(&json!({"result": {"releases": []}})), "no release"),
        (whole[..whole.len() - 20].to_owned(), ""),
    ];
    for (failure, phrase) in failures {
        // The other four products answer well, and must not be saved either.
        let whole = whole.clone();
        let output =
            dates.update(move |request| if request.target.ends_with("amazon-eks") { &failure } else { &whole }.clone());
        output.assert_failure(2, &["the dates are unchanged", "amazon-eks", phrase]);
        assert!(!output.stderr.contains("<html"), "{output:#?}");
        assert_eq!(dates.table(), old);
    }
    dates.update_from(free_port()).assert_failure(2, &["the dates are unchanged"]);
    assert_eq!(dates.table(), old);
}
