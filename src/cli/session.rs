//! What every command runs with: a workspace, and somewhere to print.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::signal::unix::{SignalKind, signal};

use super::Cli;
use super::args::{Judge, Shared};
use super::progress::Meter;
use crate::error::{Context, Result};
use crate::report::{Format, Report, error_text, step_summary};
use crate::review::{JudgeChoice, Options, Workspace};
use crate::user::Dirs;

pub struct Session {
    pub shared: Shared,
    pub format: Format,
    writes_step_summary: bool,
    meter: Meter,
    printed: AtomicBool,
    /// The thread that waits for signals keeps it from ever being dropped.
    workspace: OnceLock<Arc<Workspace>>,
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(workspace) = self.workspace.get() {
            workspace.close();
        }
    }
}

impl Session {
    pub fn new(cli: &Cli) -> Self {
        let in_actions = cli.ci.ci && std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true");
        let format = cli.shared.format.unwrap_or(if in_actions { Format::Github } else { Format::Human });
        Self {
            shared: cli.shared.clone(),
            format,
            writes_step_summary: cli.ci.ci && format == Format::Github,
            meter: Meter::default(),
            printed: AtomicBool::new(false),
            workspace: OnceLock::new(),
        }
    }

    /// The workspace of a command that uses the pinned judge once it is installed, and installs nothing.
    pub fn workspace(&self) -> Result<Arc<Workspace>> {
        self.watched(self.options(JudgeChoice::WhicheverIsThere, JudgeChoice::Pinned))
    }

    /// The workspace of a command that judges `by_default`, and installs the judge that `--judge pinned` asks for.
    pub fn workspace_installing(&self, by_default: JudgeChoice) -> Result<Arc<Workspace>> {
        self.watched(self.options(by_default, JudgeChoice::PinnedInstalling))
    }

    /// As [`workspace`](Self::workspace), but it leaves the terminal and signals to its caller.
    pub fn open(&self, folder: &Path) -> Result<Workspace> {
        Workspace::open(folder, Dirs::from_env()?, self.options(JudgeChoice::WhicheverIsThere, JudgeChoice::Pinned))
    }

    /// Shows its progress, and closes it on a signal.
    fn watched(&self, mut options: Options) -> Result<Arc<Workspace>> {
        let meter = self.meter.clone();
        options.on_activity = Some(Arc::new(move |activity| meter.show(activity)));
        let workspace = Arc::new(Workspace::open(&self.shared.catalogue, Dirs::from_env()?, options)?);
        stop_on_signal(Arc::clone(&workspace))?;
        let _ = self.workspace.set(Arc::clone(&workspace));
        Ok(workspace)
    }

    fn options(&self, by_default: JudgeChoice, when_pinned: JudgeChoice) -> Options {
        let Shared { judge, reader, schema, contract, offline, jobs, .. } = self.shared.clone();
        let judge = match (reader, judge) {
            (Some(reader), _) => JudgeChoice::Reader(reader),
            (None, Some(Judge::BuiltIn)) => JudgeChoice::BuiltIn,
            (None, Some(Judge::Pinned)) => when_pinned,
            (None, None) => by_default,
        };
        Options { judge, schema, contract, offline, jobs, images: self.shared.asks_registries(), on_activity: None }
    }

    pub fn print(&self, report: &impl Report) -> Result<()> {
        // The summary is a courtesy, so losing it changes no verdict.
        if self.writes_step_summary
            && let Err(error) = append_step_summary(report)
        {
            self.complain(&error_text(&error));
        }
        self.write(self.format.render(report).as_bytes())
    }

    pub fn write(&self, text: &[u8]) -> Result<()> {
        self.meter.clear();
        self.printed.store(true, Ordering::Relaxed);
        let mut stdout = anstream::stdout().lock();
        match stdout.write_all(text).and_then(|()| stdout.flush()) {
            // A reader such as `head` has what it wanted, and the exit code should still be the verdict.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.could_not("print the report"),
        }
    }

    pub fn complain(&self, text: &str) {
        self.meter.clear();
        let _ = anstream::stderr().write_all(text.as_bytes());
    }

    pub fn has_printed(&self) -> bool {
        self.printed.load(Ordering::Relaxed)
    }

    /// Shows that something without a count is under way.
    pub fn working_on(&self, what: String) {
        self.meter.say(what);
    }
}

fn append_step_summary(report: &impl Report) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return Ok(()) };
    let append = || {
        let mut file = std::fs::File::options().create(true).append(true).open(path)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        file.write_all(step_summary(report, used).as_bytes())
    };
    append().could_not("write to GITHUB_STEP_SUMMARY")
}

/// Ends the workspace's child processes before this one ends.
fn stop_on_signal(workspace: Arc<Workspace>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().could_not("watch for signals")?;
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()];
    let listen = |kind: SignalKind| {
        let mut signal = signal(kind)?;
        Ok(Box::pin(async move { signal.recv().await.map_or(0, |()| kind.as_raw_value()) }))
    };
    let signals: std::io::Result<Vec<_>> = runtime.block_on(async { kinds.into_iter().map(listen).collect() });
    let signals = signals.could_not("watch for signals")?;
    std::thread::spawn(move || {
        let (number, ..) = runtime.block_on(futures_util::future::select_all(signals));
        workspace.close();
        std::process::exit(128 + number);
    });
    Ok(())
}
