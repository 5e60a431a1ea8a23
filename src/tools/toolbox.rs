//! The one way in which a tool is looked at, installed, repaired and launched.

use std::ffi::OsString;
use std::path::PathBuf;

use super::companion::{Companion, Input};
use super::environment::Environment;
use super::obtain;
use super::process::{Cancel, Deadlines, Job, spawn};
use super::root::{Lock, Managed, Root};
use super::tool::Tool;
use crate::error::{Context, Error, Result};
use crate::http::Client;
use crate::user::{Config, Dirs};

/// Three facts, none of which implies another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    pub managed: Managed,
    /// The judge always is: `targets.toml` chooses it, not the user.
    pub enabled: bool,
    /// In any process.
    pub running: bool,
}

/// The folder of installed tools, and the environment that they run in.
#[derive(Clone)]
pub struct Toolbox {
    pub deadlines: Deadlines,
    folder: PathBuf,
    pub(super) environment: Environment,
}

impl Toolbox {
    pub fn from_env(dirs: &Dirs) -> Self {
        Self::new(dirs, std::env::vars_os())
    }

    /// Children get an allow-listed part of `variables`. `LFREVIEW_RELEASES_URL` is read from there too.
    pub fn new(dirs: &Dirs, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let folder = dirs.data.join("tools");
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        Self { deadlines: Deadlines::default(), folder, environment: Environment::new(variables) }
    }

    /// A judge is then downloaded through this client, or cloned by its git settings.
    #[must_use]
    pub fn through(mut self, client: Client) -> Self {
        self.environment.http = client;
        self
    }

    /// Where a tool is, or would be, installed.
    pub fn path(&self, tool: &Tool) -> PathBuf {
        self.root(tool).path()
    }

    /// Writes nothing and runs nothing.
    pub fn status(&self, tool: &Tool, config: &Config) -> Status {
        let root = self.root(tool);
        let enabled = matches!(tool, Tool::Judge(_)) || config.is_enabled(tool.key());
        Status { managed: root.managed(), enabled, running: root.is_running() }
    }

    /// Installs a tool that is absent, and declines one that needs repair. The configuration is the caller's to change.
    pub fn install(&self, tool: &Tool, cancel: &Cancel) -> Result<()> {
        let (root, job) = (self.root(tool), self.installing(tool, cancel));
        let reserved = root.reserve(&job)?;
        if root.is_installed()? { Ok(()) } else { self.replace(&root, &reserved, &job) }
    }

    /// Installs afresh, whatever is there.
    pub fn repair(&self, tool: &Tool, cancel: &Cancel) -> Result<()> {
        let (root, job) = (self.root(tool), self.installing(tool, cancel));
        self.replace(&root, &root.reserve(&job)?, &job)
    }

    /// Hands the terminal to an enabled companion, on scratch copies of `input`, until it exits.
    pub fn launch(&self, companion: &'static Companion, config: &Config, input: &Input) -> Result<()> {
        let key = companion.key;
        if !config.is_enabled(key) {
            return Err(
                Error::refused(format!("{key} is disabled")).hint(format!("Run `lfreview tools enable {key}`."))
            );
        }
        let (scratch, arguments) = companion.prepare(input)?;
        let root = self.root(&Tool::Companion(companion));
        let _running = root.enter()?;
        let mut command = self.environment.companion(root.executable());
        let mut child = spawn(command.args(arguments).current_dir(scratch.path()))?;
        let status = child.wait().could_not(format_args!("wait for {key}"))?;
        if status.success() { Ok(()) } else { Err(Error::undecided(format!("{key} ended with {status}"))) }
    }

    pub(super) fn root(&self, tool: &Tool) -> Root {
        Root::new(&self.folder, tool)
    }

    fn installing(&self, tool: &Tool, cancel: &Cancel) -> Job {
        Job::start(format!("install {tool}"), self.deadlines.install, self.deadlines.grace, cancel)
    }

    fn replace(&self, root: &Root, reserved: &Lock, job: &Job) -> Result<()> {
        root.replace(reserved, job, |scratch| match &root.tool {
            Tool::Judge(target) => obtain::judge(target, root, scratch, &self.environment, job),
            Tool::Companion(companion) => {
                let mut cargo = self.environment.cargo(scratch);
                cargo.args(["install", "--root"]).arg(root.path());
                cargo.args(["--locked", "--force", "--registry", "crates-io"]);
                job.run(cargo.args(["--version", &format!("={}", companion.version), companion.package]))
            }
        })
    }
}
