//! The Log tab: the origin's commits, any of which can be reviewed instead.

use super::{Link, Row, signs, unready};
use crate::git::CommitInfo;
use crate::report::Line;
use crate::report::marks::Mark;
use crate::text::clip;
use crate::tui::state::QueueRow;

pub(super) fn rows(queue_row: &QueueRow) -> Vec<Row> {
    let Some(review) = &queue_row.review else { return Vec::from_iter(unready(queue_row)) };
    let (from, to) = (review.subject.from(), review.subject.to());
    let row = |commit: &CommitInfo| {
        let (mark, role) = match Some(commit.id) {
            id if id == from => (signs::LISTED_COMMIT, "listed now; "),
            id if id == to => (signs::REVIEWED_COMMIT, "under review; "),
            _ => (Mark::NOTE, ""),
        };
        let date = jiff::tz::Offset::UTC.to_datetime(commit.time).date();
        let text = format!("{} {}", commit.id.short(), clip(commit.subject(), 200));
        let line = Line::new(mark, text).aside(format!("{role}{date}, {}", clip(&commit.author, 40)));
        Row { link: Some(Link::Commit(commit.id)), starts_here: Some(commit.id) == to, ..Row::new(line) }
    };
    let rows: Vec<Row> = review.evidence.log.iter().map(row).collect();
    if rows.is_empty() { vec![Row::said(Mark::NOTE, "There is no origin's log to show")] } else { rows }
}
