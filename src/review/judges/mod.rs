//! The two judges: which one decides, and finding or installing the pinned one.

mod contracts;
mod ruling;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use serde::Serialize;

use self::contracts::Contracts;
pub use self::ruling::NO_ANSWER;
use self::ruling::Ruling;
use super::{Activity, Options, Snapshot};
use crate::catalogue::Target;
use crate::checks::{self, Context, Judgement, PluginRole, PublishedSchema};
use crate::error::{Context as _, Error, RUN_ONLINE, Result};
use crate::http::Client;
use crate::memo::Memo;
use crate::plugin::Plugin;
use crate::tools::{Cancel, Judge, Tool, Toolbox};

/// Which judge the user, or the command, asks for.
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

/// Which of the two judges is asked. A [`JudgeName`] also says which build answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JudgeKind {
    BuiltIn,
    Pinned,
}

/// A pinned judge that has answered for its version and its schema.
struct Pinned {
    judge: Judge,
    version: String,
    /// `None` where the built-in judge cannot use it. It only explains: the judge applies it for itself.
    schema: Option<PublishedSchema>,
}

/// The built-in judge, and the pinned judge of each target that has been needed.
pub struct Judges {
    options: Options,
    toolbox: Arc<Toolbox>,
    /// Given with `--schema`.
    schema: Option<PublishedSchema>,
    contracts: Contracts,
    loaded: Memo<Option<Target>, Result<Arc<Pinned>>>,
    cancel: Cancel,
    /// Read-locked for as long as a child process may be running.
    working: RwLock<()>,
}

impl Judges {
    pub(super) fn new(options: &Options, toolbox: Arc<Toolbox>, cache: &Path, http: &Client) -> Result<Self> {
        let http = if options.offline { None } else { Some(http.clone()) };
        Ok(Self {
            options: options.clone(),
            toolbox,
            schema: options.schema.as_deref().map(read_schema).transpose()?,
            contracts: Contracts::new(options.contract.clone(), cache.to_owned(), http)?,
            loaded: Memo::default(),
            cancel: Cancel::default(),
            working: RwLock::default(),
        })
    }

    /// The judge whose verdict counts under this target. It runs nothing.
    pub fn decider(&self, target: Option<&Target>) -> JudgeKind {
        let pinned = match &self.options.judge {
            JudgeChoice::BuiltIn => false,
            // One that was tampered with counts as there, so that it is reported and not passed over.
            JudgeChoice::WhicheverIsThere => {
                target.is_some_and(|target| !matches!(Judge::installed(&self.toolbox, target), Ok(None)))
            }
            _ => true,
        };
        if pinned { JudgeKind::Pinned } else { JudgeKind::BuiltIn }
    }

    /// The name of the [decider](Self::decider).
    pub fn name(&self, catalogue: &Snapshot) -> JudgeName {
        self.name_of(self.decider(catalogue.target.as_ref()), catalogue)
    }

    pub(super) fn name_of(&self, judge: JudgeKind, catalogue: &Snapshot) -> JudgeName {
        if judge == JudgeKind::BuiltIn {
            return JudgeName::BuiltIn;
        }
        let loaded = self.loaded.made().into_iter().find(|(its, _)| *its == catalogue.target);
        let version = loaded.and_then(|(_, pinned)| Some(pinned.ok()?.version.clone()));
        let is_given = matches!(self.options.judge, JudgeChoice::Reader(_));
        JudgeName::Pinned { version, target: if is_given { None } else { catalogue.target.clone() } }
    }

    /// The built-in judge always runs, because it explains. The pinned one, if asked for, then decides.
    pub(super) fn judge(
        &self,
        plugin: &Plugin,
        role: PluginRole<'_>,
        catalogue: &Snapshot,
        judge: JudgeKind,
    ) -> Judgement {
        let target = catalogue.target.as_ref();
        let mut context = Context { schema: self.schema.as_ref(), ..Context::new(role, catalogue.stack(), target) };
        // Without a manifest there is nothing to ask about, and nothing worth installing a judge for.
        if judge == JudgeKind::BuiltIn || plugin.parsed.is_none() {
            return self.built_in(plugin, context);
        }
        let _working = self.working();
        let pinned = self.pinned(target);
        if let Ok(pinned) = &pinned {
            context.schema = pinned.schema.as_ref().or(context.schema);
        }
        let built_in = self.built_in(plugin, context);
        ruling::decide(built_in, pinned.clone().and_then(|pinned| Ruling::ask(&pinned.judge, plugin)), plugin)
    }

