//! scaletop, sofka and k9s in turn, against the same server.

use std::{
    thread::{self, sleep},
    time::{Duration, Instant},
};

use crate::{
    fleet::{self, Fleet},
    report::{self, median},
    session::{Home, SCALETOP, Session, USUAL, has_number, is_on_path},
};

const PROGRAMS: [&[&str]; 3] =
    [&[SCALETOP, "-A"], &["sofka", "hpa", "-A"], &["k9s", "-A", "-c", "hpa", "--splashless"]];
const MEASURES: [&str; 7] = [
    "Launch to first row, ms",
    "Launch to all rows loaded, ms",
    "A change on the server to the screen, ms",
    "Typing a filter to its result, ms",
    "CPU when idle, %",
    "CPU at 100 status changes a second, %",
    "Peak memory, MiB",
];
const TIMES: usize = 5;
const SETTLE: Duration = Duration::from_secs(3);
const WATCHED: Duration = Duration::from_secs(10);

pub fn run(fleet: &Fleet) {
    let programs: Vec<_> = PROGRAMS.into_iter().filter(|words| words[0] == SCALETOP || is_on_path(words[0])).collect();
    let results: Vec<_> = programs.iter().map(|words| measure(fleet, words)).collect();
    let names = programs.iter().filter_map(|words| words[0].rsplit('/').next());
    report::heading(
        &format!("{} autoscalers", fleet.size),
        &names.chain((programs.len() > 1).then_some("ratio")).collect::<Vec<_>>(),
    );
    for (index, measure) in MEASURES.iter().enumerate() {
        let best_peer = results[1..].iter().map(|result| result[index]).reduce(f64::min);
        report::row(
            measure,
            results.iter().map(|result| result[index]).chain(best_peer.map(|peer| results[0][index] / peer)),
        );
    }
}

fn measure(fleet: &Fleet, words: &[&str]) -> [f64; 7] {
    let home = Home::new(&fleet.kubeconfig);
    let launch = || {
        // The server is still at work for a program that has just been closed.
        sleep(SETTLE / 3);
        Session::start(&home, USUAL, words)
    };
    let launches: Vec<_> = (0..TIMES).map(|_| launch().load(fleet.size)).collect();
    let session = launch();
    session.load(fleet.size);
    sleep(SETTLE);
    let idle = session.cpu_during(|| sleep(WATCHED));

    let change = median((0..TIMES).map(|round| {
        sleep(Duration::from_millis(370));
        let (max, began) = (7001 + round, Instant::now());
        thread::scope(|scope| {
            scope.spawn(|| fleet.set_max(0, max));
            session.wait(began, |screen| has_number(screen, max))
        })
    }));
    fleet.set_max(0, 10);
    let filter = median((1..=TIMES).map(|back| filter(&session, fleet.size - back)));
    let busy = session.cpu_during(|| churn(fleet));
    let [first, all] = [0, 1].map(|index| median(launches.iter().map(|launch| launch[index])));
    [first, all, change, filter, idle, busy, session.mebibytes("VmHWM")]
}

/// Types the name of a row that is not on screen, and then clears the filter again.
fn filter(session: &Session, index: usize) -> f64 {
    let (namespace, name, first) = (fleet::namespace(index), fleet::name(index), fleet::name(0));
    session.send("/");
    sleep(Duration::from_millis(500));
    let typed = session.send(&format!("{name}\r"));
    let time = session.wait(typed, |screen| {
        !screen.contains(&first) && screen.lines().any(|line| line.contains(&namespace) && line.contains(&name))
    });
    sleep(Duration::from_millis(300));
    session.send("\x1b");
    sleep(Duration::from_millis(700));
    session.wait(session.send("g"), |screen| screen.contains(&first));
    time
}

/// Each is a real change, to an autoscaler chosen evenly from the whole fleet.
fn churn(fleet: &Fleet) {
    const WRITERS: usize = 4;
    let began = Instant::now();
    let write = |step: usize| {
        sleep((began + Duration::from_millis(10 * step as u64)).saturating_duration_since(Instant::now()));
        fleet.set_cpu(step * 7919 % fleet.size, fastrand::usize(10..55));
    };
    let steps = WATCHED.as_secs() as usize * 100;
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            scope.spawn(move || (writer..steps).step_by(WRITERS).for_each(write));
        }
    });
}
