//! The review of an edit against what the real controller does next, with pods to spare, missing or not ready.
//!
//! Each case gets one sync, then `scaletop set`, then one more sync.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use serde_json::{Value, json};

use super::cases::{Case, Maker, Pods, SHAPES, rules};
use super::{CASES_IN_A_NAMESPACE, ROUNDS, allow_one_sync, by_name, reason, seed, set_up, sync_once};
use crate::lab::objects::{DEPLOYMENT, HPA};
use crate::lab::{Cluster, MetricsApi, Namespace, Release};

const CASES: usize = 216;

pub fn the_review_agrees_on_1_34() {
    agree(Release::V1_34, "--feature-gates=HPAConfigurableTolerance=true");
}

pub fn the_review_agrees_on_1_23() {
    agree(Release::V1_23, "--feature-gates=HPAContainerMetrics=true");
}

/// What was said, and what then happened.
struct Outcome {
    edit: String,
    review: String,
    before: u64,
    after: u64,
}

fn agree(release: Release, gates: &str) {
    let cases = generate(seed(), release);
    let cluster = Cluster::start(release, &[gates]);
    let metrics = MetricsApi::start(&cluster);
    let mut outcomes = HashMap::new();
    for round in 0.. {
        let left: Vec<_> = cases.iter().filter(|case| !outcomes.contains_key(&case.name)).collect();
        if left.is_empty() {
            break;
        }
        assert!(round < ROUNDS, "the controller never judged {:?}", left[0]);
        outcomes.extend(edit_between_two_syncs(&cluster, &metrics, gates, &left));
    }

    let (mut faults, mut tally) = (Vec::new(), BTreeMap::<String, usize>::new());
    for case in &cases {
        let Outcome { edit, review, before, after } = &outcomes[&case.name];
        let said = Prediction::read(review, *before);
        let verdict = if said.direction != after.cmp(before) {
            "wrong direction"
        } else if said.count == Some(*after) {
            "equal"
        } else if said.range.is_some_and(|(least, most)| (least..=most).contains(after)) {
            "within the stated range"
        } else if case.pods.unsampled > 0 {
            // Nothing but the metrics API shows which pods have no sample.
            "hidden by missing samples"
        } else {
            "wrong count"
        };
        if verdict.starts_with("wrong") {
            faults.push(format!(
                "{verdict}: {edit} took {before} to {after}\n{review}{:?}\n{}",
                case.pods, case.hpa["spec"]
            ));
        }
        for name in [verdict.to_owned(), format!("{:?}", after.cmp(before))] {
            *tally.entry(name).or_default() += 1;
        }
    }
    let version = cluster.api.send("GET", "/version", None)["gitVersion"].take();
    eprintln!("{version}, seed {}: {CASES} reviews, {tally:?}", seed());
    assert!(faults.is_empty(), "{} faults:\n\n{}", faults.len(), faults.join("\n\n"));
    for direction in ["Less", "Equal", "Greater"] {
        assert!(tally[direction] >= 25, "some outcomes are hardly tried: {tally:?}");
    }
    assert!(tally["equal"] >= CASES * 9 / 10, "too many counts are hedged: {tally:?}");
}

fn generate(seed: u64, release: Release) -> Vec<Case> {
    let own_tolerance = release == Release::V1_34;
    let mut shapes = SHAPES.to_vec();
    if release == Release::V1_23 {
        // It stores such a metric with a `value` of 0, and then refuses every edit of that HPA.
        shapes.retain(|shape| *shape != ("Object", "AverageValue"));
    }
    let mut maker = Maker { random: Rng::with_seed(seed), cases: Vec::new() };
    for index in 0..CASES {
        let random = &mut maker.random;
        let replicas = random.u64(2..=6);
        // In turn: a rollout's surge, a quota's shortfall, and just the pods requested.
        let existing = [replicas + random.u64(1..=4), random.u64(1..replicas), replicas][index / shapes.len() % 3];
        let mut pods = Pods { ready: 1, ..Pods::default() };
        for _ in 1..existing {
            match random.u8(..20) {
                0..=2 => pods.pending += 1,
                3..=5 => pods.starting += 1,
                6..=8 => pods.overloaded += 1,
                9 => pods.unsampled += 1,
                _ => pods.ready += 1,
            }
        }
        // Most are held by a bound, where an edit makes a difference.
        let (bounds, percent) = match random.u8(..5) {
            0 | 1 => ([1, replicas], random.u64(60..=500)),
            2 => ([replicas, replicas + 6], random.u64(..=120)),
            _ => ([1, replicas + random.u64(..=12)], random.u64(..=400)),
        };
        let mut loads = vec![(shapes[index % shapes.len()], percent)];
        if random.u8(..4) == 0 {
            loads.push((shapes[random.usize(..shapes.len())], random.u64(..=percent)));
        }
        let mut behavior = Value::Null;
        if random.u8(..3) == 0 {
            behavior =
                json!({"scaleUp": brief_rules(random, own_tolerance), "scaleDown": brief_rules(random, own_tolerance)});
        }
        maker.add_with_pods(replicas, pods, bounds, &loads, behavior);
    }
    maker.cases
}

