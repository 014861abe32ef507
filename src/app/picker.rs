//! The namespace picker.

use std::collections::BTreeMap;

use tui_input::Input;

use crate::{
    fleet::Fleet,
    model::{Scope, Text},
};

pub struct Picker {
    pub input: Input,
    pub cursor: usize,
    /// Each known namespace, and how many autoscalers it has if it is being watched.
    namespaces: BTreeMap<Text, Option<usize>>,
    total: Option<usize>,
}

pub struct Choice {
    pub scope: Scope,
    pub count: Option<usize>,
}

impl Picker {
    pub fn new(fleet: &Fleet, current: &Scope) -> Self {
        let mut namespaces: BTreeMap<_, _> =
            fleet.scope().parts().into_iter().flatten().map(|namespace| (namespace, Some(0))).collect();
        for row in fleet.rows() {
            *namespaces.entry(row.key().namespace().clone()).or_default().get_or_insert(0) += 1;
        }
        let total = (*fleet.scope() == Scope::All).then(|| fleet.rows().len());
        let mut picker = Self { input: Input::default(), cursor: 0, namespaces, total };
        picker.point_at(current);
        picker
    }

    /// Adds namespaces that are not being watched.
    pub fn offer(&mut self, names: Vec<Text>) {
        // The first choice for what was typed may well be one of the new names.
        let chosen = self.chosen().filter(|_| self.cursor > 0);
        for name in names {
            self.namespaces.entry(name).or_default();
        }
        chosen.iter().for_each(|scope| self.point_at(scope));
    }

    fn point_at(&mut self, scope: &Scope) {
        self.cursor = self.choices().iter().position(|choice| choice.scope == *scope).unwrap_or(0);
    }

    /// What matches the typed text. Unless all are being watched, the typed name is offered too:
    /// a user who may not list namespaces can still have rights in one.
    pub fn choices(&self) -> Vec<Choice> {
        let typed = self.input.value().trim().to_lowercase();
        let one = |(name, count): (&Text, &Option<usize>)| Choice { scope: Scope::one(name.clone()), count: *count };
        let exact = self.namespaces.get_key_value(typed.as_str()).map(one);
        let all = Scope::All.to_string().starts_with(&typed).then_some(Choice { scope: Scope::All, count: self.total });
        let partial =
            self.namespaces.iter().filter(|(name, _)| name.contains(&typed) && name.as_str() != typed).map(one);
        let unlisted = Scope::parse_namespace(&typed)
            .ok()
            .filter(|_| exact.is_none() && self.total.is_none())
            .map(|name| Choice { scope: Scope::one(name), count: None });
        exact.into_iter().chain(all).chain(partial).chain(unlisted).collect()
    }

    pub fn chosen(&self) -> Option<Scope> {
        self.choices().into_iter().nth(self.cursor).map(|choice| choice.scope)
    }
}
