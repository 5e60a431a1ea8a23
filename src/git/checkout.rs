//! The catalogue's own folder, and the repository that it is a checkout of.

use std::path::{Path, PathBuf};

use super::Objects;
use super::objects::{commit_id, object_id};
use crate::catalogue::{Commit, TARGETS_FILE};
use crate::error::{Context, Error, Result};
use crate::http::Routes;
use crate::limits;

pub struct Checkout {
    pub root: PathBuf,
    repository: Result<Repository>,
}

pub struct Repository {
    shared: gix::ThreadSafeRepository,
    pub(super) root: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    /// Without the remote's name.
    pub name: String,
    /// `None` for a local branch.
    pub remote: Option<String>,
    pub tip: Commit,
}

impl Branch {
    /// As git lists it: `main` or `origin/main`.
    pub fn label(&self) -> String {
        self.remote.as_ref().map_or_else(|| self.name.clone(), |remote| format!("{remote}/{}", self.name))
    }
}

impl Checkout {
    /// Opens the catalogue that holds `folder`. Only judging the work tree needs no repository.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().could_not(format_args!("open {}", folder.display()));
        let folder = folder.map_err(|error| error.hint("Give -C the folder of a catalogue."))?;
        let looks_whole = folder.join(TARGETS_FILE).exists() && folder.join("plugins").is_dir();
        let repository = Repository::holding(&folder).and_then(|repository| {
            let is_ours = repository.root == folder || !looks_whole;
            is_ours.then_some(repository).ok_or_else(|| no_checkout(&folder, "is not the top of a git checkout"))
        });
        Ok(Self { root: repository.as_ref().map_or(folder, |repository| repository.root.clone()), repository })
    }

    pub fn repository(&self) -> Result<&Repository> {
        self.repository.as_ref().map_err(Clone::clone)
    }

    pub fn routes(&self) -> Result<Routes> {
        if let Ok(repository) = &self.repository {
            return Ok(routes_in(repository.local().config_snapshot().plumbing()));
        }
        let mut config = gix::config::File::from_globals().could_not("read git's configuration")?;
        let overrides = gix::config::File::from_environment_overrides().could_not("read git's configuration")?;
        config.append(overrides).could_not("read git's configuration")?;
        Ok(routes_in(&config))
    }
}

fn routes_in(config: &gix::config::File) -> Routes {
    let mut settings = Vec::new();
    // As in git, a checkout that another user owns configures nothing.
    for section in config.sections().filter(|section| section.meta().trust == gix::sec::Trust::Full) {
        let header = section.header();
        let scope = header.subsection_name().map(|name| format!("{name}.")).unwrap_or_default();
        for key in ["insteadOf", "proxy", "sslCAInfo", "sslCAPath"] {
            for value in section.values(key) {
                settings.push((format!("{}.{scope}{key}", header.name()), value.to_string()));
            }
        }
    }
    Routes::from_settings(settings)
}

fn no_checkout(folder: &Path, why: &str) -> Error {
    Error::undecided(format!("{} {why}", folder.display()))
        .hint("Run this in a clone of the catalogue, name one with -C, or try `lfreview demo`.")
}

impl Repository {
    fn holding(folder: &Path) -> Result<Self> {
        let (found, _) =
            gix::discover::upwards(folder).map_err(|_| no_checkout(folder, "is not the top of a git checkout"))?;
        let (git_dir, work_tree) = found.into_repository_and_work_tree_directories();
        let root = work_tree.and_then(|root| root.canonicalize().ok());
        let root = root.ok_or_else(|| no_checkout(folder, "is a bare repository, which has no work tree"))?;
        let bounded = [format!("gitoxide.objects.allocLimit={}", limits::GIT_OBJECT)];
        let shared =
            gix::ThreadSafeRepository::open_opts(&root, gix::open::Options::default().config_overrides(bounded));
        let unreadable = |error: Error| {
            error.hint(
                "lfreview reads SHA-1 repositories whose refs are files: `git clone --ref-format=files` makes one.",
            )
        };
        let shared = shared.could_not(format_args!("open {}", git_dir.display())).map_err(unreadable)?;
        let repository = Self { shared, root };
        if repository.local().config_snapshot().string("extensions.refStorage").is_some_and(|format| format != "files")
        {
            return Err(unreadable(no_checkout(folder, "keeps its refs in a reftable")));
        }
        Ok(repository)
    }

    pub(super) fn local(&self) -> gix::Repository {
        let mut local = self.shared.to_thread_local();
        // What `refs/replace/` puts in a commit's place is not what a forge would merge.
        local.objects.ignore_replacements = true;
        local
    }

    pub fn objects(&self) -> Objects {
        Objects::new(self.local().objects.into_inner())
    }

    /// A commit, by anything that `git rev-parse` accepts.
    pub fn resolve(&self, revision: &str) -> Result<Commit> {
        let local = self.local();
        let commit = local.rev_parse_single(format!("{revision}^{{commit}}").as_str()).map(|id| commit_id(&id));
        commit.map_err(|_| {
            Error::undecided(format!("`{revision}` is not a commit in this checkout"))
                .hint("Check its spelling, or fetch it; in Actions, check out with `fetch-depth: 0`.")
        })
    }

    /// The commit that is checked out, unless there is none yet.
    pub fn head(&self) -> Option<Commit> {
        self.local().head_id().ok().map(|id| commit_id(&id))
    }

    pub fn current_branch(&self) -> Option<String> {
        self.local().head_name().ok().flatten().map(|name| name.shorten().to_string())
    }

