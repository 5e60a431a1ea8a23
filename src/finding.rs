//! What every layer reports with.

use std::borrow::Cow;

use serde::Serialize;
use strum::{Display, IntoStaticStr};

/// Ordered from best to worst, so that `max` combines outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Passed,
    Undecided,
    Refused,
}

impl Outcome {
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        findings.into_iter().map(|finding| finding.severity.outcome()).max().unwrap_or(Self::Passed)
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Refused => 1,
            Self::Undecided => 2,
        }
    }
}

/// In the order that the stages run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Catalogue,
    Fetch,
    Schema,
    Proofs,
    Reach,
    Bundle,
    Image,
}

/// Ordered worst first, so that sorting ranks findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Undecided,
    Warning,
    Note,
}

impl Severity {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Error => Outcome::Refused,
            Self::Undecided => Outcome::Undecided,
            Self::Warning | Self::Note => Outcome::Passed,
        }
    }
}

/// One kind of finding. Declare it with [`rules!`](crate::rules), beside the code that finds it.
#[derive(Debug)]
pub struct Rule {
    pub code: &'static str,
    pub stage: Stage,
    pub severity: Severity,
    /// Why the rule exists, for the manual and `lfreview explain`.
    pub reason: &'static str,
    pub remedy: &'static str,
}

inventory::collect!(&'static Rule);

impl Rule {
    /// Every rule in the program, by stage and code.
    pub fn all() -> Vec<&'static Rule> {
        let mut rules: Vec<_> = inventory::iter::<&Rule>.into_iter().copied().collect();
        rules.sort_by_key(|rule| (rule.stage, rule.code));
        rules
    }

    pub fn found(&self, message: impl Into<String>) -> Finding {
        Finding {
            stage: self.stage,
            severity: self.severity,
            code: self.code,
            message: message.into(),
            remedy: Cow::Borrowed(self.remedy),
            path: None,
            line: None,
        }
    }
}

/// Declares rules, and lists them in the manual.
///
/// Each reads `pub NAME = Severity in Stage, "code", why: "…", fix: "…";`.
#[macro_export]
macro_rules! rules {
    ($($vis:vis $name:ident = $severity:ident in $stage:ident, $code:literal,
        why: $reason:literal, fix: $remedy:literal;)+) => {$(
        $vis static $name: $crate::finding::Rule = $crate::finding::Rule {
            code: $code,
            stage: $crate::finding::Stage::$stage,
            severity: $crate::finding::Severity::$severity,
            reason: $reason,
            remedy: $remedy,
        };
        inventory::submit!(&$name);
    )+};
}

/// Something that a check found. Its text is raw: a renderer makes it safe to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub stage: Stage,
    pub severity: Severity,
    pub code: &'static str,
    pub message: String,
    pub remedy: Cow<'static, str>,
    /// Relative to the root of the plugin or catalogue that holds the file.
    pub path: Option<String>,
    pub line: Option<u32>,
}

impl Finding {
    #[must_use]
    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    #[must_use]
    pub fn at(mut self, path: impl Into<String>, line: u32) -> Self {
        self.line = Some(line);
        self.in_file(path)
    }

    /// Replaces the rule's general remedy with one for this very case.
    #[must_use]
    pub fn fix(mut self, remedy: impl Into<Cow<'static, str>>) -> Self {
        self.remedy = remedy.into();
        self
    }

    /// For a rule that files of several stages share.
    #[must_use]
    pub fn during(mut self, stage: Stage) -> Self {
        self.stage = stage;
        self
    }

    /// For a rule whose weight depends on who is judged, or by whom.
    #[must_use]
    pub fn weighing(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn is(&self, rule: &Rule) -> bool {
        self.code == rule.code
    }

    /// Whether this keeps its subject from passing.
    pub fn blocks(&self) -> bool {
        self.severity.outcome() != Outcome::Passed
    }

    /// `path:line`, or as much of it as is known.
    pub fn location(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")))
    }
}
