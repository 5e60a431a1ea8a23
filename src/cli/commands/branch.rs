//! What the commands that write a branch have in common.

use serde_json::json;

use crate::actions::train::{self, Dispatched};
use crate::actions::write::{Extent, Plan};
use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::forge::Forge;
use crate::report::marks::Mark;
use crate::report::{Brief, Joined, Line, Page, Report, Written};
use crate::review::draft::ChangeRequest;
use crate::review::{Actor, Workspace};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Options of the commands that write a branch")]
pub struct Options {
    /// Judge the change and say what would be written, but write nothing
    #[arg(long, conflicts_with_all = ["push", "pr"])]
    dry_run: bool,

    /// Call the branch this
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// Push the branch
    #[arg(long)]
    push: bool,

    /// Push the branch and open its pull request
    #[arg(long)]
    pr: bool,
}

impl Options {
    pub fn write(&self, session: &Session, requests: &[ChangeRequest], actor: Actor) -> Result<Outcome> {
        let workspace = session.workspace()?;
        match self.forge_of_the_train(&workspace, requests, actor)? {
            Some(forge) => match train::dispatch(&workspace, forge, requests)? {
                Dispatched::NothingToMove => nothing_to_write(session, actor),
                Dispatched::Refused(plan) => self.carry_out(session, &workspace, *plan),
                Dispatched::Written(written) => report(session, *written),
            },
            None if requests.is_empty() => {
                Err(Error::refused("no pin is named, and there is no rolling pull request to rebuild")
                    .hint("Name a pin, or give only --train and --pr in a clone of a catalogue on GitHub."))
            }
            None => match Plan::new(&workspace, requests, actor)? {
                Some(plan) => self.carry_out(session, &workspace, plan),
                None => nothing_to_write(session, actor),
            },
        }
    }

    /// The forge, where this change belongs in the train's rolling pull request and not in a branch of its own.
    fn forge_of_the_train<'a>(
        &self,
        workspace: &'a Workspace,
        requests: &[ChangeRequest],
        actor: Actor,
    ) -> Result<Option<&'a Forge>> {
        let rolls =
            actor == Actor::ReleaseTrain && self.pr && self.branch.is_none() && train::only_moves_revisions(requests);
        if !rolls || workspace.origins.is_offline() {
            return Ok(None);
        }
        Ok(workspace.forge()?.filter(|forge| forge.can_run_the_train()))
    }

    /// Where the plan may not be written, this prints the verdicts that say why.
    pub fn carry_out(&self, session: &Session, workspace: &Workspace, mut plan: Plan) -> Result<Outcome> {
        workspace.origins.tidy();
        if let Some(obstacle) = &plan.obstacle {
            let why = json!({"branch": null, "commit": null, "error": obstacle});
            session.print(&Brief(json!(Joined { first: why, second: plan.audit.data() }), plan.audit.page()))?;
        }
        if let Some(name) = &self.branch {
            plan.title.branch.clone_from(name);
        }
        // Signing and pushing may ask for a passphrase on the terminal.
        session.complain("");
        let extent = match self {
            Self { pr: true, .. } => Extent::PullRequest,
            Self { push: true, .. } => Extent::Push,
            Self { dry_run: true, .. } => Extent::DryRun,
            _ => Extent::Branch,
        };
        report(session, plan.carry_out(workspace, extent)?)
    }
}

fn report(session: &Session, written: Written) -> Result<Outcome> {
    session.print(&written)?;
    written.stopped.map_or(Ok(Outcome::Passed), Err)
}

/// The train dispatches the same move more than once, and for it that is a success.
fn nothing_to_write(session: &Session, actor: Actor) -> Result<Outcome> {
    const ALREADY: &str = "the default branch has that already, so there is nothing to write";
    if actor == Actor::Person {
        return Err(Error::refused(ALREADY).hint("`lfreview list` shows the origins that have moved."));
    }
    session.print(&Brief(json!({"branch": null, "commit": null}), Page::new([], Line::new(Mark::DONE, ALREADY))))?;
    Ok(Outcome::Passed)
}

/// One revision belongs to one origin.
pub fn one_id_for(option: &str, given: bool, ids: usize) -> Result<()> {
    if given && ids > 1 {
        return Err(Error::refused(format!("{option} applies to one plugin, and {ids} are named"))
            .hint("Run the command once for each."));
    }
    Ok(())
}
