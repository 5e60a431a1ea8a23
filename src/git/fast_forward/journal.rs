//! The steps of moving a branch that is checked out, and the record from which they are finished or undone.
//!
//! 1. The journal is written, and git's index is locked.
//! 2. Every file that will change is saved.
//! 3. git updates the files, and a draft of the index.
//! 4. The branch moves. This one step decides: before it everything is undone, and after it finished.
//! 5. The draft becomes the index, and the lock and the journal go.
//!
//! Undoing and finishing only rename and delete, so both work on a full disk.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{WriteLock, files};
use crate::catalogue::Commit;
use crate::error::{Context, Error, Result};
use crate::git::branch::clear_abandoned_lock;
use crate::git::program::{WorkFolder, output, run, succeeded};
use crate::git::{Difference, Repository};
use crate::user::Trusted;

/// In the repository's `.git`.
const FOLDER: &str = "lfreview-accept";
/// In that folder. Each of these two is there whole, or not at all.
const PLAN: &str = "plan";
const SAVED: &str = "saved";

/// In the work tree's own `.git`.
const DRAFT_INDEX: &str = "lfreview-index";
const INDEX_LOCK: &str = "index.lock";
/// What our index lock holds, which tells it from git's own.
const OUR_LOCK: &[u8] = b"lfreview is moving this branch. If it was killed, run it again: it puts everything back.\n";

/// One move of a branch that has begun.
pub(super) struct Journal {
    pub branch: String,
    pub from: Commit,
    pub to: Commit,
}

fn folder_in(repository: &Repository) -> PathBuf {
    repository.local().common_dir().join(FOLDER)
}

impl Journal {
    pub fn exists(repository: &Repository) -> bool {
        folder_in(repository).exists()
    }

