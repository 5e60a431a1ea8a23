//! What is shown before a decision is confirmed.

use std::cmp::Reverse;

use super::{Row, section, summary};
use crate::diff::text::Side;
use crate::finding::Severity;
use crate::report::Line;
use crate::report::marks::Mark;
use crate::text::counted;
use crate::tui::message::Preview;
use crate::user::Marks;

/// The cautions come first, then the most dangerous plugin, so that they are on screen however long the rest is.
pub fn of_preview(preview: &Preview, marks: &Marks) -> Vec<Row> {
    let mut rows = Vec::from_iter(preview.page.conclusion.clone().map(Row::new));
    let unread =
        preview.to_read.iter().filter(|mark| !marks.is_read(mark)).collect::<std::collections::HashSet<_>>().len();
    let new_image = preview.reviews.iter().any(|review| review.comparison.has_new_image());
    let cautions = [
        (unread > 0).then(|| {
            format!("This is not routine, and you have not marked {} as read", counted(unread, "changed file"))
        }),
        preview.ci_failed.then(|| "CI has failed on this commit".to_owned()),
        new_image
            .then(|| "Nobody has read the image: the checks cover only the manifest and its recordings".to_owned()),
    ];
    rows.extend(
        cautions
            .into_iter()
            .flatten()
            .filter(|_| preview.decision.is_some())
            .map(|caution| Row::said(Mark::WARNING, caution)),
    );

    let mut reviews: Vec<_> = preview.reviews.iter().collect();
    reviews.retain(|review| !review.comparison.changes.is_empty() || review.verdict.obstacle().is_some());
    reviews
        .sort_by_cached_key(|review| (Reverse(review.verdict.outcome), review.is_routine(), review.comparison.worst()));
    for review in reviews {
        let findings = review.verdict.findings.iter().filter(|finding| finding.severity < Severity::Note);
        let (blocking, warnings): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.blocks());
        let mut body = vec![Row::new(Line { aside: None, ..summary::verdict(review) })];
        body.extend(blocking.into_iter().map(Row::of_finding));
        let (grave, lesser) = review.comparison.grave_and_lesser();
        body.extend(grave.iter().map(Row::of_change));
        body.extend(warnings.into_iter().map(Row::of_finding));
        body.extend(lesser.iter().map(Row::of_change));
        section(&mut rows, format!("{}  {}", review.subject.key.id, review.subject.movement()), body);
    }
    for part in &preview.page.sections {
        let mark = if part.heading.mark == Mark::PLAIN { Mark::NONE } else { part.heading.mark };
        rows.push(Row { heading: true, ..Row::new(Line { mark, ..part.heading.clone() }) });
        rows.extend(part.lines.iter().cloned().map(Row::new));
        rows.extend(part.patch.iter().filter_map(|line| match line.split_at_checked(1)? {
            ("+", text) => Some(Row::of_side(Side::New, text)),
            ("-", text) => Some(Row::of_side(Side::Old, text)),
            _ => None,
        }));
    }
    rows
}
