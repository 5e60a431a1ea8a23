//! The report of a command that ended in an error before it had printed one.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Joined, Line, Page, Report};
use crate::error::Error;
use crate::finding::Finding;

crate::rules! {
    STOPPED = Undecided in Catalogue, "stopped",
        why: "The run ended before it had a verdict. Only the annotation in Actions carries this code.",
        fix: "Mend the cause that it names, and run again.";
}

pub struct Stopped<'a> {
    pub error: &'a Error,
    pub fixed_members: Value,
}

impl Report for Stopped<'_> {
    fn data(&self) -> impl Serialize {
        Joined { first: json!({"outcome": self.error.outcome, "error": self.error}), second: &self.fixed_members }
    }

    fn page(&self) -> Page {
        let finding = self.error.hint.clone().into_iter().fold(STOPPED.found(&self.error.message), Finding::fix);
        Page { annotations: vec![("lfreview".to_owned(), finding)], ..Page::new([], Line::from(self.error)) }
    }
}
