//! What can stand in front of the queue and the review. There is at most one.

use crate::catalogue::Commit;
use crate::catalogue::bundle::Pin;
use crate::review::queue::Item;
use crate::tui::message::Decision;
use crate::tui::message::JobId;
use crate::tui::rows::Row;

#[derive(Debug)]
pub enum Dialog {
    /// A preview is being made. It cannot be confirmed unseen.
    Waiting {
        job_id: JobId,
        doing: &'static str,
    },
    /// Something to read, and perhaps to confirm.
    Sheet {
        title: String,
        rows: Vec<Row>,
        cursor: usize,
        decision: Option<Decision>,
        has_remote: bool,
    },
    Form(Form),
    Tools {
        cursor: usize,
    },
}

#[derive(Debug)]
pub struct Form {
    pub title: String,
    pub purpose: Purpose,
    pub fields: Vec<Field>,
    pub at: usize,
    /// Why the last try was not taken. What was typed stays.
    pub error: Option<crate::error::Error>,
}

#[derive(Debug)]
pub struct Field {
    pub label: &'static str,
    pub text: String,
}

#[derive(Clone, Debug)]
pub enum Purpose {
    Add,
    OpenPlugin,
    MovePin(Box<Pin>, Commit),
    NewPin,
    Close(Item),
}

impl Dialog {
    pub fn sheet(title: impl Into<String>, rows: Vec<Row>) -> Self {
        Self::Sheet { title: title.into(), rows, cursor: 0, decision: None, has_remote: false }
    }

    pub fn form<const N: usize>(
        title: impl Into<String>,
        purpose: Purpose,
        fields: [(&'static str, String); N],
    ) -> Self {
        let fields = fields.into_iter().map(|(label, text)| Field { label, text }).collect();
        Self::Form(Form { title: title.into(), purpose, fields, at: 0, error: None })
    }
}
