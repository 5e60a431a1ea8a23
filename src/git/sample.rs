//! Makes repositories from nothing, with the same commit ids every time.

use std::collections::BTreeMap;
use std::path::Path;

use super::branch::edited_tree;
use super::objects::{commit_id, object_id};
use super::program::{git, run};
use super::{Checkout, Edit};
use crate::catalogue::Commit;
use crate::error::{Context, Result};

/// 2027-01-01 at midnight, UTC.
const FIRST_DAY: i64 = 1_798_761_600;

/// A repository that is being made for the demo.
pub struct Sample {
    checkout: Checkout,
    commits: i64,
}

impl Sample {
    pub const AUTHOR: (&str, &str) = ("lfreview demo", "demo@forge.example");

    pub fn create(folder: &Path, settings: &[(&str, &str)]) -> Result<Self> {
        let mut init = git();
        init.args(["init", "--quiet", "--template=", "--object-format=sha1", "--initial-branch=main"]).arg(folder);
        run(init.env("GIT_DEFAULT_REF_FORMAT", "files"), b"", "create a repository")?;
        for (key, value) in settings {
            run(git().arg("-C").arg(folder).args(["config", key, value]), b"", "configure a repository")?;
        }
        Ok(Self { checkout: Checkout::open(folder, false)?, commits: 0 })
    }

    /// Adds a signed-off commit to a branch. A new branch starts from `main`.
    pub fn commit(&mut self, branch: &str, edits: &BTreeMap<String, Edit>, subject: &str) -> Result<Commit> {
        let repository = self.checkout.repository()?;
        let parent = repository.local_tip(branch).or_else(|| repository.local_tip("main"));
        self.commits += 1;
        let (name, email) = Self::AUTHOR;
        let time = format!("{} +0000", FIRST_DAY + self.commits * 3600);
        let author = gix::actor::SignatureRef { name: name.into(), email: email.into(), time: &time };
        let local = repository.local();
        let before = match parent {
            Some(parent) => repository.objects().tree(parent)?.root,
            None => local.empty_tree().id,
        };
        let message = format!("{subject}\n\nSigned-off-by: {name} <{email}>\n");
        let tree = edited_tree(&local, before, edits)?;
        let commit = local.new_commit_as(author, author, message, tree, parent.map(object_id));
        let (id, full_name) = (commit_id(&commit.could_not("write a commit")?.id), format!("refs/heads/{branch}"));
        run(repository.git().args(["update-ref", &full_name, &id.to_string()]), b"", "write a branch")?;
        Ok(id)
    }

    pub fn check_out(&self) -> Result<()> {
        run(self.checkout.repository()?.git().args(["reset", "--quiet", "--hard"]), b"", "fill the work tree").map(drop)
    }
}
