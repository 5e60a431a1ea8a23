use crate::cli::Session;
use crate::error::{Error, Result};
use crate::finding::Outcome;
use crate::report::Tools;
use crate::review::Desk;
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
        let desk = session.desk()?;
        // A configuration that could not be updated afterwards should stop an install before it starts.
        Config::load(&desk.dirs)?;
        let tools = Tool::all(desk.work_tree()?.target.as_ref());
        match &self {
            Self::List => {}
            Self::Enable(named) => {
                let tool = named.among(&tools)?;
                install(session, &desk, tool, false)?;
                if matches!(tool, Tool::Companion(_)) {
                    Config::set_enabled(&desk.dirs, tool.key(), true)?;
                }
            }
            Self::Disable(named) => match named.among(&tools)? {
                Tool::Companion(companion) => Config::set_enabled(&desk.dirs, companion.key, false)?,
                Tool::Judge(_) => {
                    return Err(Error::refused("targets.toml chooses the judge, so it cannot be disabled")
                        .hint("Use --judge built-in for one run."));
                }
            },
            Self::Repair(named) => install(session, &desk, named.among(&tools)?, true)?,
        }
        session.print(&Tools::of(&desk.toolbox, tools, &Config::load(&desk.dirs)?))?;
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

fn install(session: &Session, desk: &Desk, tool: &Tool, afresh: bool) -> Result<()> {
    session.working_on(format!("installing {tool}"));
    desk.install(tool, afresh, None)
}
