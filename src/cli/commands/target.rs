use super::branch::Options;
use crate::actions::write::Plan;
use crate::catalogue::Target;
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::review::JudgeChoice;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A lemonfiber release, or a commit on its main branch
    #[arg(value_name = "X.Y.Z|COMMIT")]
    target: String,

    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let target: Target = Error::parsing("the target", &self.target)
            .map_err(|error| error.hint("Name a release such as 0.17.0, or all 40 digits of a commit."))?;
        let workspace = session.workspace_installing(JudgeChoice::WhicheverIsThere)?;
        self.options.carry_out(session, &workspace, Plan::moving_target(&workspace, &target)?)
    }
}
