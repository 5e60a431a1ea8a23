//! The report of a command that writes a branch.

use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::marks::Mark;
use super::message::Title;
use super::{Joined, Line, Page, Report};
use crate::catalogue::Commit;
use crate::error::Error;
use crate::forge::Pull;
use crate::review::target::Consequences;
use crate::review::{Audit, Proposal};

/// A branch that passed its checks, and how far it went.
#[derive(Debug)]
pub struct Written {
    pub title: Title,
    pub proposal: Arc<Proposal>,
    pub audit: Audit,
    /// For a branch that moves the target.
    pub consequences: Option<Consequences>,
    /// `None` after a dry run.
    pub commit: Option<Commit>,
    pub existed: bool,
    /// The remote's name, once it is pushed.
    pub pushed_to: Option<String>,
    pub pull: Option<Pull>,
    /// Why the branch, though written, went no further.
    pub stopped: Option<Error>,
}

impl Written {
    /// One sentence on what happened.
    pub fn summary(&self) -> String {
        let branch = &self.title.branch;
        let written = match (self.commit, self.existed) {
            (None, false) => format!("Would write {branch}"),
            (None, true) => format!("{branch} exists already, with this change"),
            (Some(commit), false) => format!("Wrote {branch} at {}", commit.short()),
            (Some(commit), true) => format!("{branch} exists already at {}, with this change", commit.short()),
        };
        match (&self.pushed_to, &self.pull) {
            (Some(remote), Some(pull)) => {
                format!("{written}, and pushed it to {remote}; its pull request is {}", pull.url)
            }
            (Some(remote), None) => format!("{written}, and pushed it to {remote}"),
            (None, _) => written,
        }
    }
}

impl Report for Written {
    fn data(&self) -> impl Serialize {
        let branch = json!({
            "branch": self.title.branch,
            "commit": self.commit,
            "existed": self.existed,
            "pushed": self.pushed_to.is_some(),
            "remote": self.pushed_to,
            "pull": self.pull,
            "subject": self.title.subject,
            "files": self.proposal.files.keys().collect::<Vec<_>>(),
            "judge": self.audit.judge,
            "error": self.stopped,
        });
        Joined { first: branch, second: &self.consequences }
    }

    fn page(&self) -> Page {
        let conclusion = Line::new(Mark::DONE, self.summary()).aside(format!("judged by {}", self.audit.judged_by()));
        match &self.consequences {
            Some(consequences) => Page::new(consequences.sections(&self.audit), conclusion),
            None => Page::new(self.audit.page().sections, conclusion),
        }
    }
}
