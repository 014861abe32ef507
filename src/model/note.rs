use std::fmt;

/// How much attention something deserves. Themes give each tone a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Quiet,
    Plain,
    Good,
    Active,
    Warning,
    Critical,
}

/// A sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub tone: Tone,
    pub text: String,
}

impl Tone {
    /// A mark that carries the tone where colour does not.
    pub fn glyph(self) -> char {
        match self {
            Self::Critical => '✕',
            Self::Warning => '▲',
            Self::Good => '✓',
            Self::Active | Self::Plain | Self::Quiet => '·',
        }
    }
}

impl Note {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into() }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.tone.glyph(), self.text)
    }
}
