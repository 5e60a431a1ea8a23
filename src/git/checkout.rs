//! The catalogue's own folder, and the repository that it is a checkout of.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use super::ancestry::Ancestors;
use super::partial::Promisor;
use super::program::{WorkFolder, run};
use super::{GitConfig, Objects};
use crate::catalogue::TARGETS_FILE;
use crate::error::{Context, Error, Result};
use crate::http::Routes;
use crate::limits;
use crate::parallel::both;
use crate::user::Trusted;

/// A folder that holds a catalogue, which need not be in git.
pub struct Checkout {
    pub root: PathBuf,
    config: Arc<GitConfig>,
    repository: Result<Repository>,
}

/// The catalogue's repository. gix reads and writes its objects; its configuration and refs are asked of git,
/// so that the answers are the ones that the user's own commands get.
pub struct Repository {
    shared: gix::ThreadSafeRepository,
    pub(super) folder: WorkFolder,
    pub(super) config: Arc<GitConfig>,
    /// Present in a partial clone.
    pub(super) promisor: Option<Arc<Promisor>>,
    pub(super) remembered: Mutex<Option<Arc<Ancestors>>>,
}

impl Checkout {
    /// Opens the catalogue that holds the folder `typed`. Only judging the work tree needs no repository.
    ///
    /// When `offline`, a partial clone is not asked for the files that it lacks.
    pub fn open(typed: &Path, offline: bool) -> Result<Self> {
        let folder = typed.canonicalize().could_not(format_args!("open {}", typed.display()));
        let folder = folder.map_err(|error| error.hint("Give -C the folder of a catalogue."))?;
        let top = top_of_checkout(&folder);
        let root = top.clone().unwrap_or(folder);
        let folder = WorkFolder::new(root.clone(), typed);
        let mut git = folder.git(Trusted::WithNothing);
        if top.is_err() {
            // Only the user's own settings apply, even beside a `.git` that is broken or is another project's.
            git.env("GIT_DIR", "/dev/null");
        }
        let open =
            || open_objects(&top.clone()?).map_err(|error| error.hint("lfreview reads only SHA-1 repositories."));
        let (config, shared) = both(|| GitConfig::read(&mut git), open);
        let config = Arc::new(config?);
        let repository = shared.map(|shared| Repository::new(shared, folder, Arc::clone(&config), offline));
        if let Ok(repository) = &repository {
            repository.recover_if_interrupted();
        }
        Ok(Self { root, config, repository })
    }

    pub fn repository(&self) -> Result<&Repository> {
        self.repository.as_ref().map_err(Clone::clone)
    }

    pub fn config(&self) -> &GitConfig {
        &self.config
    }

    pub fn routes(&self) -> Routes {
        Routes::from_settings(self.config.settings())
    }
}

/// A whole catalogue that lies inside some other project's checkout is not that checkout.
fn top_of_checkout(folder: &Path) -> Result<PathBuf> {
    let no_checkout = |why: &str| {
        Error::undecided(format!("{} {why}", folder.display()))
            .hint("Run this in a clone of the catalogue, name one with -C, or try `lfreview demo`.")
    };
    let (found, _) = gix::discover::upwards(folder).map_err(|_| no_checkout("is not the top of a git checkout"))?;
    let (_, work_tree) = found.into_repository_and_work_tree_directories();
    let top = work_tree.and_then(|top| top.canonicalize().ok());
    let top = top.ok_or_else(|| no_checkout("is a bare repository, which has no work tree"))?;
    if top != folder && folder.join(TARGETS_FILE).exists() && folder.join("plugins").is_dir() {
        return Err(no_checkout("is not the top of a git checkout"));
    }
    Ok(top)
}

/// Opens a repository for its objects alone, with none of the user's configuration.
pub(super) fn open_objects(folder: &Path) -> Result<gix::ThreadSafeRepository> {
    let bounded = [format!("gitoxide.objects.allocLimit={}", limits::GIT_OBJECT)];
    let opened = gix::ThreadSafeRepository::open_opts(folder, gix::open::Options::isolated().config_overrides(bounded));
    opened.could_not(format_args!("open the repository in {}", folder.display()))
}

impl Repository {
    fn new(shared: gix::ThreadSafeRepository, folder: WorkFolder, config: Arc<GitConfig>, offline: bool) -> Self {
        let promisor = Promisor::of(&folder, &config, offline).map(Arc::new);
        Self { shared, folder, config, promisor, remembered: Mutex::default() }
    }

    pub(super) fn local(&self) -> gix::Repository {
        let mut local = self.shared.to_thread_local();
        // What `refs/replace/` puts in a commit's place is not what a forge would merge.
        local.objects.ignore_replacements = true;
        local
    }

    pub(super) fn git(&self) -> Command {
        self.folder.git(Trusted::WithNothing)
    }

    /// An error where git will not work here, as in a checkout that another user owns.
    pub(super) fn require_trust(&self) -> Result<()> {
        run(self.git().args(["rev-parse", "--git-dir"]), b"", "write to this checkout").map(drop)
    }

    /// For plumbing that only reads, which works in a checkout that another user owns as well.
    /// Such a checkout's settings could name programs to fetch with, so nothing may be fetched.
    pub(super) fn reading_git(&self) -> Command {
        let mut git = self.git();
        git.env("GIT_DIR", self.shared.git_dir()).env("GIT_ALLOW_PROTOCOL", "").env("GIT_NO_LAZY_FETCH", "1");
        git
    }

    pub fn objects(&self) -> Objects {
        Objects::new(self.local().objects.into_inner()).completed_by(self.promisor.clone())
    }
}
