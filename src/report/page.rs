//! A report before it is laid out. All of its text is raw, and may be a stranger's.

use super::marks::Mark;
use crate::diff::{Change, Flow};
use crate::error::Error;
use crate::finding::{Finding, Severity};

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub sections: Vec<Section>,
    /// The one line to read if no other is.
    pub conclusion: Option<Line>,
    /// Each points into the catalogue's own files, and is titled with whom it is about.
    pub annotations: Vec<(String, Finding)>,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub heading: Line,
    pub lines: Vec<Line>,
    /// Lines of a unified diff, each starting with its sign.
    pub patch: Vec<String>,
    /// Where not everything fits, the sections that are urgent are kept.
    pub urgent: bool,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub mark: Mark,
    pub text: String,
    /// Shown less prominently, after the text.
    pub aside: Option<String>,
    /// What to do about it.
    pub remedy: Option<String>,
}

impl Line {
    pub fn new(mark: impl Into<Mark>, text: impl Into<String>) -> Self {
        Self { mark: mark.into(), text: text.into(), aside: None, remedy: None }
    }

    #[must_use]
    pub fn aside(self, aside: impl Into<String>) -> Self {
        Self { aside: Some(aside.into()).filter(|aside| !aside.is_empty()), ..self }
    }
}

impl From<&Finding> for Line {
    fn from(finding: &Finding) -> Self {
        let aside = finding.location().into_iter().chain([finding.code.to_owned()]).collect::<Vec<_>>().join(", ");
        let remedy = (finding.severity != Severity::Note).then(|| finding.remedy.to_string());
        Self { remedy, ..Self::new(finding.severity, &finding.message).aside(aside) }
    }
}

impl From<&Change> for Line {
    fn from(change: &Change) -> Self {
        Self::new(change.effect, &change.summary).aside(change.effect.to_string())
    }
}

impl From<&Flow> for Line {
    fn from(flow: &Flow) -> Self {
        let outside = if flow.outside { " (outside)" } else { "" };
        let text = format!("{} → {}{outside}", flow.source.describe(&flow.value), flow.to);
        Self::new(flow.status, text).aside(format!("{}, by {}", flow.status, flow.route))
    }
}

impl From<&Error> for Line {
    fn from(error: &Error) -> Self {
        Self { remedy: error.hint.clone(), ..Self::new(error.outcome, &error.message) }
    }
}

impl Section {
    pub fn new(heading: Line, lines: impl IntoIterator<Item = Line>) -> Self {
        Self { heading, lines: lines.into_iter().collect(), patch: Vec::new(), urgent: false }
    }

    pub fn titled(title: impl Into<String>, lines: impl IntoIterator<Item = Line>) -> Self {
        Self::new(Line::new(Mark::PLAIN, title), lines)
    }
}

impl Page {
    pub fn new(sections: impl IntoIterator<Item = Section>, conclusion: Line) -> Self {
        Self { sections: sections.into_iter().collect(), conclusion: Some(conclusion), annotations: Vec::new() }
    }
}
