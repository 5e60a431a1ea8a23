use super::branch::Options;
use crate::actions::write::Plan;
use crate::catalogue::Target;
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::review::draft::ChangeRequest;
use crate::review::{Actor, JudgeChoice, JudgeKind};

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
        // Verdicts are compared between like judges: with either build at hand, the other is installed.
        let look = session.open(&session.shared.catalogue)?;
        let either = look.judges.decider(Some(&target)) == JudgeKind::Pinned
            || look.judges.decider(look.base()?.1.target.as_ref()) == JudgeKind::Pinned;
        let by_default = if either { JudgeChoice::PinnedInstalling } else { JudgeChoice::BuiltIn };
        let workspace = session.workspace_installing(by_default)?;

        let Some(plan) = Plan::new(&workspace, &[ChangeRequest::Target(target.clone())], Actor::Person)? else {
            return Err(Error::refused(format!("the target is {target} already, so there is nothing to write"))
                .hint("Name the lemonfiber to move to."));
        };
        self.options.carry_out(session, &workspace, plan)
    }
}
