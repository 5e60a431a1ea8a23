use std::time::Duration;

use serde_json::json;

use crate::actions::decide;
use crate::actions::merge_pull::AcceptRequest;
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::marks::Mark;
use crate::report::{Brief, Line, Page};
use crate::review::queue::Queue;
use crate::review::{JudgeChoice, Workspace};

const LONGEST_PAUSE: Duration = Duration::from_secs(20);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A pull request's number, or a branch
    #[arg(value_name = "PR|BRANCH")]
    name: String,

    /// The contribution's head commit that you read, all 40 digits
    #[arg(long, value_name = "COMMIT")]
    read: String,

    /// If the forge merges only what is up to date, have it merge the default branch into the pull request
    #[arg(long)]
    update: bool,

    /// Wait up to an hour for the pull request's checks, and merge it if they all pass
    #[arg(long)]
    wait: bool,

    /// The subject of the merge [default: the contributor's title if it is a good one, or else lfreview's]
    #[arg(long, value_name = "TEXT", value_parser = one_line)]
    title: Option<String>,

    /// The text of the approval [default: the review's summary]
    #[arg(long, value_name = "TEXT")]
    approval: Option<String>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let read = Error::parsing("--read", &self.read)
            .map_err(|error| error.hint("`lfreview list --format json` gives each contribution's `head`."))?;
        // A contribution that moves the target needs a build that `tools enable` does not know of yet.
        let workspace = session.workspace_installing(JudgeChoice::WhicheverIsThere)?;
        let (_, item) = Queue::holding(&workspace, &self.name)?;
        if let Some(head) = item.source.head().filter(|head| *head != read) {
            return Err(Error::refused(format!(
                "{} is at {head}, which is not the commit that you read",
                item.source.label()
            ))
            .hint(format!("Read it again with `lfreview open {}`.", self.name)));
        }
        let mut request = AcceptRequest::new(item);
        (request.may_update, request.when_checks_pass) = (self.update, self.wait);
        (request.title, request.approval) = (self.title, self.approval);
        let done = wait_for_the_end(session, &workspace, request)?;
        session
            .print(&Brief(json!({"accepted": read, "summary": done}), Page::new([], Line::new(Mark::DONE, done))))?;
        Ok(Outcome::Passed)
    }
}

fn wait_for_the_end(session: &Session, workspace: &Workspace, request: AcceptRequest) -> Result<String> {
    let label = request.item.source.label();
    let (mut waiting, mut pause) = (vec![request], Duration::from_secs(1));
    loop {
        let mut merges = decide::accept_all(workspace, waiting);
        if let Some((_, result)) = merges.ended.pop() {
            return result;
        }
        waiting = merges.waiting;
        session.working_on(format!("waiting for the checks of {label}"));
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

fn one_line(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() || text.contains('\n') { Err("write one line") } else { Ok(text.trim().to_owned()) }
}
