//! One simulated app: its load, its pods, and a small model of the controller that scales it.

use std::{collections::VecDeque, sync::Arc};

use chrono::TimeDelta;

use crate::{
    controller::{Direction, Limit, Pods, Rounding, Tolerance, limit, propose},
    model::{
        self, Aim, Autoscaler, Bounds, Condition, Event, Keda, Kind, Particulars, Quantity, Related, RelatedKind,
        RelatedName, Replicas, Rescale, Time, Writer, WrittenBounds,
    },
};

pub const SYNC: TimeDelta = TimeDelta::seconds(5);
const DEFAULT_WINDOW: u32 = 300;
const EVENTS_KEPT: usize = 12;

pub struct Workload {
    pub autoscaler: Autoscaler,
    /// `None` is a target that does not exist.
    pub replicas: Option<Replicas>,
    /// The replicas that the load needs, by the minutes since the demo opened.
    pub load: fn(f64) -> f64,
    /// From this minute on, no metric can be read.
    pub blind_from: f64,
    /// The controller leaves it alone until then.
    pub first_sync: Time,
    /// How many syncs it takes for a pod to start.
    pub sluggishness: i64,
    /// No more pods than this find a node.
    pub room: u32,
    pub facts: Arc<model::Workload>,
    pub events: Vec<Event>,
    pub recommendations: VecDeque<(Time, u32)>,
}

impl Workload {
    pub fn exists(&self, now: Time) -> bool {
        self.autoscaler.created.is_none_or(|created| created <= now)
    }

    pub fn set_bounds(&mut self, bounds: WrittenBounds, manager: &str, now: Time) {
        let autoscaler = &mut self.autoscaler;
        let writer = Some(Writer { manager: manager.into(), time: Some(now) });
        (autoscaler.written, autoscaler.writers.min, autoscaler.writers.max) = (bounds, writer.clone(), writer);
        autoscaler.revision = autoscaler.revision.map(|revision| revision + 1);
    }

    pub fn sync(&mut self, now: Time, minute: f64) {
        let Some(mut replicas) = self.replicas else {
            let message = format!(
                "the HPA controller was unable to get the target's current scale: {} not found",
                self.autoscaler.target
            );
            return self.fail(Condition::ABLE, "FailedGetScale", &message, now);
        };
        if now < self.first_sync || self.autoscaler.is_paused() {
            return;
        }
        // Real load is never quite level. The phase comes from the name, so that apps differ.
        let ripple = 0.97 + 0.025 * (minute * 11.0 + self.autoscaler.uid.len() as f64).sin();
        let load = (self.load)(minute).max(0.0) * ripple;
        let (bounds, before) = (self.autoscaler.bounds(), replicas.requested);
        replicas.requested = match self.autoscaler.key.kind() {
            Kind::MachineAutoscaler => ((self.load)(minute).ceil() as u32)
                .clamp(bounds.min.min(replicas.requested), bounds.max.max(replicas.requested)),
            // KEDA itself takes a target to zero and back.
            Kind::ScaledObject if load == 0.0 && bounds.min == 0 => self.decide(0, load, now, minute),
            Kind::ScaledObject => self.decide(replicas.requested.max(1), load, now, minute),
            Kind::HorizontalPodAutoscaler => self.decide(replicas.requested, load, now, minute),
        };

        let ready = replicas.ready.unwrap_or(0).min(replicas.requested);
        let moves = (minute * 12.0).round() as i64 % self.sluggishness == 0;
        let step = |gap: u32| if moves { gap.div_ceil(if self.sluggishness > 1 { 4 } else { 1 }) } else { 0 };
        replicas.ready =
            Some(ready + step(replicas.existing.min(replicas.requested).min(self.room).saturating_sub(ready)));
        // Pods that are no longer wanted take one sync to go.
        replicas.existing = replicas.requested.max(before);
        self.replicas = Some(replicas);
    }

    /// One pass of the HPA controller. Returns the new count.
    fn decide(&mut self, current: u32, load: f64, now: Time, minute: f64) -> u32 {
        self.autoscaler.status.current = current;
        self.autoscaler.metrics.iter_mut().for_each(|metric| metric.current = None);
        self.set(Condition::ABLE, true, "ReadyForNewScale", "recommended size matches current size", now);
        let bounds = self.autoscaler.bounds();
        let floor = bounds.min.max(1);
        let desired = if current == 0 {
            self.set(
                Condition::ACTIVE,
                false,
                "ScalingDisabled",
                "scaling is disabled since the replica count of the target is zero",
                now,
            );
            0
        } else if minute >= self.blind_from {
            let message = "the HPA was unable to compute the replica count: missing request for cpu in container log-shipper of Pod cart-6d4b9-x2x7q";
            self.fail(Condition::ACTIVE, "FailedGetResourceMetric", message, now);
            current.clamp(floor, bounds.max)
        } else {
            let wanted = self.measure(current, load, now);
            let stable = self.stabilise(wanted, current, now);
            let limited = limit(stable, current, Bounds { min: floor, ..bounds }, self.autoscaler.behavior.as_deref());
            let (reason, message) = match limited.by {
                Some(Limit::Rate(Direction::Up)) => {
                    ("ScaleUpLimit", "is increasing faster than the maximum scale rate")
                }
                Some(Limit::Rate(Direction::Down)) => {
                    ("ScaleDownLimit", "is decreasing faster than the maximum scale rate")
                }
                Some(Limit::Max) => ("TooManyReplicas", "is more than the maximum replica count"),
                Some(Limit::Min) => ("TooFewReplicas", "is less than the minimum replica count"),
                None => ("DesiredWithinRange", "is within the acceptable range"),
            };
            let message = format!("the desired replica count {message}");
            self.set(Condition::LIMITED, limited.by.is_some(), reason, &message, now);
            limited.replicas.clamp(floor, bounds.max)
        };
        self.autoscaler.status.desired = desired;
        if desired != current {
            self.autoscaler.status.last_scaled = Some(now);
            let reason = if desired > current {
                format!("{} above target", self.autoscaler.metrics[0].name)
            } else {
                "All metrics below target".to_owned()
            };
            self.record(false, "SuccessfulRescale", &format!("New size: {desired}; reason: {reason}"), now);
        }
        desired
    }

