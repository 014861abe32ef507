//! Choosing a namespace or a context from a list that narrows as one types.

use std::collections::BTreeMap;

use tui_input::Input;

use super::App;
use crate::model::{Scope, Text};

pub struct Picker {
    pub input: Input,
    pub cursor: usize,
    pub of_contexts: bool,
    /// The choice that stands for all of them, if there is one.
    all: Option<Choice>,
    /// Each name, and how many autoscalers it has if it is being watched.
    names: BTreeMap<Text, Option<usize>>,
    /// A user who may not list namespaces can still have rights in one, and so may type any.
    takes_any: bool,
}

#[derive(Clone, PartialEq)]
pub struct Choice {
    pub label: String,
    /// `None` is all of them.
    pub name: Option<Text>,
    pub count: Option<usize>,
}

impl Picker {
    pub fn of_namespaces(app: &App) -> Self {
        let fleets = || app.clusters.iter().map(|cluster| cluster.fleet());
        let mut names: BTreeMap<_, _> =
            fleets().flat_map(|fleet| fleet.scope().parts()).flatten().map(|namespace| (namespace, Some(0))).collect();
        for row in fleets().flat_map(|fleet| fleet.rows()) {
            *names.entry(row.key().namespace().clone()).or_default().get_or_insert(0) += 1;
        }
        let takes_any = fleets().any(|fleet| *fleet.scope() != Scope::All);
        let all = Choice {
            label: Scope::All.to_string(),
            name: None,
            count: (!takes_any).then(|| names.values().flatten().sum()),
        };
        let current = app.listing.scope().parts().into_iter().next().flatten();
        Self { input: Input::default(), cursor: 0, of_contexts: false, all: Some(all), names, takes_any }
            .pointing_at(&current)
    }

    pub fn of_contexts(app: &App) -> Self {
        let mut names: BTreeMap<_, _> = app.settings.contexts.iter().map(|name| (name.clone(), None)).collect();
        names.extend(
            app.clusters.iter().map(|cluster| (cluster.identity.context.clone(), Some(cluster.fleet().rows().len()))),
        );
        let several = app.settings.started_with.len();
        let all = (several > 1).then(|| Choice { label: format!("all {several} together"), name: None, count: None });
        let current = (app.clusters.len() == 1).then(|| app.cluster().identity.context.clone());
        Self { input: Input::default(), cursor: 0, of_contexts: true, all, names, takes_any: false }
            .pointing_at(&current)
    }

    fn pointing_at(mut self, name: &Option<Text>) -> Self {
        self.point_at(name);
        self
    }

    fn point_at(&mut self, name: &Option<Text>) {
        self.cursor = self.choices().iter().position(|choice| choice.name == *name).unwrap_or(0);
    }

    /// Adds namespaces that are not being watched.
    pub fn offer_namespaces(&mut self, names: Vec<Text>) {
        // The first choice for what was typed may well be one of the new names.
        let chosen = self.chosen().filter(|_| self.cursor > 0);
        for name in names.into_iter().filter(|_| !self.of_contexts) {
            self.names.entry(name).or_default();
        }
        chosen.iter().for_each(|choice| self.point_at(&choice.name));
    }

    /// What matches the typed text, an exact match first.
    pub fn choices(&self) -> Vec<Choice> {
        let typed = self.input.value().trim().to_lowercase();
        let one = |name: &Text, count| Choice { label: name.to_string(), name: Some(name.clone()), count };
        let matching = self.names.iter().filter(|(name, _)| name.to_lowercase().contains(&typed));
        let (exact, partial): (Vec<_>, Vec<_>) =
            matching.map(|(name, count)| one(name, *count)).partition(|choice| choice.label.len() == typed.len());
        let all = self.all.clone().filter(|all| all.label.starts_with(&typed));
        let unlisted = Scope::parse_namespace(&typed)
            .ok()
            .filter(|_| exact.is_empty() && self.takes_any)
            .map(|name| one(&name, None));
        exact.into_iter().chain(all).chain(partial).chain(unlisted).collect()
    }

    pub fn chosen(&self) -> Option<Choice> {
        self.choices().into_iter().nth(self.cursor)
    }
}
