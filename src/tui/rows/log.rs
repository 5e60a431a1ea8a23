//! The Log tab: the origin's commits, any of which can be reviewed instead.

use super::{Link, Row, signs};
use crate::git::CommitInfo;
use crate::report::Line;
use crate::report::marks::Mark;
use crate::review::Review;
use crate::text::{clip, counted};

/// A commit under review has this much of its body shown, and an older one a quarter of it.
const MOST_BODY_LINES: usize = 40;

pub(super) fn rows(review: &Review) -> Vec<Row> {
    let (from, to) = (review.subject.from(), review.subject.to());
    let (mut rows, mut most_lines) = (Vec::new(), MOST_BODY_LINES);
    for commit in &review.evidence.log {
        let (mark, role) = match Some(commit.id) {
            id if id == from => (signs::LISTED_COMMIT, "listed now; "),
            id if id == to => (signs::REVIEWED_COMMIT, "under review; "),
            _ => (Mark::NOTE, ""),
        };
        if Some(commit.id) == from {
            most_lines /= 4;
        }
        let date = jiff::tz::Offset::UTC.to_datetime(commit.time).date();
        let text = format!("{} {}", commit.id.short(), clip(commit.subject(), 200));
        let line = Line::new(mark, text).aside(format!("{role}{date}, {}", clip(&commit.author, 40)));
        let link = Some(Link::Commit(commit.id));
        rows.push(Row { link: link.clone(), starts_here: Some(commit.id) == to, ..Row::new(line) });
        for text in body(commit, most_lines) {
            rows.push(Row { link: link.clone(), ..Row::said(signs::QUOTED, text) });
        }
    }
    if rows.is_empty() { vec![Row::said(Mark::NOTE, "There is no origin's log to show")] } else { rows }
}

/// Authors announce breaking changes here. Sign-offs are left out.
fn body(commit: &CommitInfo, most_lines: usize) -> Vec<String> {
    let lines = commit.message.lines().skip(1).map(str::trim_end);
    let lines: Vec<&str> = lines.filter(|line| !line.is_empty() && !line.starts_with("Signed-off-by:")).collect();
    let mut shown: Vec<String> = lines.iter().take(most_lines).map(|line| clip(line, 400).into_owned()).collect();
    if lines.len() > most_lines {
        shown.push(format!("… and {}", counted(lines.len() - most_lines, "more line")));
    }
    shown
}
