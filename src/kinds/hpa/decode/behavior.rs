//! `spec.behavior`. In annotations the server writes the same fields with capital letters.

use serde::Deserialize;

use super::metrics::Amount;
use crate::model::{self, PolicyUnit, Select};

#[derive(Deserialize)]
pub struct Behavior {
    #[serde(rename = "scaleUp", alias = "ScaleUp")]
    up: Option<Rules>,
    #[serde(rename = "scaleDown", alias = "ScaleDown")]
    down: Option<Rules>,
}

#[derive(Deserialize)]
struct Rules {
    #[serde(rename = "stabilizationWindowSeconds", alias = "StabilizationWindowSeconds")]
    window: Option<u32>,
    #[serde(rename = "selectPolicy", alias = "SelectPolicy")]
    select: Option<Select>,
    #[serde(alias = "Policies")]
    policies: Option<Vec<Policy>>,
    #[serde(alias = "Tolerance")]
    tolerance: Option<Amount>,
}

#[derive(Deserialize)]
struct Policy {
    #[serde(rename = "type", alias = "Type")]
    unit: PolicyUnit,
    #[serde(alias = "Value")]
    value: u32,
    #[serde(rename = "periodSeconds", alias = "PeriodSeconds")]
    period: u32,
}

impl From<Behavior> for model::Behavior {
    fn from(Behavior { up, down }: Behavior) -> Self {
        Self { up: up.map(Into::into).unwrap_or_default(), down: down.map(Into::into).unwrap_or_default() }
    }
}

impl From<Rules> for model::Rules {
    fn from(rules: Rules) -> Self {
        let policies = rules.policies.into_iter().flatten();
        Self {
            window: rules.window,
            select: rules.select.unwrap_or_default(),
            disabled_by: None,
            policies: policies.map(|Policy { unit, value, period }| model::Policy { unit, value, period }).collect(),
            tolerance: rules.tolerance.and_then(|tolerance| tolerance.quantity()),
        }
    }
}
