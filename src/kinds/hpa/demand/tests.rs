use std::sync::Arc;

use super::*;
use crate::{kinds::fixture::Hpa, model::*};

fn memory(hpa: Hpa, percent: u32) -> Hpa {
    hpa.cpu(percent).with(|hpa| hpa.metrics[0].name = "memory".into())
}

fn external(hpa: Hpa, aim: Aim, value: &str, target: u32) -> Hpa {
    let mut metric = Metric::new(MetricSource::External, "queue", aim, Some(Quantity::whole(target)));
    metric.current = Quantity::parse(value);
    hpa.with(|hpa| hpa.metrics = vec![metric])
}

fn with_pods(mut hpa: Hpa, pods: PodCounts) -> Hpa {
    let census = Census { all: pods, own: pods, foreign_pod: None };
    hpa.evidence.examination = Some(Arc::new(Examination { census: Some(census), ..Examination::default() }));
    hpa
}

fn estimate_of(hpa: Hpa) -> Option<u32> {
    estimate(&hpa.row())
}

#[test]
fn the_estimate_is_the_ratio_times_the_pods() {
    assert_eq!(estimate_of(Hpa::at(10).cpu(150)), Some(25));
    assert_eq!(estimate_of(Hpa::at(10).cpu(15)), Some(3));
}

#[test]
fn the_count_holds_inside_the_tolerance() {
    assert_eq!([53, 54, 66, 67].map(|cpu| estimate_of(Hpa::at(10).cpu(cpu))), [9, 10, 10, 12].map(Some));
}

#[test]
fn a_value_measured_before_a_rescale_goes_with_the_old_count() {
    assert_eq!(estimate_of(Hpa::at(5).cpu(300).desired(10).target(10, 10)), Some(25));
    assert_eq!(estimate_of(Hpa::at(10).cpu(30).desired(5).target(5, 5)), Some(5));
}

#[test]
fn a_canarys_extra_pods_are_counted() {
    let canary = memory(Hpa::at(8).bounds(2, 8), 42).counts(8, 14, 14).limited("TooManyReplicas").row();
    assert_eq!((canary.state, demand(&canary)), (State::Capped, Some(10)));
}

#[test]
fn an_average_is_over_the_pods_that_exist() {
    let short = Hpa::at(20).bounds(2, 100).counts(20, 5, 5);
    assert_eq!(estimate_of(external(short, Aim::AverageValue, "200", 50)), Some(20));
}

#[test]
fn a_total_is_multiplied_by_the_ready_pods() {
    assert_eq!(estimate_of(external(Hpa::at(4).counts(4, 9, 6), Aim::Value, "20", 10)), Some(12));
}

#[test]
fn running_pods_that_are_not_ready_are_set_aside_for_cpu_only() {
    assert_eq!(estimate_of(Hpa::at(10).cpu(150).target(10, 4)), Some(10));
    assert_eq!(estimate_of(Hpa::at(10).cpu(150).target(10, 8)), Some(20));
    assert_eq!(estimate_of(memory(Hpa::at(10), 150).target(10, 4)), Some(25));
}

#[test]
fn pods_that_were_read_tell_pending_from_overloaded() {
    let pending = PodCounts { ready: 8, pending: 2, ..PodCounts::default() };
    assert_eq!(estimate_of(with_pods(memory(Hpa::at(10), 150).target(10, 8), pending)), Some(20));
    let overloaded = PodCounts { ready: 8, unready: 2, ..PodCounts::default() };
    assert_eq!(estimate_of(with_pods(Hpa::at(10).cpu(150).target(10, 8), overloaded)), Some(25));
    let outdated = with_pods(memory(Hpa::at(10), 150), pending);
    assert_eq!(estimate_of(outdated), Some(25));
}

#[test]
fn a_dead_metric_hides_a_fall_but_not_a_rise() {
    let dead = || Metric::utilization("memory", 70);
    assert_eq!(estimate_of(Hpa::at(4).cpu(15).metric(dead())), None);
    assert_eq!(estimate_of(Hpa::at(4).cpu(120).metric(dead())), Some(8));
}

#[test]
fn an_average_that_was_rounded_up_does_not_add_a_replica() {
    // A queue of 100 over 3 pods is reported as 33.334 each. At 10 a pod it needs 10 pods, not 11.
    assert_eq!(estimate_of(external(Hpa::at(3), Aim::AverageValue, "33334m", 10)), Some(10));
}

#[test]
fn the_controller_outranks_the_estimate() {
    assert_eq!(demand(&Hpa::at(4).cpu(150).row()), Some(4), "it says that no limit applied");
    assert_eq!(demand(&Hpa::at(10).cpu(30).limited("TooManyReplicas").row()), None);
    let measured_them_all = Hpa::at(10).cpu(150).target(10, 4).limited("TooManyReplicas");
    assert_eq!(demand(&measured_them_all.row()), Some(25));
}

#[test]
fn a_capped_row_never_shows_a_demand_that_max_would_meet() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut capped = 0;
    for _ in 0..3000 {
        let able = ["ReadyForNewScale", "ScaleDownStabilized", "ScaleUpStabilized", "SucceededRescale"];
        let limited = ["TooManyReplicas", "DesiredWithinRange", "ScaleUpLimit"];
        let existing = random.u32(..16);
        let row = Hpa::at(random.u32(5..=10))
            .cpu(random.u32(..200))
            .desired(random.u32(8..=10))
            .counts(10, existing, random.u32(..=existing))
            .condition(Condition::ABLE, true, able[random.usize(..able.len())])
            .limited(limited[random.usize(..limited.len())])
            .row();
        if row.state == State::Capped {
            capped += 1;
            assert!(demand(&row).is_none_or(|demand| demand > 10), "{row:#?}");
        }
    }
    assert!(capped > 300, "{capped}");
}
