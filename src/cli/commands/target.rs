use super::branch::Options;
use crate::actions::target;
use crate::catalogue::Target;
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::Moved;
use crate::review::{JudgeChoice, JudgeKind};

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
        let look = session.open(&session.shared.catalogue, JudgeChoice::WhicheverIsThere, JudgeChoice::Pinned)?;
        let either = look.judges.decider(Some(&target)) == JudgeKind::Pinned
            || look.judges.decider(look.base()?.1.target.as_ref()) == JudgeKind::Pinned;
        let by_default = if either { JudgeChoice::PinnedInstalling } else { JudgeChoice::BuiltIn };
        let workspace = session.workspace_judging(by_default, JudgeChoice::PinnedInstalling)?;

        let Some((plan, consequences)) = target::plan(&workspace, &target)? else {
            return Err(Error::refused(format!("the target is {target} already, so there is nothing to write"))
                .hint("Name the lemonfiber to move to."));
        };
        let done = self.options.carry_out(session, &workspace, plan)?;
        session.print(&Moved(&done, &consequences))?;
        done.stopped.map_or(Ok(Outcome::Passed), Err)
    }
}
