//! Pull request bodies and review comments.

use crate::finding::Severity;
use crate::report::formats::markdown;
use crate::report::marks::Mark;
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

/// A comment for the reviewer to edit.
pub fn request_for_changes(review: &Review, omissions: &[String]) -> String {
    let brought = review.verdict.findings.iter().filter(|finding| !review.inherited.contains(finding));
    let mut lines: Vec<Line> = brought.filter(|finding| finding.severity < Severity::Note).map(Into::into).collect();
    lines.extend(omissions.iter().map(|omission| Line::new(Mark::WARNING, format!("there is {omission}"))));
    let telling =
        review.comparison.changes.iter().filter(|change| !change.is_routine() && review.subject.old.is_some());
    lines.extend(
        telling.map(|change| Line { remedy: Some("Please say why this is needed.".to_owned()), ..change.into() }),
    );
    let page =
        Page { sections: vec![Section { lines, groups: Vec::new(), ..audit::section(review) }], ..Default::default() };
    format!(
        "Thank you. Before this can be merged, please see to the following.\n\n{}\n",
        markdown::render(&page, LONGEST_BODY).trim()
    )
}
