//! The dashboard over a store that holds nothing, one day, and fourteen.

use std::{fs, thread::sleep, time::Duration};

use chrono::Utc;
use rusqlite::{Connection, named_params};

use crate::{
    fleet::Fleet,
    keys::settled,
    report::{self, median},
    session::{Home, SCALETOP, Session, USUAL},
};

const STORE: &str = "state/scaletop/store.sqlite";

/// For each autoscaler and day: 12 rescales, each with its event, ready count and two changes of
/// state, and 96 metric readings. It is written as SQL, since recording it would take the fortnight.
const FILL: [&str; 5] = [
    "CREATE TEMP TABLE ticks AS WITH RECURSIVE ticks (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM ticks WHERE n + 1 < :days * 96)
     SELECT n, :start + n * 900000 AS time FROM ticks",
    "INSERT INTO changes SELECT id, column1, time + id * 37 + column2, 1000000 + n,
         CASE column1 WHEN 2 THEN 2 WHEN 3 THEN iif(column2, 0, 4) ELSE 2 + (n / 8 + id) % 7 END, iif(column1 = 2, 10, NULL)
     FROM series CROSS JOIN (VALUES (0, 0), (1, 20000), (2, 0), (3, 0), (3, 20000)) CROSS JOIN ticks WHERE n % 8 = 0 AND (column1 != 2 OR n = 0)
     ORDER BY 1, 2, 3",
    "INSERT INTO load_samples SELECT id, time + id * 37, 2 + (n / 8 + id) % 7, 'cpu', 0, 30000 + n % 40 * 1000, 60000, 0, NULL, 0
     FROM series CROSS JOIN ticks",
    "INSERT INTO rescales SELECT id, time + id * 37, 2 + (n / 8 + id) % 7, 'cpu resource utilization (percentage of request) above target'
     FROM series CROSS JOIN ticks WHERE n % 8 = 0",
    "UPDATE coverage SET since = :start",
];

pub fn run(fleet: &Fleet) {
    let results = [0, 1, 14].map(|days| measure(fleet, days));
    report::heading(&format!("{} autoscalers", fleet.size), &["empty store", "1 day", "14 days"]);
    let measures = [
        "Launch to first row, ms",
        "Launch to all rows, ms",
        "Select a row, to its chart, ms",
        "Step back in time, to the rows on screen, ms",
        "Step back in time, to the whole table, ms",
        "Bytes per autoscaler per day",
    ];
    for (index, measure) in measures.iter().enumerate() {
        report::row(measure, results.map(|result| result[index]));
    }
}

fn measure(fleet: &Fleet, days: i64) -> [f64; 6] {
    let home = Home::new(&fleet.kubeconfig);
    fs::create_dir_all(home.path("config/scaletop"))
        .and_then(|()| fs::write(home.path("config/scaletop/config.toml"), "[history]\nmax-size = '8GiB'"))
        .expect("a config");
    let bytes = if days == 0 { 0.0 } else { fill(&home, days) / (days as f64 * fleet.size as f64) };
    let launch = |_| {
        sleep(Duration::from_secs(1));
        if days == 0 {
            // The first launch has no store to remove.
            let _ = fs::remove_dir_all(home.path("state"));
        }
        Session::start(&home, USUAL, &[SCALETOP, "-A"]).load(fleet.size)
    };
    let launches: Vec<_> = (0..7).map(launch).collect();
    let [first, all] = [0, 1].map(|index| median(launches.iter().map(|launch| launch[index])));

    let session = settled(&home, USUAL, &[]);
    // A day's chart, which is more than the sparkline has already loaded.
    session.wait(session.send("---"), |screen| screen.contains("24h ") || screen.contains("3d "));
    let select = median((1..8).map(|index| {
        sleep(Duration::from_millis(200));
        let title = format!("{} →", crate::fleet::name(index));
        session.wait(session.send("j"), |screen| screen.contains(&title) && !screen.contains("loading ·"))
    }));
    let back = median((0..7).map(|_| step_back(&session, |screen| screen.contains("PAST"))));
    let whole = median(
        (0..7).map(|_| step_back(&session, |screen| screen.contains("PAST") && !screen.contains("· loading ─"))),
    );
    [first, all, select, back, whole, bytes]
}

fn step_back(session: &Session, shows: fn(&str) -> bool) -> f64 {
    sleep(Duration::from_millis(400));
    let time = session.wait(session.send("{"), shows);
    session.wait(session.send("q"), |screen| screen.contains("● live"));
    time
}

/// Returns the store's size.
fn fill(home: &Home, days: i64) -> f64 {
    drop(settled(home, USUAL, &[]));
    let store = Connection::open(home.path(STORE)).expect("the store that scaletop made");
    store
        .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000")
        .expect("a quick store");
    let start = Utc::now().timestamp_millis() - days * 86_400_000;
    for sql in FILL {
        let parameters = named_params! {":days": days, ":start": start}
            .iter()
            .filter(|(name, _)| sql.contains(name))
            .copied()
            .collect::<Vec<_>>();
        store.execute(sql, &parameters[..]).expect("history");
    }
    store.execute_batch("PRAGMA journal_mode = WAL").expect("the usual mode");
    drop(store);
    fs::metadata(home.path(STORE)).expect("the store").len() as f64
}
