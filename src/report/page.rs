//! A report before it is laid out. All of its text is raw, and may be a stranger's.

use super::marks::Mark;
use crate::checks::Judged;
use crate::diff::Change;
use crate::diff::text::Side;
use crate::error::Error;
use crate::finding::{Finding, Severity};
use crate::review::Quote;
use crate::text::is_hidden;

/// All that one report says, for any format to lay out.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub sections: Vec<Section>,
    /// The one line to read if no other is.
    pub conclusion: Option<Line>,
    /// Each points into the catalogue's own files, and is titled with whom it is about.
    pub annotations: Vec<(String, Finding)>,
}

/// The part of a page that is about one plugin, file or topic.
#[derive(Clone, Debug)]
pub struct Section {
    pub heading: Line,
    pub lines: Vec<Line>,
    /// After the lines, in order of weight.
    pub groups: Vec<Group>,
    /// Lines of a unified diff, each starting with its sign.
    pub patch: Vec<String>,
    /// Where not everything fits, the sections that are urgent are kept.
    pub urgent: bool,
}

/// Some lines of a summary, under a title.
#[derive(Clone, Debug)]
pub struct Group {
    pub title: String,
    pub weight: Weight,
    pub lines: Vec<Line>,
    /// The lines make a drawing, which needs a fixed-width font.
    pub aligned: bool,
}

/// How much a group asks of its reader, the most first. A format may fold all but the heaviest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    ToFix,
    ToRead,
    Background,
    /// No doing of this change, so it is left out of what is written to the forge.
    Inherited,
}

/// The file that a line of a report points at, and the line in its old or its new text.
#[derive(Clone, Debug)]
pub struct Place {
    pub path: String,
    pub line: Option<(Side, u32)>,
}

/// One statement, with the mark that says how much it matters.
#[derive(Clone, Debug)]
pub struct Line {
    pub mark: Mark,
    pub text: String,
    /// Shown less prominently, after the text.
    pub aside: Option<String>,
    /// What to do about it.
    pub remedy: Option<String>,
    pub place: Option<Place>,
    pub quote: Option<Quote>,
}

impl Line {
    pub fn new(mark: impl Into<Mark>, text: impl Into<String>) -> Self {
        Self { mark: mark.into(), text: text.into(), aside: None, remedy: None, place: None, quote: None }
    }

    #[must_use]
    pub fn aside(self, aside: impl Into<String>) -> Self {
        Self { aside: Some(aside.into()).filter(|aside| !aside.is_empty()), ..self }
    }

    #[must_use]
    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// The line, continued on further lines where it is long. A pane scrolls by line and Markdown cuts each one,
    /// so padding could otherwise push the end of an instruction out of sight.
    pub fn in_parts(self) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut rest = self.text.as_str();
        while let Some(end) = end_of_part(rest) {
            parts.push(Self { place: self.place.clone(), ..Self::new(self.mark, &rest[..end]) });
            rest = rest[end..].trim_start_matches(' ');
        }
        let text = rest.to_owned();
        parts.push(Self { text, ..self });
        parts
    }

    /// Points at the new line where there is one, or else at the old.
    #[must_use]
    pub fn about(self, path: &str, old_line: Option<u32>, line: Option<u32>) -> Self {
        let line = line.map(|line| (Side::New, line)).or(old_line.map(|line| (Side::Old, line)));
        Self { place: Some(Place { path: path.to_owned(), line }), ..self }
    }
}

/// Where to end the first part of a text that is too long for one: at a space, if there is one in its second half.
fn end_of_part(text: &str) -> Option<usize> {
    /// In characters as shown. It fits the pane of an 80 by 24 terminal.
    const LONGEST_PART: usize = 400;
    /// As in `\u{e0041}`.
    const LONGEST_ESCAPE: usize = 9;

    let mut length = 0;
    let (end, _) = text.char_indices().find(|&(_, c)| {
        length += if is_hidden(c) { LONGEST_ESCAPE } else { 1 };
        length > LONGEST_PART
    })?;
    Some(text[..end].rfind(' ').filter(|space| *space > end / 2).unwrap_or(end))
}

impl From<&Finding> for Line {
    fn from(finding: &Finding) -> Self {
        let aside = finding.location().map_or(finding.code.to_owned(), |at| format!("{at}, {}", finding.code));
        let mut line = Self::new(finding.severity, &finding.message).aside(aside);
        if finding.severity != Severity::Note {
            line = line.remedy(finding.remedy.to_string());
        }
        if let Some(path) = &finding.path { line.about(path, None, finding.line) } else { line }
    }
}

impl From<&Judged> for Line {
    fn from(judged: &Judged) -> Self {
        Self::new(judged.outcome, &judged.id).aside(format!("{}, {}", judged.kind, judged.outcome))
    }
}

impl From<&Change> for Line {
    fn from(change: &Change) -> Self {
        Self::new(change.effect, &change.summary).about(&change.file, change.old_line, change.line)
    }
}

impl From<&Error> for Line {
    fn from(error: &Error) -> Self {
        Self { remedy: error.hint.clone(), ..Self::new(error.outcome, &error.message) }
    }
}

impl Group {
    pub fn new(title: impl Into<String>, weight: Weight, lines: impl IntoIterator<Item = Line>) -> Self {
        Self { title: title.into(), weight, lines: lines.into_iter().collect(), aligned: false }
    }
}

impl Section {
    /// Whether it is only a heading.
    pub fn is_bare(&self) -> bool {
        self.lines.is_empty() && self.groups.is_empty() && self.patch.is_empty()
    }

    pub fn new(heading: Line, lines: impl IntoIterator<Item = Line>) -> Self {
        Self { heading, lines: lines.into_iter().collect(), groups: Vec::new(), patch: Vec::new(), urgent: false }
    }

    pub fn titled(title: impl Into<String>, lines: impl IntoIterator<Item = Line>) -> Self {
        Self::new(Line::new(Mark::PLAIN, title), lines)
    }

    #[must_use]
    pub fn urgent(self) -> Self {
        Self { urgent: true, ..self }
    }
}

impl Page {
    pub fn new(sections: impl IntoIterator<Item = Section>, conclusion: Line) -> Self {
        Self { sections: sections.into_iter().collect(), conclusion: Some(conclusion), annotations: Vec::new() }
    }
}
