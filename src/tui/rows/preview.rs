//! What is shown before a decision is confirmed.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Row, in_parts, section};
use crate::diff::text::Side;
use crate::report::marks::Mark;
use crate::report::summary::{summary, verdict};
use crate::report::{Line, Weight};
use crate::text::counted;
use crate::tui::message::Preview;
use crate::user::Marks;

/// The cautions come first, then the most dangerous plugin, so that they are on screen however long the rest is.
pub fn of_preview(preview: &Preview, marks: &Marks) -> Vec<Row> {
    let mut rows = Vec::from_iter(preview.page.conclusion.clone().map(Row::new));
    let unread = preview.to_read.iter().filter(|mark| !marks.is_read(mark)).collect::<HashSet<_>>().len();
    if preview.decision.is_some() && unread > 0 {
        let files = counted(unread, "changed file");
        rows.push(Row::said(Mark::WARNING, format!("This is not routine, and you have not marked {files} as read")));
    }
    rows.extend(preview.cautions.iter().cloned().map(Row::new));

    let mut reviews: Vec<_> = preview.reviews.iter().collect();
    reviews.retain(|review| !review.comparison.changes.is_empty() || review.verdict.obstacle().is_some());
    reviews
        .sort_by_cached_key(|review| (Reverse(review.verdict.outcome), review.is_routine(), review.comparison.worst()));
    for review in reviews {
        let mut body = vec![Row::new(verdict(review))];
        let groups = summary(review).into_iter().filter(|group| group.weight != Weight::Inherited);
        body.extend(in_parts(groups.flat_map(|group| group.lines)));
        section(&mut rows, format!("{}  {}", review.subject.key.id, review.subject.movement()), body);
    }
    for part in &preview.page.sections {
        let mark = if part.heading.mark == Mark::PLAIN { Mark::NONE } else { part.heading.mark };
        rows.push(Row { heading: true, ..Row::new(Line { mark, ..part.heading.clone() }) });
        let grouped = part.groups.iter().flat_map(|group| &group.lines);
        rows.extend(part.lines.iter().chain(grouped).cloned().map(Row::new));
        rows.extend(part.patch.iter().filter_map(|line| match line.split_at_checked(1)? {
            ("+", text) => Some(Row::of_side(Side::New, text)),
            ("-", text) => Some(Row::of_side(Side::Old, text)),
            _ => None,
        }));
    }
    rows
}
