//! Writes commits and branches in the catalogue's repository.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::time::Duration;

use bytes::Bytes;
use gix::objs::tree::EntryKind;
use gix::refs::transaction::PreviousValue;

use super::Repository;
use super::objects::object_id;
use super::program::{git, run};
use crate::catalogue::Commit;
use crate::error::{Context, Error, Result};

/// Far longer than git holds a ref's lock.
const ABANDONED_AFTER: Duration = Duration::from_secs(2);

/// A file's new content, or `None` to delete it.
pub type Edit = Option<Bytes>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    pub commit: Commit,
    /// The branch was there already, holding this very change.
    pub existed: bool,
}

impl Repository {
    pub(super) fn git(&self) -> Command {
        let mut git = git();
        git.arg("-C").arg(&self.root);
        git
    }

    /// Whether writing a commit may ask for a passphrase on the terminal.
    pub fn signs_commits(&self) -> bool {
        self.local().config_snapshot().boolean("commit.gpgsign").unwrap_or(false)
    }

    /// `Name <email>` of the person whom git commits as.
    pub fn identity(&self) -> Result<String> {
        let ident = run(self.git().args(["var", "GIT_COMMITTER_IDENT"]), b"", "tell who commits");
        let ident = ident.map_err(|_| {
            Error::refused("git does not know who you are, and the commit needs your sign-off")
                .hint("Set `git config user.name` and `git config user.email`.")
        })?;
        Ok(ident[..ident.rfind('>').map_or(0, |end| end + 1)].to_owned())
    }

    /// Writes one commit on a new branch, touching no work tree, index or `HEAD`.
    ///
    /// The ref comes last, so a crash leaves the whole branch or none of it.
    pub fn write_branch(
        &self,
        name: &str,
        base: Commit,
        edits: &BTreeMap<String, Edit>,
        message: &str,
    ) -> Result<Written> {
        let full_name = self.check_branch_name(name)?;
        let _one_writer = self.lock_out_other_writers()?;
        if let Some(commit) = self.existing_branch(name, base, edits)? {
            return Ok(Written { commit, existed: true });
        }
        if self.current_branch().as_deref() == Some(name) {
            return Err(Error::refused(format!("`{name}` is checked out")).hint("Choose another name with --branch."));
        }
        let commit = self.commit(&self.edited_tree(Some(base), edits)?.to_string(), &[base], message)?;
        self.clear_abandoned_lock(&full_name);
        let local = self.local();
        let created = local.reference(
            full_name.as_str(),
            object_id(commit),
            PreviousValue::MustNotExist,
            "lfreview: branch created",
        );
        created
            .could_not(format_args!("create the branch {name}"))
            .map_err(|error| error.hint("Try again, or choose another name with --branch."))?;
        Ok(Written { commit, existed: false })
    }

    pub fn check_branch_name(&self, name: &str) -> Result<String> {
        let full_name = format!("refs/heads/{name}");
        let is_under = |name: &str, folder: &str| name.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        let mut local = self.branches()?.into_iter().filter(|branch| branch.remote.is_none());
        let fault = if name.starts_with(['-', '+'])
            || matches!(name, "HEAD" | "@")
            || gix::validate::reference::name(full_name.as_str().into()).is_err()
        {
            "is not a valid branch name".to_owned()
        } else if self.default_branch()?.name == name {
            "is the default branch, which changes only by review".to_owned()
        } else if is_under(name, "refs") || self.remote_name().is_some_and(|remote| is_under(name, &remote)) {
            "would hide one of git's own refs".to_owned()
        } else if let Some(other) = local.find(|other| is_under(name, &other.name) || is_under(&other.name, name)) {
            format!("cannot stand beside the branch `{}`", other.name)
        } else {
            return Ok(full_name);
        };
        Err(Error::refused(format!("`{name}` {fault}")).hint("Choose another name with --branch, like `fix/pear`."))
    }

    /// The tip of a branch that holds these edits and nothing else. Any other branch of that name is an error.
    pub fn existing_branch(&self, name: &str, base: Commit, edits: &BTreeMap<String, Edit>) -> Result<Option<Commit>> {
        let Some(tip) = self.local_tip(name) else { return Ok(None) };
        let differences = self.objects().differences(self.merge_base(base, tip)?, tip)?;
        let same = differences.len() == edits.len()
            && differences.iter().all(|difference| match (edits.get(&difference.path), difference.new) {
                (Some(Some(bytes)), Some(blob)) => blob.holds(&crate::plugin::source::File::Regular(bytes.clone())),
                (Some(None), None) => true,
                _ => false,
            });
        if same {
            return Ok(Some(tip));
        }
        Err(Error::refused(format!("the branch `{name}` exists, and holds another change"))
            .hint(format!("Delete it with `git branch -D {name}`, or choose another name with --branch.")))
    }

