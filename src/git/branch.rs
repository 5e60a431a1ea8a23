//! Writes commits, branches and tags in the catalogue's repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use gix::objs::tree::EntryKind;

use super::objects::HASH;
use super::program::run;
use super::refs::tip_among;
use super::{Branch, Merge, Repository};
use crate::catalogue::Commit;
use crate::error::{Context, Error, Result};
use crate::parallel::both;
use crate::plugin::source::File;

/// Far longer than git holds a ref's lock.
const ABANDONED_AFTER: Duration = Duration::from_secs(2);

/// A file's new content, or `None` to delete it.
pub type Edit = Option<Bytes>;

/// The tip of a branch that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    pub commit: Commit,
    /// The branch was there already, holding this very change.
    pub existed: bool,
}

impl Repository {
    /// Whether writing a commit may ask for a passphrase on the terminal.
    pub fn signs_commits(&self) -> bool {
        self.config.boolean("commit.gpgsign").unwrap_or(false)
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
        let _one_writer = self.lock_for_writing()?;
        let (existing, current) = both(|| self.existing_branch(name, base, edits), || self.current_branch());
        if let Some(commit) = existing? {
            return Ok(Written { commit, existed: true });
        }
        if current.as_deref() == Some(name) {
            return Err(Error::refused(format!("`{name}` is checked out")).hint("Choose another name with --branch."));
        }
        let (local, full_name) = (self.local(), format!("refs/heads/{name}"));
        let commit = self.commit(edited_tree(&local, self.objects().tree(base)?.root, edits)?, &[base], message)?;
        // A writer that was killed while creating this branch leaves its lock behind.
        clear_abandoned_lock(&local.common_dir().join(format!("{full_name}.lock")));
        // With an empty old value, the branch must not exist.
        let create = ["update-ref", "-m", "lfreview: branch created", &full_name, &commit.to_string(), ""];
        run(self.git().args(create), b"", &format!("create the branch {name}"))
            .map_err(|error| error.hint("Try again, or choose another name with --branch."))?;
        Ok(Written { commit, existed: false })
    }

    fn check_branch_name(&self, name: &str, default: &Branch, all: &[Branch]) -> Result<()> {
        let mut local = all.iter().filter(|branch| branch.remote.is_none());
        let fault = if name.starts_with(['-', '+'])
            || matches!(name, "HEAD" | "@")
            || gix::validate::reference::name(format!("refs/heads/{name}").as_str().into()).is_err()
        {
            "is not a valid branch name".to_owned()
        } else if default.name == name {
            "is the default branch, which changes only by review".to_owned()
        } else if is_under(name, "refs") || self.remote_names().iter().any(|remote| is_under(name, remote)) {
            "would hide one of git's own refs".to_owned()
        } else if let Some(other) = local.find(|other| is_under(name, &other.name) || is_under(&other.name, name)) {
            format!("cannot stand beside the branch `{}`", other.name)
        } else {
            return Ok(());
        };
        Err(Error::refused(format!("`{name}` {fault}")).hint("Choose another name with --branch, like `fix/pear`."))
    }

    /// The tip of a branch that holds these edits and nothing else. Any other branch of that name is an error,
    /// and so is a name that a new branch may not have.
    pub fn existing_branch(&self, name: &str, base: Commit, edits: &BTreeMap<String, Edit>) -> Result<Option<Commit>> {
        let (default, all) = self.default_and_all_branches()?;
        self.check_branch_name(name, &default, &all)?;
        let Some(tip) = tip_among(&all, None, name) else { return Ok(None) };
        let differences = self.objects().differences(self.merge_base(base, tip)?, tip)?;
        let same = differences.len() == edits.len()
            && differences.iter().all(|difference| match (edits.get(&difference.path), difference.new) {
                (Some(Some(bytes)), Some(blob)) => blob.holds(&File::Regular(bytes.clone())),
                (Some(None), None) => true,
                _ => false,
            });
        if same {
            return Ok(Some(tip));
        }
        Err(Error::refused(format!("the branch `{name}` exists, and holds another change"))
            .hint(format!("Delete it with `git branch -D {name}`, or choose another name with --branch.")))
    }

