//! The sign and tone of each outcome and effect. The sign carries the meaning; colour only repeats it.

use crate::checks::AssertionOutcome;
use crate::diff::{Effect, FlowStatus};
use crate::finding::{Outcome, Severity};
use crate::forge::CiState;

/// What a colour is to say. Each format and palette chooses the colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Caution,
    Danger,
    Doubt,
    Notice,
}

/// The sign that leads a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub sign: &'static str,
    pub tone: Tone,
}

impl Mark {
    pub const DONE: Self = Self::new("✓", Tone::Good);
    pub const REFUSED: Self = Self::new("✗", Tone::Danger);
    pub const UNSURE: Self = Self::new("?", Tone::Doubt);
    pub const WARNING: Self = Self::new("!", Tone::Caution);
    pub const NOTE: Self = Self::new("·", Tone::Quiet);
    pub const NONE: Self = Self::new("", Tone::Plain);
    pub const PLAIN: Self = Self::new("›", Tone::Plain);

    const fn new(sign: &'static str, tone: Tone) -> Self {
        Self { sign, tone }
    }
}

impl From<Outcome> for Mark {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::DONE,
            Outcome::Undecided => Self::UNSURE,
            Outcome::Refused => Self::REFUSED,
        }
    }
}

impl From<Severity> for Mark {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::REFUSED,
            Severity::Undecided => Self::UNSURE,
            Severity::Warning => Self::WARNING,
            Severity::Note => Self::NOTE,
        }
    }
}

impl From<AssertionOutcome> for Mark {
    fn from(outcome: AssertionOutcome) -> Self {
        match outcome {
            AssertionOutcome::Passed => Self::DONE,
            AssertionOutcome::FailingAsDeclared => Self::WARNING,
            AssertionOutcome::Unproven => Self::new("?", Tone::Danger),
            AssertionOutcome::Failed => Self::REFUSED,
        }
    }
}

impl From<Effect> for Mark {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Widens => Self::new("▲", Tone::Danger),
            Effect::Unknown => Self::new("◆", Tone::Doubt),
            Effect::Weakens => Self::new("▼", Tone::Caution),
            Effect::Code => Self::new("●", Tone::Notice),
            Effect::Narrows => Self::new("▽", Tone::Good),
            Effect::Neutral => Self::NOTE,
        }
    }
}

impl From<FlowStatus> for Mark {
    fn from(status: FlowStatus) -> Self {
        match status {
            FlowStatus::New => Self::new("+", Tone::Danger),
            FlowStatus::Kept => Self::new("=", Tone::Quiet),
            FlowStatus::Gone => Self::new("−", Tone::Good),
        }
    }
}

impl From<CiState> for Mark {
    fn from(state: CiState) -> Self {
        match state {
            CiState::None => Self::NOTE,
            CiState::Pending => Self::new("…", Tone::Caution),
            CiState::Passed => Self::DONE,
            CiState::Failed => Self::REFUSED,
        }
    }
}
