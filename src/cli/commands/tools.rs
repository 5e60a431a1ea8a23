use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::Tools;
use crate::review::Workspace;
use crate::tools::Tool;
use crate::user::Config;

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Show which tools are managed, enabled and running
    List,
    /// Enable a tool, installing it first if it is absent
    Enable(Named),
    /// Disable a companion; nothing is uninstalled or stopped
    Disable(Named),
    /// Install a tool afresh
    Repair(Named),
}

#[derive(Debug, clap::Args)]
pub struct Named {
    /// lemonfiber, or a companion's key from `tools list`
    tool: String,
}

impl Action {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let workspace = session.workspace()?;
        // A configuration that could not be updated afterwards should stop an install before it starts.
        Config::load(&workspace.dirs)?;
        let tools = Tool::all(workspace.work_tree()?.target.as_ref());
        match &self {
            Self::List => {}
            Self::Enable(named) => {
                let tool = named.among(&tools)?;
                install(session, &workspace, tool, false)?;
                if matches!(tool, Tool::Companion(_)) {
                    Config::set_enabled(&workspace.dirs, tool.key(), true)?;
                }
            }
            Self::Disable(named) => match named.among(&tools)? {
                Tool::Companion(companion) => Config::set_enabled(&workspace.dirs, companion.key, false)?,
                Tool::Judge(_) => {
                    return Err(Error::refused("targets.toml chooses the judge, so it cannot be disabled")
                        .hint("Use --judge built-in for one run."));
                }
            },
            Self::Repair(named) => install(session, &workspace, named.among(&tools)?, true)?,
        }
        session.print(&Tools::of(&workspace.toolbox, tools, &Config::load(&workspace.dirs)?))?;
        Ok(Outcome::Passed)
    }
}

impl Named {
    fn among<'a>(&self, tools: &'a [Tool]) -> Result<&'a Tool> {
        tools.iter().find(|tool| tool.key() == self.tool).ok_or_else(|| {
            let keys = crate::text::listed(tools.iter().map(Tool::key), 10);
            Error::refused(format!("there is no tool `{}` here", self.tool))
                .hint(format!("Choose from {keys}. `lemonfiber` is there in a folder with a valid targets.toml."))
        })
    }
}

fn install(session: &Session, workspace: &Workspace, tool: &Tool, afresh: bool) -> Result<()> {
    session.working_on(format!("installing {tool}"));
    workspace.judges.install(tool, afresh, None)
}
