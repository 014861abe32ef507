use serde::Serialize;

use super::Tone;

/// Something wrong, with its cause and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub id: &'static str,
    pub severity: Severity,
    pub message: String,
    pub next_step: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

impl Finding {
    pub fn new(id: &'static str, severity: Severity, message: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { id, severity, message: message.into(), next_step: next_step.into() }
    }
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::Info, Self::Warning, Self::Critical];

    pub fn name(self) -> &'static str {
        ["info", "warning", "critical"][self as usize]
    }

    pub fn tone(self) -> Tone {
        [Tone::Plain, Tone::Warning, Tone::Critical][self as usize]
    }
}
