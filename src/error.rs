//! Why a command could not do its job, and what to do about it.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::finding::{Finding, Outcome};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The hint for whatever `--offline` stands in the way of.
pub const RUN_ONLINE: &str = "Run again without --offline.";

/// A failed operation. A fault in what is being reviewed is a [`Finding`] instead.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Error {
    /// Refused when the answer is no; undecided when there was no answer.
    pub outcome: Outcome,
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
}

impl Error {
    /// The request breaks a rule, and will again until something is changed.
    pub fn refused(message: impl Into<String>) -> Self {
        Self { outcome: Outcome::Refused, message: message.into(), hint: None }
    }

    /// The work could not be carried out.
    pub fn undecided(message: impl Into<String>) -> Self {
        Self { outcome: Outcome::Undecided, message: message.into(), hint: None }
    }

    /// Parses what a person typed, for a type whose error completes a sentence about the text.
    pub fn parsing<T: FromStr<Err = &'static str>>(what: &str, text: &str) -> Result<T> {
        text.trim().parse().map_err(|why| Self::refused(format!("{what} `{text}` {why}")))
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says what it concerns: "`subject`: message".
    #[must_use]
    pub fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        let message = match finding.location() {
            Some(location) => format!("{location}: {}", finding.message),
            None => finding.message.clone(),
        };
        let outcome = finding.severity.outcome().max(Outcome::Undecided);
        Self { outcome, message, hint: Some(finding.remedy.into_owned()) }
    }
}

/// Turns a library's error into ours.
pub trait Context<T> {
    /// An undecided error that reads "could not `action`: cause".
    fn could_not(self, action: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn could_not(self, action: impl Display) -> Result<T> {
        self.map_err(|error| {
            let causes = std::iter::successors(error.source(), |cause| cause.source());
            let cause = causes.last().map_or_else(|| error.to_string(), ToString::to_string);
            Error::undecided(format!("could not {action}: {cause}"))
        })
    }
}
