//! The one key that compares the files inside an image: it starts, cancels, and then unfolds or folds.

use std::sync::Arc;

use super::show_tab;
use crate::report::Detail;
use crate::report::marks::Mark;
use crate::review::Lookup;
use crate::tools::Cancel;
use crate::tui::message::{Answer, Effect};
use crate::tui::state::{ImageFilesState, QueueRow, RunningComparison, State, Tab};

pub(super) fn press(state: &mut State) {
    let Some(row) = state.list.current() else { return };
    let review = match &row.review {
        Some(review) if review.evidence.images.changed.is_empty() => {
            return state.notify(Mark::NOTE, "This change moves no image");
        }
        Some(review) if review.evidence.images.lookup != Lookup::Waiting => Arc::clone(review),
        _ => return state.notify(Mark::NOTE, "The registry has not answered yet"),
    };
    // From another tab the key only leads here, so that it cancels nothing unseen.
    let is_on_screen = state.pane.tab == Tab::Image;
    let must_start = matches!(row.image_files, ImageFilesState::NotAsked | ImageFilesState::Failed(_));
    show_tab(state, Tab::Image);
    state.pane.cursors.remove(&Tab::Image);

    if must_start {
        let cancel = Cancel::default();
        let job_id = state.start_job(Effect::CompareImageFiles(review, cancel.clone()));
        let Some(row) = state.list.current_mut() else { return };
        row.image_files = ImageFilesState::Running(RunningComparison { job_id, cancel, progress: "starting".into() });
    } else if is_on_screen && let Some(row) = state.list.current_mut() {
        match &mut row.image_files {
            ImageFilesState::Done { detail: detail @ Detail::Folded, .. } => *detail = Detail::Whole,
            ImageFilesState::Done { detail, .. } => *detail = Detail::Folded,
            running => *running = ImageFilesState::NotAsked,
        }
    }
}

pub(super) fn receive(row: &mut QueueRow, answer: Answer) {
    match (answer, &mut row.image_files) {
        (Answer::ImageFilesProgress(progress), ImageFilesState::Running(running)) => running.progress = progress,
        (Answer::ImageFiles(images, documents), files) => {
            row.documents.extend(documents.iter().cloned());
            *files = ImageFilesState::Done { images, documents, detail: Detail::Folded };
        }
        (Answer::Failed(error), files) => *files = ImageFilesState::Failed(error),
        _ => {}
    }
}
