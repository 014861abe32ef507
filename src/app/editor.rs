//! An edit on screen, from `e` to its result.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::{
    edit::{BoundsInput, Plan, Refusal, Step},
    model::{Autoscaler, Change, Key},
};

/// Far more than any count needs, so that an overflow is refused for what it is.
const LONGEST_FIELD: usize = 24;

pub struct Editor {
    /// The autoscalers as the user saw them. The patch is guarded on these bounds.
    subjects: Vec<Arc<Autoscaler>>,
    /// What was typed for min and for max. `None` leaves that bound as it is.
    pub fields: [Option<String>; 2],
    pub focus: usize,
    /// The focused field is selected whole, so typing replaces it.
    pub replacing: bool,
    pub stage: Stage,
}

pub enum Stage {
    /// With the reason that the last attempt was refused.
    Typing(Option<String>),
    Forbidden(String),
    Checking,
    Review {
        plan: Plan,
        /// It has been drawn. Until then `y` does nothing.
        shown: bool,
    },
    Applying(Plan),
    Results(Plan),
}

impl Editor {
    pub fn new(subjects: Vec<Arc<Autoscaler>>) -> Self {
        Self { subjects, fields: [None, None], focus: 0, replacing: true, stage: Stage::Typing(None) }
    }

    /// An undo has nothing to type, and starts at its check.
    pub fn for_undo() -> Self {
        Self { stage: Stage::Checking, ..Self::new(Vec::new()) }
    }

    pub fn subjects(&self) -> &[Arc<Autoscaler>] {
        &self.subjects
    }

    /// What the two fields show in this autoscaler's row, if it is being edited.
    pub fn texts(&self, key: &Key) -> Option<[String; 2]> {
        let open = !matches!(self.stage, Stage::Results(_));
        let bounds = self.subjects.iter().find(|subject| open && subject.key == *key)?.bounds();
        Some(
            [(0, bounds.min), (1, bounds.max)]
                .map(|(index, old)| self.fields[index].clone().unwrap_or_else(|| old.to_string())),
        )
    }

    pub fn next_field(&mut self) {
        (self.focus, self.replacing) = (1 - self.focus, true);
    }

    pub fn type_key(&mut self, key: KeyEvent) {
        let mut text = self.fields[self.focus].clone().filter(|_| !self.replacing).unwrap_or_default();
        match (key.code, key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT)) {
            (KeyCode::Backspace | KeyCode::Delete, _) => drop(text.pop()),
            (KeyCode::Char('u' | 'w'), true) => text.clear(),
            // A `y` here was meant for a review that never came, and must not spoil what was typed.
            (KeyCode::Char(character), false)
                if character.is_ascii_graphic() && character != 'y' && text.len() < LONGEST_FIELD =>
            {
                text.push(character)
            }
            _ => return,
        }
        (self.fields[self.focus], self.replacing, self.stage) = (Some(text), false, Stage::Typing(None));
    }

    /// Moves on to the check, and returns what to check, unless what was typed is refused.
    pub fn submit(&mut self) -> Option<Vec<Change>> {
        let changes = self.changes();
        self.stage = changes.as_ref().map_or_else(|reason| Stage::Typing(Some(reason.clone())), |_| Stage::Checking);
        changes.ok()
    }

    fn changes(&self) -> Result<Vec<Change>, String> {
        let input = BoundsInput::parse(&self.fields)?;
        let change = |subject: &Arc<Autoscaler>| {
            input
                .change(subject)
                .map_err(|reason| if self.subjects.len() > 1 { format!("{}: {reason}", subject.key) } else { reason })
                .transpose()
        };
        let changes: Vec<_> = self.subjects.iter().filter_map(change).collect::<Result<_, _>>()?;
        if changes.is_empty() { Err("nothing has changed".to_owned()) } else { Ok(changes) }
    }

    pub fn checked(&mut self, plan: Plan) {
        self.stage =
            if plan.accepted().next().is_some() { Stage::Review { plan, shown: false } } else { self.refused(plan) };
    }

    pub fn applied(&mut self, plan: Plan) {
        self.stage = if plan.accepted().next().is_some() { Stage::Results(plan) } else { self.refused(plan) };
    }

    /// A single edit goes back to its fields, with what was typed still in them.
    fn refused(&mut self, plan: Plan) -> Stage {
        let ([subject], [step]) = (&mut self.subjects[..], &plan.steps[..]) else { return Stage::Results(plan) };
        if !step.warnings.is_empty() {
            return Stage::Results(plan);
        }
        // The refusal shows the new bounds, so the next attempt may be guarded on them.
        if let Step { outcome: Err(Refusal::Conflict(Some(now))), .. } = step {
            *subject = now.clone();
        }
        Stage::Typing(step.refusal())
    }
}
