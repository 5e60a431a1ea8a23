//! What can stand in front of the queue and the review.

use super::Form;
use crate::tui::message::{Decision, JobId};
use crate::tui::rows::Row;

/// The one dialog that is open. It takes every key until it is closed.
#[derive(Debug)]
pub enum Dialog {
    /// A preview is being made. It cannot be confirmed unseen.
    Waiting {
        job_id: JobId,
        doing: &'static str,
    },
    /// Something to read, and to confirm if it has a decision.
    Sheet {
        title: String,
        rows: Vec<Row>,
        cursor: usize,
        decision: Option<Decision>,
        has_remote: bool,
    },
    Form(Form),
    /// Each row has a link to a web page.
    Links {
        rows: Vec<Row>,
        cursor: usize,
    },
    Tools {
        cursor: usize,
    },
}

impl Dialog {
    /// Something only to read.
    pub fn sheet(title: impl Into<String>, rows: Vec<Row>) -> Self {
        Self::Sheet { title: title.into(), rows, cursor: 0, decision: None, has_remote: false }
    }
}