/// The second sync is by a new controller, which has forgotten the first. So must the policies have.
fn brief_rules(random: &mut Rng, own_tolerance: bool) -> Value {
    let mut rules = rules(random, own_tolerance);
    if rules["policies"].is_null() {
        rules["policies"] = json!([{"type": "Percent", "value": 100}]);
    }
    for policy in rules["policies"].as_array_mut().into_iter().flatten() {
        policy["periodSeconds"] = json!(1);
    }
    rules
}

/// Leaves out any case that the controller did not get to.
fn edit_between_two_syncs(
    cluster: &Cluster,
    metrics: &MetricsApi,
    gates: &str,
    cases: &[&Case],
) -> HashMap<String, Outcome> {
    let groups: Vec<_> = cases.chunks(CASES_IN_A_NAMESPACE).map(|cases| (cluster.namespace("motion"), cases)).collect();
    let each_case = || groups.iter().flat_map(|(namespace, cases)| cases.iter().map(move |case| (namespace, *case)));
    for (namespace, case) in each_case() {
        set_up(namespace, metrics, case);
    }
    let first = by_name(sync_once(cluster, gates), "/metadata/name");

    let mut outcomes = HashMap::new();
    for (namespace, case) in each_case() {
        if reason(&first[&case.name]["status"], "ScalingActive") != "ValidMetricFound" {
            namespace.delete(HPA, &case.name);
            continue;
        }
        let before = requested(namespace, case);
        let [min, max] = new_bounds(case, before);
        let edit = format!("set {} --min {min} --max {max} --yes", case.name);
        let review = namespace.scaletop().stdout(&edit.split(' ').collect::<Vec<_>>());
        // The next sync shows itself by writing the conditions again.
        namespace.set_status(HPA, &case.name, json!({"conditions": null}));
        if (min..=max).contains(&before) {
            allow_one_sync(namespace, metrics, case);
        } else {
            // A jump to a bound reads no metric, so any answer would go to a third sync.
            metrics.ration(namespace, &case.name, 0);
        }
        outcomes.insert(case.name.clone(), Outcome { edit, review, before, after: before });
    }

    let second = by_name(sync_once(cluster, gates), "/metadata/name");
    for (namespace, case) in each_case() {
        let Some(outcome) = outcomes.get_mut(&case.name) else { continue };
        outcome.after = requested(namespace, case);
        let status = &second[&case.name]["status"];
        let was_synced = status["conditions"].is_array() && !reason(status, "ScalingActive").starts_with("Failed");
        if !was_synced {
            outcomes.remove(&case.name);
        }
    }
    for (namespace, _) in &groups {
        cluster.api.send("DELETE", &HPA.path(&namespace.name), None);
    }
    outcomes
}

fn requested(namespace: &Namespace, case: &Case) -> u64 {
    namespace.get(DEPLOYMENT, &case.name)["spec"]["replicas"].as_u64().expect("a count")
}

/// Raises or lowers one bound, most often the one that holds the count.
fn new_bounds(case: &Case, count: u64) -> [u64; 2] {
    let number: u64 = case.name.trim_start_matches("case-").parse().expect("a numbered case");
    let mut random = Rng::with_seed(seed() * 1000 + number);
    let [min, max] = ["minReplicas", "maxReplicas"].map(|field| case.hpa["spec"][field].as_u64().expect("a bound"));
    match random.u8(..10) {
        0..=6 if count == max => [min, max + random.u64(1..=20)],
        0..=6 if count == min && min > 1 => [random.u64(1..min), max],
        0..=2 | 7 if min < max => [random.u64(min + 1..=max), max],
        3..=5 | 8 | 9 if min < max => [min, random.u64(min..max.min(count + 3))],
        _ => [min, max + random.u64(1..=20)],
    }
}

/// What a review says of the next sync, read as a person would.
struct Prediction {
    direction: Ordering,
    count: Option<u64>,
    range: Option<(u64, u64)>,
}

impl Prediction {
    fn read(review: &str, before: u64) -> Self {
        let effect = review.lines().nth(2).expect("the effect, after the title and the heading");
        let (direction, count) = if let Some(added) = number_after(effect, " adds ") {
            (Ordering::Greater, Some(before + added))
        } else if let Some(removed) = number_after(effect, " removes ") {
            (Ordering::Less, Some(before - removed))
        } else if let Some(count) = number_after(effect, " cuts the request to ") {
            (Ordering::Less, Some(count))
        } else if effect.contains("window has passed") {
            (Ordering::Equal, Some(before))
        } else if effect.contains(" grow ") {
            (Ordering::Greater, number_after(effect, "in steps, to ~").or(number_after(effect, " grow to ~")))
        } else if effect.contains(" fall ") {
            (Ordering::Less, number_after(effect, "in steps, to ~").or(number_after(effect, " fall to ~")))
        } else {
            let stays = ["Nothing happens", "caps it", "will cap it", "is held at"];
            assert!(stays.iter().any(|phrase| effect.contains(phrase)), "no prediction in:\n{review}");
            (Ordering::Equal, Some(before))
        };
        let least = number_after(review, "anywhere from ");
        let range = least.and_then(|least| Some((least, number_after(review, &format!("anywhere from {least} to "))?)));
        Self { direction, count, range }
    }
}

fn number_after(text: &str, phrase: &str) -> Option<u64> {
    let (_, rest) = text.split_once(phrase)?;
    rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
