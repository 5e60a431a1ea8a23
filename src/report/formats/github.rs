//! For GitHub Actions: a log with one group a section, then annotations.

use std::fmt::Write as _;

use super::{human, inert};
use crate::finding::{Finding, Severity};
use crate::report::marks::Mark;
use crate::report::{Group, Line, Page, Section, Weight};
use crate::text::clip;

/// The runner shows this many annotations of each level from one step.
const MOST_ANNOTATIONS: usize = 10;
/// It cuts a message at 4,096 UTF-16 units, and a character may take two.
const LONGEST_MESSAGE: usize = 2000;

pub fn render(page: &Page) -> String {
    let mut text = String::new();
    for mut section in page.sections.iter().cloned() {
        // The runner folds each group of its log, and what there is to fix must be seen without a click.
        let to_fix: Vec<Group> = section.groups.extract_if(.., |group| group.weight == Weight::ToFix).collect();
        if !to_fix.is_empty() {
            let heading = std::mem::replace(&mut section.heading, Line::new(Mark::PLAIN, "The rest of its report"));
            text.push_str(&plain_section(Section { groups: to_fix, ..Section::new(heading, []) }));
            if section.is_bare() {
                continue;
            }
        }
        let body = plain_section(section);
        let _ = match body.trim_end().split_once('\n') {
            Some((heading, body)) => writeln!(text, "::group::{}\n{body}\n::endgroup::", data(heading)),
            None => write!(text, "{body}"),
        };
    }
    for level in ["error", "warning", "notice"] {
        let mut found: Vec<_> = page.annotations.iter().filter(|(_, finding)| level_of(finding) == level).collect();
        // Each subject's worst comes before any subject's second.
        let mut counts = std::collections::HashMap::<&str, usize>::new();
        found.sort_by_cached_key(|(title, finding)| {
            (*counts.entry(title).and_modify(|count| *count += 1).or_default(), finding.severity)
        });
        let shown = if found.len() > MOST_ANNOTATIONS { MOST_ANNOTATIONS - 1 } else { found.len() };
        for (title, finding) in &found[..shown] {
            annotate(&mut text, title, finding);
        }
        if shown < found.len() {
            let more = found.len() - shown;
            let _ = writeln!(text, "::{level}::{more} more are not shown here; the log and the summary have them");
        }
    }
    text + &plain(&Page { conclusion: page.conclusion.clone(), ..Page::default() })
}

fn plain(page: &Page) -> String {
    anstream::adapter::strip_str(&human::render(page)).to_string()
}

fn plain_section(section: Section) -> String {
    plain(&Page { sections: vec![section], ..Page::default() })
}

fn level_of(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error | Severity::Undecided => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    }
}

fn annotate(text: &mut String, title: &str, finding: &Finding) {
    let file = finding.path.as_ref().map(|path| format!("file={},", property(path))).unwrap_or_default();
    let line = finding.line.map(|line| format!("line={line},")).unwrap_or_default();
    let title = property(&format!("{title}: {}", finding.code));
    let (message, remedy) = (inert(&finding.message), inert(&finding.remedy));
    let message = format!("{}%0A{}", data(&clip(&message, LONGEST_MESSAGE - 400)), data(&clip(&remedy, 399)));
    let _ = writeln!(text, "::{} {file}{line}title={title}::{message}", level_of(finding));
}

/// Line breaks are escapes already, which leaves the escape character itself.
fn data(inert_text: &str) -> String {
    inert_text.replace('%', "%25")
}

fn property(text: &str) -> String {
    data(&clip(&inert(text), 250)).replace(':', "%3A").replace(',', "%2C")
}
