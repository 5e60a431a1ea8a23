//! Pull request bodies and review comments.

use crate::finding::Severity;
use crate::report::formats::markdown;
use crate::report::{Line, Page, Report, Section, Weight, audit};
use crate::review::Review;

/// GitHub refuses a body over 65,536 characters.
const LONGEST_BODY: usize = 60_000;

/// The review's summary, with the catalogue's trailers at the end.
pub fn pull_body(report: &impl Report, trailers: &str) -> String {
    let mut page = report.page();
    for section in &mut page.sections {
        section.groups.retain(|group| group.weight != Weight::Inherited);
    }
    format!("{}\n\n{trailers}", markdown::render(&page, LONGEST_BODY).trim_end())
}

/// The start of a review for the reviewer to edit: every error, and no warning. Empty if there is no error.
pub fn request_for_changes<'a>(reviews: impl IntoIterator<Item = &'a Review>) -> String {
    let mut page = Page::default();
    for review in reviews {
        let errors = review.verdict.findings.iter().filter(|finding| finding.severity == Severity::Error);
        let lines: Vec<Line> = errors.map(Line::from).collect();
        if !lines.is_empty() {
            page.sections.push(Section { lines, groups: Vec::new(), ..audit::section(review) });
        }
    }
    if page.sections.is_empty() {
        return String::new();
    }
    let errors = markdown::render(&page, LONGEST_BODY);
    format!("Thank you. Before this can be merged, please see to the following.\n\n{}\n", errors.trim())
}