    /// Sets the metrics, of which the first leads, and returns the count that they ask for.
    fn measure(&mut self, current: u32, load: f64, now: Time) -> u32 {
        let running = self.replicas.and_then(|replicas| replicas.ready).unwrap_or(current).clamp(1, current);
        let pods = Pods { ready: running, measured: running, unready: current - running, ..Pods::settled(current) };
        let sharing = if self.autoscaler.metrics[0].source.is_per_pod() { running } else { current };
        let ratio = load / f64::from(sharing);
        for (index, metric) in self.autoscaler.metrics.iter_mut().enumerate() {
            let value = metric.target.map_or(0.0, Quantity::to_f64) * ratio * 0.7f64.powi(index as i32);
            metric.current = Some(if metric.aim == Aim::Utilization {
                Quantity::whole(value as i64)
            } else {
                Quantity::from_millis((value * 1000.0) as i64)
            });
        }
        self.set(
            Condition::ACTIVE,
            true,
            "ValidMetricFound",
            "the HPA was able to successfully calculate a replica count",
            now,
        );
        let tolerance = Tolerance::new(self.autoscaler.behavior.as_deref(), None);
        let proposals =
            self.autoscaler.metrics.iter().filter_map(|metric| propose(metric, pods, tolerance, Rounding::Least));
        proposals.map(|proposal| proposal.replicas).max().unwrap_or(current)
    }

    fn stabilise(&mut self, wanted: u32, current: u32, now: Time) -> u32 {
        let window =
            self.autoscaler.behavior.as_ref().and_then(|behavior| behavior.down.window).unwrap_or(DEFAULT_WINDOW);
        self.recommendations.retain(|(time, _)| now - *time < TimeDelta::seconds(window.into()));
        self.recommendations.push_back((now, wanted));
        let highest = self.recommendations.iter().map(|(_, count)| *count).max().unwrap_or(wanted);
        let stable = wanted.max(highest.min(current));
        if stable > wanted {
            self.set(
                Condition::ABLE,
                true,
                "ScaleDownStabilized",
                "recent recommendations were higher than current one",
                now,
            );
        }
        stable
    }

    fn fail(&mut self, kind: &str, reason: &str, message: &str, now: Time) {
        self.set(kind, false, reason, message, now);
        self.record(true, reason, message.split_once(": ").map_or(message, |(_, cause)| cause), now);
    }

    fn set(&mut self, kind: &str, holds: bool, reason: &str, message: &str, now: Time) {
        let conditions = &mut self.autoscaler.status.conditions;
        let new = Condition {
            kind: kind.into(),
            holds: Some(holds),
            reason: reason.into(),
            message: Arc::new(message.into()),
            since: Some(now),
        };
        match conditions.iter_mut().find(|old| old.kind == kind) {
            Some(old) if old.holds == new.holds => *old = Condition { since: old.since, ..new },
            Some(old) => *old = new,
            None => conditions.push(new),
        }
    }

    fn record(&mut self, is_warning: bool, reason: &str, message: &str, now: Time) {
        let repeated =
            self.events.iter().position(|event| event.message == message).map(|index| self.events.remove(index));
        let count = repeated.map_or(1, |event| event.count + 1);
        self.events.insert(
            0,
            Event { last_seen: Some(now), is_warning, reason: reason.into(), message: message.into(), count },
        );
        self.events.truncate(EVENTS_KEPT);
    }

    /// The event of a rescale at the last sync, as a watch would deliver it.
    pub fn last_rescale(&self, synced: Time) -> Option<(RelatedName, Option<Related>)> {
        let (key, status) = (&self.autoscaler.key, &self.autoscaler.status);
        let time = status.last_scaled.filter(|time| *time == synced)?;
        let reason = self.events.first()?.message.split_once("reason: ")?.1.into();
        let rescale = Rescale { hpa: key.clone(), size: status.desired, reason, first: time, last: time, count: 1 };
        Some((
            RelatedName { kind: RelatedKind::Rescales, namespace: key.namespace().clone(), name: key.name().clone() },
            Some(Related::Rescale(rescale)),
        ))
    }

    pub fn pause(&mut self) {
        self.autoscaler.particulars = Particulars::ScaledObject(Box::new(Keda { paused: true, ..Keda::default() }));
    }
}