    /// A merge commit that no ref names yet.
    pub fn commit_merge(&self, merge: &Merge, parents: [Commit; 2], message: &str) -> Result<Commit> {
        if let Some(path) = merge.conflicts.first() {
            return Err(Error::refused(format!("`{path}` conflicts with the base")).hint("Rebase the branch."));
        }
        merge.keep_in(self)?;
        self.commit(merge.tree, &parents, message)
    }

    /// Whether writing a tag may ask for a passphrase on the terminal.
    pub fn signs_tags(&self) -> bool {
        self.config.boolean("tag.gpgsign").unwrap_or_else(|| self.signs_commits())
    }

    /// Writes an annotated tag, unless one has this name.
    pub fn write_tag(&self, name: &str, commit: Commit, message: &str) -> Result<()> {
        let mut git = self.git();
        // Any other cleanup would take Markdown's headings for comments.
        git.args(["tag", if self.signs_tags() { "--sign" } else { "--annotate" }, "--cleanup=whitespace", "--file=-"]);
        let written =
            run(git.args(["--", name, &commit.to_string()]), message.as_bytes(), &format!("create the tag {name}"));
        written.map(drop).map_err(|error| error.hint("Mend the cause, and preview the release again."))
    }

    /// git writes it, so that its identity and signing settings all apply.
    fn commit(&self, tree: gix::ObjectId, parents: &[Commit], message: &str) -> Result<Commit> {
        let mut git = self.git();
        git.args(["commit-tree", &tree.to_string()]).args(self.signs_commits().then_some("-S"));
        git.args(parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
        let id = run(&mut git, message.as_bytes(), "write the commit");
        let id = id.map_err(|error| error.hint("Check that the disk has room and that `git commit` works here."))?;
        id.parse().map_err(|why| Error::undecided(format!("git answered `{id}`, which {why}")))
    }
}

fn is_under(name: &str, folder: &str) -> bool {
    name.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Writes the tree `root` with these edits made to it.
pub(super) fn edited_tree(
    local: &gix::Repository,
    root: gix::ObjectId,
    edits: &BTreeMap<String, Edit>,
) -> Result<gix::ObjectId> {
    if edits.is_empty() {
        return Ok(root);
    }
    let write = || -> gix::Result<gix::ObjectId> {
        let before = local.find_tree(root)?;
        // Unlike the repository's own editor, this one does not insist on the files that a partial clone lacks.
        let mut editor = gix::objs::tree::Editor::new(before.decode()?.into(), &local.objects, HASH);
        // Deletions first, since a file may become a folder of the same name.
        for (path, _) in edits.iter().filter(|(_, edit)| edit.is_none()) {
            editor.remove(path.split('/'))?;
        }
        for (path, bytes) in edits.iter().filter_map(|(path, edit)| Some((path.as_str(), edit.as_ref()?))) {
            for name in path.split('/') {
                gix::validate::path::component(name.into(), None, Default::default())
                    .map_err(gix::Error::from_error)?;
            }
            let mode = before.lookup_entry_by_path(path)?.map(|entry| entry.mode().kind());
            let mode = mode.filter(|mode| *mode == EntryKind::BlobExecutable).unwrap_or(EntryKind::Blob);
            editor.upsert(path.split('/'), mode, local.write_blob(bytes)?.detach())?;
        }
        editor.write(|tree| local.write_object(tree).map(gix::Id::detach))
    };
    write().could_not("write the change").map_err(|error| error.hint("Check that the disk has room."))
}

/// Deletes a lock file of git's, once it is clear that no running git holds it.
pub(super) fn clear_abandoned_lock(lock: &Path) {
    let made = || fs::metadata(lock).and_then(|lock| lock.modified()).ok();
    let Some(first_seen) = made() else { return };
    std::thread::sleep(ABANDONED_AFTER.saturating_sub(first_seen.elapsed().unwrap_or_default()));
    if made() == Some(first_seen) {
        let _ = fs::remove_file(lock);
    }
}