    /// A merge commit that no ref names yet, made without the work tree.
    pub fn merge(&self, base: Commit, head: Commit, message: &str) -> Result<Commit> {
        let mut git = self.git();
        git.args(["merge-tree", "--write-tree", "--no-messages", &base.to_string(), &head.to_string()]);
        let tree = run(&mut git, b"", "merge")
            .map_err(|error| error.hint("Rebase the branch; this also needs git 2.38 or later."))?;
        self.commit(&tree, &[base, head], message)
    }

    /// git writes it, so that its identity and signing settings all apply.
    fn commit(&self, tree: &str, parents: &[Commit], message: &str) -> Result<Commit> {
        let mut git = self.git();
        git.args(["commit-tree", tree]).args(self.signs_commits().then_some("-S"));
        git.args(parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
        let id = run(&mut git, message.as_bytes(), "write the commit");
        let id = id.map_err(|error| error.hint("Check that the disk has room and that `git commit` works here."))?;
        id.parse().map_err(|why| Error::undecided(format!("git answered `{id}`, which {why}")))
    }

    /// Moves a local branch forward, and the work tree with it where that branch is checked out.
    pub fn advance(&self, branch: &str, to: Commit) -> Result<()> {
        let mut git = self.git();
        if self.current_branch().as_deref() == Some(branch) {
            // From git 2.40, this keeps attributes that arrive with the change from starting a filter.
            git.envs(self.head().map(|before| ("GIT_ATTR_SOURCE", before.to_string())));
            git.args(["merge", "--quiet", "--ff-only", "--no-verify-signatures", &to.to_string()]);
        } else {
            // Unlike update-ref, this refuses a branch that another work tree has checked out.
            git.args(["fetch", "--quiet", "--no-write-fetch-head", ".", &format!("{to}:refs/heads/{branch}")]);
        }
        run(&mut git, b"", &format!("move {branch}")).map(drop)
    }

    pub fn is_clean(&self) -> Result<bool> {
        let status =
            run(self.git().args(["--no-optional-locks", "status", "--porcelain"]), b"", "read the work tree's status")?;
        Ok(status.is_empty())
    }

    pub(super) fn edited_tree(&self, base: Option<Commit>, edits: &BTreeMap<String, Edit>) -> Result<gix::ObjectId> {
        let local = self.local();
        let root = match base {
            Some(base) => self.objects().tree(base)?.root,
            None => local.empty_tree().id,
        };
        let write = || -> gix::Result<gix::ObjectId> {
            let mut editor = local.edit_tree(root)?;
            // Deletions first, since a file may become a folder of the same name.
            for (path, _) in edits.iter().filter(|(_, edit)| edit.is_none()) {
                editor.remove(path.as_str())?;
            }
            for (path, bytes) in edits.iter().filter_map(|(path, edit)| Some((path.as_str(), edit.as_ref()?))) {
                let mode = local.find_tree(root)?.lookup_entry_by_path(path)?.map(|entry| entry.mode().kind());
                let mode = mode.filter(|mode| *mode == EntryKind::BlobExecutable).unwrap_or(EntryKind::Blob);
                editor.upsert(path, mode, local.write_blob(bytes)?)?;
            }
            Ok(editor.write()?.detach())
        };
        write().could_not("write the change").map_err(|error| error.hint("Check that the disk has room."))
    }

    fn lock_out_other_writers(&self) -> Result<fs::File> {
        let folder = fs::File::open(self.local().common_dir());
        folder.and_then(|folder| folder.lock().map(|()| folder)).could_not("lock the repository")
    }

    /// A writer that was killed while creating this branch leaves its lock behind.
    fn clear_abandoned_lock(&self, full_name: &str) {
        let lock = self.local().common_dir().join(format!("{full_name}.lock"));
        if let Ok(made) = fs::metadata(&lock).and_then(|lock| lock.modified()) {
            std::thread::sleep(ABANDONED_AFTER.saturating_sub(made.elapsed().unwrap_or_default()));
            let _ = fs::remove_file(lock);
        }
    }
}
