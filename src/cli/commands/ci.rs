use crate::cli::Session;
use crate::error::Result;
use crate::finding::Outcome;
use crate::review::{Actor, Audit, JudgeChoice, Scope, Shard};

#[derive(Debug, clap::Args)]
#[group(id = "headless")]
#[command(next_help_heading = "Headless")]
pub struct Args {
    /// Judge the catalogue in the work tree, and exit with the verdict
    #[arg(long)]
    pub ci: bool,

    /// Judge only what changed since the merge base with REV, as merged into REV
    #[arg(long, value_name = "REV", requires = "ci")]
    base: Option<String>,

    /// Read this commit from git's objects, in place of the work tree
    #[arg(long, value_name = "REV", requires = "ci")]
    head: Option<String>,

    /// Judge only this plugin; may be repeated
    #[arg(long, value_name = "ID", requires = "ci")]
    only: Vec<String>,

    /// Judge the Ith of N parts, counting from 1
    #[arg(long, value_name = "I/N", requires = "ci")]
    shard: Option<Shard>,

    /// The change is the release train's, which moves the pins of plugins whose images are released
    #[arg(long, requires = "ci")]
    train: bool,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let workspace = session.workspace_installing(JudgeChoice::PinnedInstalling)?;
        let Self { base, head, only, shard, train, .. } = self;
        let audit = Audit::run(&workspace, &Scope { base, head, only, shard, actor: Actor::by_train(train) })?;
        session.print(&audit)?;
        workspace.origins.tidy();
        Ok(audit.outcome())
    }
}