    /// Steps 1 to 4. Whatever comes of them, [`settle`](Self::settle) must follow.
    pub fn carry_out(&self, lock: &WriteLock<'_>, work_tree: &WorkFolder, changes: &[Difference]) -> Result<()> {
        let Self { branch, from, to } = self;
        let (folder, git_dir) = (folder_in(lock.repository), git_dir_of(work_tree)?);
        if git_dir.join("MERGE_HEAD").exists() {
            return Err(Error::refused(format!("a merge into {branch} is under way")).hint("Commit or abort it first."));
        }
        let plan = format!("{from} {to} {branch}");
        let written = fs::create_dir(&folder).and_then(|()| create_whole(&folder.join(PLAN), plan.as_bytes()));
        written.could_not(format_args!("prepare to move {branch}"))?;
        let (index_lock, draft) = (git_dir.join(INDEX_LOCK), git_dir.join(DRAFT_INDEX));
        match create_whole(&index_lock, OUR_LOCK) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let busy = Error::undecided(format!("another git process is at work in {}", work_tree.path.display()));
                return Err(busy.hint(format!("Wait for it. If there is none, delete {}.", index_lock.display())));
            }
            locked => locked.could_not("lock git's index")?,
        }

        let save = || {
            let saving = folder.join("saving");
            files::save(&work_tree.path, changes, &saving)?;
            fs::copy(git_dir.join("index"), &draft)?;
            // git goes by the index's own time to tell which files it must look into.
            fs::File::open(&draft)?.set_modified(fs::metadata(git_dir.join("index"))?.modified()?)?;
            fs::rename(saving, folder.join(SAVED))
        };
        save().could_not("save the files that would change")?;

        let (from, to) = (from.to_string(), to.to_string());
        let on_draft = |args: &[&str]| {
            lock.run(self.git(work_tree).env("GIT_INDEX_FILE", &draft).args(args), "update the work tree")
        };
        on_draft(&["update-index", "-q", "--refresh"])?;
        on_draft(&["read-tree", "-m", "-u", "--no-recurse-submodules", &from, &to])?;
        let update = ["update-ref", "-m", "lfreview: fast-forward", &format!("refs/heads/{branch}"), &to, &from];
        lock.run(self.git(work_tree).args(update), &format!("move {branch}"))
    }

    /// Finishes the move that is on record if its branch has moved, and undoes it if not.
    pub fn settle(lock: &WriteLock<'_>) -> Result<()> {
        let folder = folder_in(lock.repository);
        if !folder.exists() {
            return Ok(());
        }
        lock.repository.require_trust()?;
        if let Some(journal) = Self::read(&folder)
            && let Some(work_tree) = lock.repository.work_tree_of(&journal.branch)?
        {
            journal.finish_or_undo(lock, &work_tree, &folder.join(SAVED))?;
        }
        // The plan goes first: half of the saved files must never be taken for all of them.
        let _ = fs::remove_file(folder.join(PLAN));
        fs::remove_dir_all(&folder).could_not(format_args!("delete {}", folder.display()))
    }

    fn read(folder: &Path) -> Option<Self> {
        let plan = fs::read_to_string(folder.join(PLAN)).ok()?;
        let [from, to, branch] = plan.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Self { branch: branch.to_owned(), from: from.parse().ok()?, to: to.parse().ok()? })
    }

    fn finish_or_undo(&self, lock: &WriteLock<'_>, work_tree: &WorkFolder, saved: &Path) -> Result<()> {
        let (repository, git_dir) = (lock.repository, git_dir_of(work_tree)?);
        let (index_lock, draft) = (git_dir.join(INDEX_LOCK), git_dir.join(DRAFT_INDEX));
        // If not, the user deleted our lock after a kill, and may have worked on since.
        let is_locked = fs::read(&index_lock).is_ok_and(|content| content == OUR_LOCK);
        let tip = repository.resolve(&format!("refs/heads/{}", self.branch))?;

        if saved.exists() {
            if tip == self.to && is_locked && draft.exists() {
                fs::rename(&draft, git_dir.join("index")).could_not("update git's index")?;
            } else if tip != self.to && (is_locked || tip == self.from) {
                let changes = repository.objects().differences(Some(self.from), self.to)?;
                let restored =
                    files::restore(&work_tree.path, &changes, saved, |path| self.checked_out(work_tree, path));
                restored.could_not("put the work tree back")?;
            }
            if !is_locked && [self.from, self.to].contains(&tip) {
                // The index may be on the other side. git keeps, or declines to touch, whatever else is staged.
                let other = if tip == self.to { self.from } else { self.to };
                let switch = ["read-tree", "-m", "-i", &other.to_string(), &tip.to_string()];
                let _ = lock.run(self.git(work_tree).args(switch), "update git's index");
            }
            let common = repository.local().common_dir().to_owned();
            clear_abandoned_lock(&common.join(format!("refs/heads/{}.lock", self.branch)));
            clear_abandoned_lock(&git_dir.join("HEAD.lock"));
            for stack in [&common, &git_dir] {
                clear_abandoned_lock(&stack.join("reftable/tables.list.lock"));
            }
        }
        let _ = fs::remove_file(draft.with_extension("lock"));
        let _ = fs::remove_file(draft);
        if is_locked {
            fs::remove_file(index_lock).could_not("unlock git's index")?;
        }
        Ok(())
    }

    /// What git writes at this path of the new commit, with line ends converted and filters applied.
    fn checked_out(&self, work_tree: &WorkFolder, path: &str) -> Vec<u8> {
        let ended = output(self.git(work_tree).args(["cat-file", "--filters", &format!("{}:{path}", self.to)]), b"");
        ended.and_then(|ended| succeeded(ended, "read a file")).unwrap_or_default()
    }

    fn git(&self, work_tree: &WorkFolder) -> Command {
        let mut git = work_tree.git(Trusted::WithNothing);
        // From git 2.40, this keeps attributes that arrive with the change from starting a filter.
        git.env("GIT_ATTR_SOURCE", self.from.to_string());
        git
    }
}

fn git_dir_of(work_tree: &WorkFolder) -> Result<PathBuf> {
    let mut git = work_tree.git(Trusted::WithNothing);
    run(git.args(["rev-parse", "--absolute-git-dir"]), b"", "find git's folder").map(PathBuf::from)
}

/// Creates a file with its content in one step, unless it exists.
fn create_whole(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
    draft.persist_noclobber(path)?;
    Ok(())
}
