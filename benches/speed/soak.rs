//! Against the stand-in server: unusual fleets, and a million updates.

use std::{
    sync::atomic::Ordering::Relaxed,
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    report,
    session::{Home, SCALETOP, Session, USUAL},
    simulated::{PLAIN, Shape},
};

const EVENTS: usize = 1_000_000;
const LONGEST: Duration = Duration::from_secs(600);

pub fn shapes() {
    let altered = |alter| Shape { alter, ..PLAIN };
    report::heading(
        "10,000 autoscalers unless stated",
        &["first row, ms", "all rows, ms", "live, ms", "filter, ms", "peak MiB"],
    );
    for (name, shape) in [
        ("Plain", PLAIN),
        ("100,000", Shape { size: 100_000, ..PLAIN }),
        ("One namespace", altered(|hpa| hpa["metadata"]["namespace"] = "all".into())),
        ("One target for all", altered(|hpa| hpa["spec"]["scaleTargetRef"]["name"] = "app-000000".into())),
        (
            "Names of 250 characters",
            altered(|hpa| {
                hpa["metadata"]["name"] =
                    format!("{}{}", hpa["metadata"]["name"].as_str().unwrap_or_default(), "x".repeat(240)).into()
            }),
        ),
        ("Five metrics each", altered(five_metrics)),
        (
            "20 KB of annotations each",
            altered(|hpa| hpa["metadata"]["annotations"] = json!({"note": "x".repeat(20_000)})),
        ),
        ("KEDA", Shape { keda: true, ..PLAIN }),
        ("Only `autoscaling/v1`", Shape { hpa_version: "v1", ..altered(as_v1) }),
        ("50 ms of latency", Shape { latency: Duration::from_millis(50), ..PLAIN }),
    ] {
        let home = Home::new(&shape.serve().kubeconfig);
        let session = Session::start(&home, USUAL, &[SCALETOP, "-A"]);
        let [first, all] = session.load(shape.size);
        let live = session.wait(session.started, |screen| screen.contains("● live"));
        sleep(Duration::from_secs(1) + Duration::from_micros(60 * shape.size as u64));
        let filter = session.wait(session.send("/app-009999"), |screen| {
            screen.contains(" · 1 of ") && screen.contains("· /app-009999")
        });
        report::row(name, [first, all, live, filter, session.mebibytes("VmHWM")]);
    }
}

fn five_metrics(hpa: &mut Value) {
    for (side, list, field) in [("spec", "metrics", "target"), ("status", "currentMetrics", "current")] {
        let metric = |index| json!({"type": "Pods", "pods": {"metric": {"name": format!("requests_{index}")}, field: {"averageValue": "100"}}});
        hpa[side][list] = [hpa[side][list][0].take()].into_iter().chain((0..4).map(metric)).collect();
    }
}

fn as_v1(hpa: &mut Value) {
    hpa["metadata"]["annotations"] =
        json!({"autoscaling.alpha.kubernetes.io/conditions": hpa["status"]["conditions"].take().to_string()});
    (hpa["spec"]["metrics"], hpa["status"]["currentMetrics"]) = (Value::Null, Value::Null);
    (hpa["spec"]["targetCPUUtilizationPercentage"], hpa["status"]["currentCPUUtilizationPercentage"]) =
        (60.into(), 57.into());
}

pub fn run() {
    let server = Shape { size: 1000, events: EVENTS, ..PLAIN }.serve();
    let home = Home::new(&server.kubeconfig);
    let (session, began) = (Session::start(&home, USUAL, &[SCALETOP, "-A"]), Instant::now());
    report::heading("Updates to 1,000 autoscalers", &["seconds", "MiB", "sockets"]);
    for mark in (1..=5).map(|fifth| fifth * EVENTS / 5) {
        while server.sent.load(Relaxed) < mark {
            assert!(began.elapsed() < LONGEST, "only {} updates were read", server.sent.load(Relaxed));
            sleep(Duration::from_millis(50));
        }
        report::row(&mark.to_string(), [began.elapsed().as_secs_f64(), session.mebibytes("VmRSS"), session.sockets()]);
    }
    session.wait(began, |screen| screen.contains("● live") && screen.contains(" · 1000"));
}
