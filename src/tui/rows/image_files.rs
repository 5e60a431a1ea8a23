//! The top of the Image tab: the files inside the images, or how to ask for them.

use super::{Row, section};
use crate::report::marks::Mark;
use crate::report::{Detail, ImageFilesSummary};
use crate::tui::keys::Action;
use crate::tui::state::{ImageFilesState, QueueRow, State};

pub(super) fn rows(state: &State, queue_row: &QueueRow) -> Vec<Row> {
    let offer = |what: &str| Row::keyed(state.keymap.label(Action::ImageFiles), what);
    let has_new_image = queue_row.review.as_ref().is_some_and(|review| !review.evidence.images.pairs.is_empty());
    match &queue_row.image_files {
        ImageFilesState::NotAsked if has_new_image => vec![offer("compare the files inside, which downloads layers")],
        ImageFilesState::NotAsked => Vec::new(),
        ImageFilesState::Running(running) => {
            vec![Row::said(Mark::NOTE, format!("Comparing the files inside; {}", running.progress)), offer("cancel")]
        }
        ImageFilesState::Failed(error) => vec![Row::new(error), offer("try again")],
        ImageFilesState::Done { images, detail, .. } => {
            let mut rows = Vec::new();
            for summary in ImageFilesSummary::of_each(images, *detail) {
                rows.push(Row { heading: true, ..Row::new(summary.heading) });
                for group in summary.groups {
                    section(&mut rows, group.title, group.lines.into_iter().map(Row::new));
                }
            }
            if let Some(first) = rows.iter_mut().find(|row| !row.heading) {
                first.starts_here = true;
            }
            rows.push(offer(if *detail == Detail::Folded { "list every file" } else { "fold the noise again" }));
            rows
        }
    }
}
