//! The comparison of the files inside a row's images, which the reviewer starts.

use crate::error::Error;
use crate::report::Detail;
use crate::review::{Document, ImageFiles};
use crate::tools::Cancel;
use crate::tui::message::JobId;

/// How far that comparison has come.
#[derive(Debug)]
pub enum ImageFilesState {
    NotAsked,
    Running(RunningComparison),
    Done {
        images: Vec<ImageFiles>,
        /// Their changed text files, which join the review's.
        documents: Vec<Document>,
        detail: Detail,
    },
    Failed(Error),
}

/// Dropping it stops the downloads, so they end with the row that wanted them.
#[derive(Debug)]
pub struct RunningComparison {
    pub job_id: JobId,
    pub cancel: Cancel,
    pub progress: String,
}

impl Drop for RunningComparison {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl ImageFilesState {
    pub fn job_id(&self) -> Option<JobId> {
        if let Self::Running(running) = self { Some(running.job_id) } else { None }
    }

    pub fn documents(&self) -> &[Document] {
        if let Self::Done { documents, .. } = self { documents } else { &[] }
    }
}
