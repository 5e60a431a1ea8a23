//! Which judge decides, and finding or installing the pinned one.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use serde::Serialize;

use super::{Progress, Workspace};
use crate::catalogue::Target;
use crate::checks::PublishedSchema;
use crate::error::{Error, Result};
use crate::tools::{Cancel, Judge, Tool};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum JudgeChoice {
    BuiltIn,
    /// The pinned judge once it is installed, and the built-in one until then.
    #[default]
    WhicheverIsThere,
    Pinned,
    /// The pinned judge, installed when there is first a plugin to judge.
    PinnedInstalling,
    /// This executable, in place of the one that the target names.
    Reader(PathBuf),
}

/// The judge whose verdict a report gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum JudgeName {
    BuiltIn,
    Pinned {
        /// What the executable calls itself, once it has been asked.
        version: Option<String>,
        /// `None` for an executable given with `--reader`.
        target: Option<Target>,
    },
}

impl fmt::Display for JudgeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("the built-in judge"),
            Self::Pinned { target: Some(target), .. } => write!(f, "lemonfiber {}", target.short()),
            Self::Pinned { version: Some(version), .. } => write!(f, "lemonfiber {version} (--reader)"),
            Self::Pinned { .. } => f.write_str("the judge given with --reader"),
        }
    }
}

/// A pinned judge that has answered for its version and its schema.
pub(super) struct Pinned {
    pub judge: Judge,
    pub version: String,
    /// `None` where the built-in judge cannot use it. It only explains: the judge applies it for itself.
    pub schema: Option<PublishedSchema>,
}

type Seat = Arc<OnceLock<Result<Arc<Pinned>>>>;

/// One seat for each target, filled by the first thread that needs it.
#[derive(Default)]
pub(super) struct Bench {
    seats: Mutex<HashMap<Option<Target>, Seat>>,
    cancel: Cancel,
    /// Read-locked for as long as a child process may be running.
    working: RwLock<()>,
}

impl Bench {
    pub fn working(&self) -> impl Drop {
        self.working.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn seats(&self) -> MutexGuard<'_, HashMap<Option<Target>, Seat>> {
        self.seats.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Workspace {
    /// Runs nothing.
    pub fn judge_name(&self, target: Option<&Target>) -> JudgeName {
        if !self.pinned_decides(target) {
            return JudgeName::BuiltIn;
        }
        let seat = self.bench.seats().get(&target.cloned()).cloned();
        let version = seat.and_then(|seat| Some(seat.get()?.as_ref().ok()?.version.clone()));
        JudgeName::Pinned { version, target: target.filter(|_| !matches!(self.judge, JudgeChoice::Reader(_))).cloned() }
    }

    pub fn pinned_decides(&self, target: Option<&Target>) -> bool {
        match &self.judge {
            JudgeChoice::BuiltIn => false,
            // One that was tampered with counts as there, so that it is reported and not passed over.
            JudgeChoice::WhicheverIsThere => {
                target.is_some_and(|target| !matches!(Judge::installed(&self.toolbox, target), Ok(None)))
            }
            _ => true,
        }
    }

    /// Installs or repairs a tool. Without a `cancel` of its own, only [`stop`](Self::stop) cancels it.
    pub fn install(&self, tool: &Tool, afresh: bool, cancel: Option<&Cancel>) -> Result<()> {
        if self.origins.is_offline() {
            return Err(
                Error::undecided(format!("{tool} cannot be installed offline")).hint("Run again without --offline.")
            );
        }
        let _working = self.bench.working();
        let cancel = cancel.unwrap_or(&self.bench.cancel);
        let installed = if afresh { self.toolbox.repair(tool, cancel) } else { self.toolbox.install(tool, cancel) };
        self.forget_judges();
        installed
    }

    /// The judge is looked for again when it is next needed.
    pub fn forget_judges(&self) {
        self.bench.seats().clear();
    }

    /// Ends every child process, and returns once they are gone. They have their own process
    /// groups, so neither Ctrl-C nor this program's exit would reach them.
    pub fn stop(&self) {
        self.bench.cancel.cancel();
        self.bench.seats().values().filter_map(|seat| seat.get()?.as_ref().ok()).for_each(|pinned| pinned.judge.stop());
        drop(self.bench.working.write());
    }

    pub(super) fn pinned(&self, target: Option<&Target>) -> Result<Arc<Pinned>> {
        let seat = Arc::clone(self.bench.seats().entry(target.cloned()).or_default());
        let summon = || {
            let judge = self.find_judge(target)?;
            let schema = PublishedSchema::parse(&judge.schema()?).ok();
            Ok(Arc::new(Pinned { version: judge.version()?, schema, judge }))
        };
        seat.get_or_init(summon).clone()
    }

    fn find_judge(&self, target: Option<&Target>) -> Result<Judge> {
        if let JudgeChoice::Reader(path) = &self.judge {
            return Judge::at(&self.toolbox, path);
        }
        let target = target.ok_or_else(|| {
            Error::undecided("no valid targets.toml names the judge")
                .hint("Name a lemonfiber in targets.toml, give one with --reader, or use --judge built-in.")
        })?;
        match Judge::installed(&self.toolbox, target)? {
            Some(judge) => Ok(judge),
            None if self.judge == JudgeChoice::PinnedInstalling && !self.origins.is_offline() => {
                self.report(Progress::Installing(target));
                Judge::install(&self.toolbox, target, &self.bench.cancel)
            }
            None => Err(Error::undecided(format!("lemonfiber {} is not installed", target.short()))
                .hint("Install it with `lfreview tools enable lemonfiber`, or use --judge built-in.")),
        }
    }
}
