//! Moves a local branch forward, with the work tree that has it checked out: wholly, or not at all.

mod files;
mod journal;

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use self::journal::Journal;
use super::Repository;
use super::program::{WorkFolder, output, run, succeeded};
use crate::catalogue::Commit;
use crate::error::{Context, Error, Result};
use crate::text::listed;
use crate::user::Trusted;

/// The right to change the repository's branches, which one lfreview process holds at a time.
pub struct WriteLock<'a> {
    repository: &'a Repository,
    file: File,
}

impl Repository {
    /// Waits for other writers, then finishes or undoes what a killed one left.
    pub fn lock_for_writing(&self) -> Result<WriteLock<'_>> {
        let file = File::open(self.local().common_dir()).and_then(|folder| folder.lock().map(|()| folder));
        let lock = WriteLock { repository: self, file: file.could_not("lock the repository")? };
        lock.settle()?;
        Ok(lock)
    }

    /// A failure is left for the next writer to report, since reading can go on without this.
    pub(super) fn recover_if_interrupted(&self) {
        if Journal::exists(self)
            && let Ok(file) = File::open(self.local().common_dir())
            && file.try_lock().is_ok()
        {
            let _ = WriteLock { repository: self, file }.settle();
        }
    }

    /// Fetches the catalogue's default branch, and moves the local one up to it. For after a merge on the forge.
    ///
    /// It returns whether the local branch moved. One that is absent, or has commits of its own, stays as it is.
    pub fn update_default_branch(&self) -> Result<bool> {
        self.fetch_default_branch()?;
        let lock = self.lock_for_writing()?;
        let base = self.default_branch()?;
        let is_behind = base.remote.is_some() && self.local_tip(&base.name).is_some();
        if is_behind {
            lock.fast_forward(&base.name, base.tip)?;
        }
        Ok(is_behind)
    }

    /// An error unless the work tree that has `branch` checked out, if any has, is clean.
    pub fn require_clean(&self, branch: &str) -> Result<()> {
        match self.work_tree_of(branch)? {
            Some(work_tree) => self.require_committed(&work_tree, &uncommitted_paths(&work_tree)?),
            None => Ok(()),
        }
    }

    fn require_committed(&self, work_tree: &WorkFolder, uncommitted: &[String]) -> Result<()> {
        if uncommitted.is_empty() {
            return Ok(());
        }
        let which = if work_tree.path == self.folder.path {
            String::new()
        } else {
            format!(" in {}", work_tree.path.display())
        };
        Err(Error::refused(format!("the work tree{which} has uncommitted changes: {}", listed(uncommitted, 3)))
            .hint("Commit or stash them, then try again."))
    }

    /// This work tree, or a linked one.
    fn work_tree_of(&self, branch: &str) -> Result<Option<WorkFolder>> {
        let ended = output(self.git().args(["worktree", "list", "--porcelain", "-z"]), b"")?;
        let printed = succeeded(ended, "list the work trees")?;
        if self.current_branch().as_deref() == Some(branch) {
            return Ok(Some(self.folder.clone()));
        }
        let (wanted, mut path) = (format!("branch refs/heads/{branch}"), Path::new(""));
        for line in printed.split(|byte| *byte == 0) {
            if let Some(named) = line.strip_prefix(b"worktree ") {
                path = Path::new(std::ffi::OsStr::from_bytes(named));
            } else if line == wanted.as_bytes() {
                if !path.join(".git").exists() {
                    let gone = Error::refused(format!("{branch} is checked out in {}, which is gone", path.display()));
                    return Err(gone.hint("Bring that folder back, or run `git worktree prune`."));
                }
                return Ok(Some(WorkFolder::new(path.to_owned(), path)));
            }
        }
        Ok(None)
    }
}

impl WriteLock<'_> {
    /// Moves `branch` on to `to`, or creates it there. No file that git does not hold a copy of is overwritten.
    pub fn fast_forward(&self, branch: &str, to: Commit) -> Result<()> {
        let repository = self.repository;
        let (Some(work_tree), Some(from)) = (repository.work_tree_of(branch)?, repository.local_tip(branch)) else {
            // Unlike update-ref, this refuses to go backwards, or to move a branch that is being rebased.
            let mut git = repository.git();
            git.args(["-c", "protocol.file.allow=always"]).args(super::transfer::FETCH).arg(".");
            return run(&mut git, format!("{to}:refs/heads/{branch}\n").as_bytes(), &format!("move {branch}"))
                .map(drop);
        };
        if repository.merge_base(from, to)? != Some(from) {
            let moved = Error::refused(format!("{branch} has moved meanwhile"));
            return Err(moved.hint("Refresh the queue, and try again."));
        }
        let objects = repository.objects();
        let changes = objects.differences(Some(from), to)?;
        let mut uncommitted = uncommitted_paths(&work_tree)?;
        uncommitted.retain(|path| changes.binary_search_by(|change| change.path.cmp(path)).is_ok());
        repository.require_committed(&work_tree, &uncommitted)?;
        files::require_room(&work_tree.path, &changes)?;
        objects.prefetch(&changes)?;

        let journal = Journal { branch: branch.to_owned(), from, to };
        let moved = journal.carry_out(self, &work_tree, &changes);
        self.settle()?;
        moved.map_err(|error| match error.hint {
            Some(_) => error,
            None => error.hint(format!("{branch} and its work tree are as they were. Mend the cause, and try again.")),
        })
    }

    fn settle(&self) -> Result<()> {
        Journal::settle(self).map_err(|error| {
            error
                .about("an accept is half done")
                .hint("Commit nothing yet. Mend the cause; the next run of lfreview then undoes it.")
        })
    }

    /// git gets the lock as its standard input, so the lock is held until git ends, even if lfreview is killed first.
    fn run(&self, git: &mut Command, action: &str) -> Result<()> {
        let ended = self.file.try_clone().and_then(|lock| git.stdin(lock).output());
        succeeded(ended.could_not(action)?, action).map(drop)
    }
}

/// What is staged, changed or untracked, whatever the user's settings hide from `git status`.
fn uncommitted_paths(work_tree: &WorkFolder) -> Result<Vec<String>> {
    let mut git = work_tree.git(Trusted::WithNothing);
    git.args(["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"]);
    let printed = succeeded(output(&mut git, b"")?, "read the work tree's status")?;
    // Each path follows two letters and a space.
    let paths = printed.split(|byte| *byte == 0).filter_map(|line| line.get(3..));
    Ok(paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
}
