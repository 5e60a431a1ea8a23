use serde_json::json;

use crate::actions::decide;
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::marks::Mark;
use crate::report::{Brief, Line, Page};
use crate::review::JudgeChoice;
use crate::review::queue::Queue;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A pull request's number, or a branch
    #[arg(value_name = "PR|BRANCH")]
    name: String,

    /// The contribution's head commit that you read, all 40 digits
    #[arg(long, value_name = "COMMIT")]
    read: String,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let read = Error::parsing("--read", &self.read)
            .map_err(|error| error.hint("`lfreview list --format json` gives each contribution's `head`."))?;
        // A contribution that moves the target needs a build that `tools enable` does not know of yet.
        let workspace = session.workspace_judging(JudgeChoice::WhicheverIsThere, JudgeChoice::PinnedInstalling)?;
        let (_, item) = Queue::holding(&workspace, &self.name)?;
        if let Some(head) = item.source.head().filter(|head| *head != read) {
            return Err(Error::refused(format!(
                "{} is at {head}, which is not the commit that you read",
                item.source.label()
            ))
            .hint(format!("Read it again with `lfreview open {}`.", self.name)));
        }
        let done = decide::accept(&workspace, &item)?;
        session
            .print(&Brief(json!({"accepted": read, "summary": done}), Page::new([], Line::new(Mark::DONE, done))))?;
        Ok(Outcome::Passed)
    }
}