    /// Installs or repairs a tool. Without a `cancel` of its own, only [`stop`](Self::stop) cancels it.
    pub fn install(&self, tool: &Tool, afresh: bool, cancel: Option<&Cancel>) -> Result<()> {
        if self.options.offline {
            return Err(Error::undecided(format!("{tool} cannot be installed offline")).hint(RUN_ONLINE));
        }
        let _working = self.working();
        let cancel = cancel.unwrap_or(&self.cancel);
        let installed = if afresh { self.toolbox.repair(tool, cancel) } else { self.toolbox.install(tool, cancel) };
        self.forget();
        installed
    }

    /// Verdicts under two targets are compared between like judges, so where one is pinned the other is installed.
    pub fn install_both_or_neither(&self, targets: [&Target; 2]) -> Result<()> {
        let missing: Vec<_> = targets.into_iter().filter(|it| self.decider(Some(it)) == JudgeKind::BuiltIn).collect();
        let [target] = missing[..] else { return Ok(()) };
        self.tell_of_install(target);
        self.install(&Tool::Judge(target.clone()), false, None)
    }

    fn tell_of_install(&self, target: &Target) {
        if let Some(on_activity) = &self.options.on_activity {
            on_activity(Activity::Installing(target));
        }
    }

    /// The pinned judge and the contract are looked for again when they are next needed.
    pub fn forget(&self) {
        self.loaded.clear();
        self.contracts.forget();
    }

    /// Ends every child process, and returns once they are gone. They have their own process
    /// groups, so neither Ctrl-C nor this program's exit would reach them.
    pub fn stop(&self) {
        self.cancel.cancel();
        for pinned in self.loaded.made().into_iter().flat_map(|(_, pinned)| pinned) {
            pinned.judge.stop();
        }
        drop(self.working.write());
    }

    fn working(&self) -> impl Drop {
        self.working.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Most plugins are settled by the built-in model, and cost no request for the contract.
    fn built_in(&self, plugin: &Plugin, context: Context<'_>) -> Judgement {
        if !self.contracts.is_local() {
            let by_the_model = checks::judge(plugin, &context);
            if !contracts::is_needed(plugin, &by_the_model) {
                return by_the_model;
            }
        }
        let contract = self.contracts.for_plugin(plugin, context.target);
        checks::judge(plugin, &Context { contract: Some(&contract), ..context })
    }

    fn pinned(&self, target: Option<&Target>) -> Result<Arc<Pinned>> {
        self.loaded.get_or_make(target.cloned(), || {
            let judge = self.find_judge(target)?;
            let schema = PublishedSchema::parse(&judge.schema()?).ok();
            Ok(Arc::new(Pinned { version: judge.version()?, schema, judge }))
        })
    }

    fn find_judge(&self, target: Option<&Target>) -> Result<Judge> {
        if let JudgeChoice::Reader(path) = &self.options.judge {
            return Judge::at(&self.toolbox, path);
        }
        let target = target.ok_or_else(|| {
            Error::undecided("no valid targets.toml names the judge")
                .hint("Name a lemonfiber in targets.toml, give one with --reader, or use --judge built-in.")
        })?;
        match Judge::installed(&self.toolbox, target)? {
            Some(judge) => Ok(judge),
            None if self.options.judge == JudgeChoice::PinnedInstalling && !self.options.offline => {
                self.tell_of_install(target);
                Judge::install(&self.toolbox, target, &self.cancel)
            }
            None => Err(Error::undecided(format!("lemonfiber {} is not installed", target.short()))
                .hint("Install it with `lfreview tools enable lemonfiber`, or use --judge built-in.")),
        }
    }
}

fn read_schema(path: &Path) -> Result<PublishedSchema> {
    let bytes = std::fs::read(path).could_not(format_args!("read {}", path.display()));
    PublishedSchema::parse(&bytes.map_err(|error| error.hint("Give --schema a JSON Schema file."))?)
}