    pub fn is_shallow(&self) -> bool {
        self.local().is_shallow().unwrap_or(true)
    }

    /// `origin` where there is one, else the only remote.
    pub fn remote_name(&self) -> Option<String> {
        let local = self.local();
        let names: Vec<String> = local.remote_names().iter().map(ToString::to_string).collect();
        let only = names.first().filter(|_| names.len() == 1).cloned();
        names.into_iter().find(|name| name == "origin").or(only)
    }

    /// As configured, before any rewrite.
    pub fn remote_url(&self) -> Option<String> {
        let key = format!("remote.{}.url", self.remote_name()?);
        self.local().config_snapshot().string(key.as_str()).map(|url| url.to_string())
    }

    /// Local branches, then remote ones.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        let local = self.local();
        let references = local.references().could_not("list branches")?;
        let (ours, theirs) = (references.local_branches(), references.remote_branches());
        let listed = ours.could_not("list branches")?.chain(theirs.could_not("list branches")?);
        let branches = listed.flatten().filter_map(|reference| {
            let tip = commit_id(&reference.try_id()?);
            let full = reference.name().as_bstr().to_string();
            let (remote, name) = match full.strip_prefix("refs/heads/") {
                Some(name) => (None, name),
                None => {
                    full.strip_prefix("refs/remotes/")?.split_once('/').map(|(remote, name)| (Some(remote), name))?
                }
            };
            Some(Branch { name: name.to_owned(), remote: remote.map(str::to_owned), tip })
        });
        Ok(branches.collect())
    }

    pub fn local_tip(&self, branch: &str) -> Option<Commit> {
        self.tip(&format!("refs/heads/{branch}"))
    }

    fn tip(&self, full_name: &str) -> Option<Commit> {
        let local = self.local();
        let mut reference = local.try_find_reference(full_name).ok()??;
        reference.peel_to_id().ok().map(|id| commit_id(&id))
    }

    /// The branch that contributions are merged into: the remote's copy when the local one is behind it.
    pub fn default_branch(&self) -> Result<Branch> {
        let remote = self.remote_name();
        let named_by_remote = remote.as_ref().and_then(|remote| {
            let local = self.local();
            let head = local.try_find_reference(format!("refs/remotes/{remote}/HEAD").as_str()).ok()??;
            let target = head.target().try_name()?.as_bstr().to_string();
            target.strip_prefix(&format!("refs/remotes/{remote}/")).map(str::to_owned)
        });
        for name in named_by_remote.into_iter().chain(["main".into(), "master".into()]).chain(self.current_branch()) {
            let theirs = remote.as_ref().and_then(|remote| self.tip(&format!("refs/remotes/{remote}/{name}")));
            match (self.local_tip(&name), theirs) {
                (Some(ours), Some(tip)) if ours != tip && self.merge_base(ours, tip)? == Some(ours) => {
                    return Ok(Branch { name, remote, tip });
                }
                (Some(tip), _) => return Ok(Branch { name, remote: None, tip }),
                (None, Some(tip)) => return Ok(Branch { name, remote, tip }),
                (None, None) => {}
            }
        }
        Err(Error::undecided("this checkout has no default branch").hint("Commit the catalogue on `main` first."))
    }

    /// How many commits a local branch has that its copy on the remote lacks.
    pub fn unpushed(&self, branch: &Branch) -> usize {
        let theirs = self.remote_name().and_then(|remote| self.tip(&format!("refs/remotes/{remote}/{}", branch.name)));
        let Some(theirs) = theirs.filter(|theirs| *theirs != branch.tip) else { return 0 };
        let objects = self.objects();
        let pushed: std::collections::HashSet<Commit> = objects.ancestry([theirs]).flatten().collect();
        objects.ancestry([branch.tip]).flatten().filter(|commit| !pushed.contains(commit)).count()
    }

    pub fn merge_base(&self, one: Commit, other: Commit) -> Result<Option<Commit>> {
        let local = self.local();
        let base = local.merge_base(object_id(one), object_id(other)).could_not("find the merge base")?;
        Ok(base.map(|id| commit_id(&id)))
    }

    /// The one commit from which git would merge `head` into `tip`.
    ///
    /// Measured from any other, a change that puts back older content would look like no change.
    pub fn fork_point(&self, tip: Commit, head: Commit) -> Result<Commit> {
        let local = self.local();
        let bases = local.merge_bases_many(object_id(tip), &[object_id(head)]).could_not("find the merge base")?;
        let both = format!("{} and {}", tip.short(), head.short());
        let unknown = |why: &str| {
            Error::undecided(format!("{both} {why}"))
                .hint("Fetch the whole history; in Actions, check out with `fetch-depth: 0`.")
        };
        match bases.iter().map(|base| commit_id(base)).collect::<Vec<_>>()[..] {
            [] => Err(unknown("share no history here")),
            [only] if only == tip || only == head || !self.is_shallow() => Ok(only),
            [_] => Err(unknown("may share more history than this shallow clone holds")),
            _ => {
                Err(Error::refused(format!("{both} have several merge bases, so what a merge would change is unclear"))
                    .hint("Rebase the change on the default branch."))
            }
        }
    }

    /// Tags by name, with their commits.
    pub fn tags(&self) -> Result<Vec<(String, Commit)>> {
        let local = self.local();
        let references = local.references().could_not("list tags")?;
        let tags = references.tags().could_not("list tags")?.flatten();
        Ok(tags
            .filter_map(|mut tag| Some((tag.name().shorten().to_string(), commit_id(&tag.peel_to_id().ok()?))))
            .collect())
    }
}
