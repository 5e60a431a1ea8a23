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
        let time = gix::date::Time::new(FIRST_DAY + self.commits * 3600, 0);
        let author = gix::actor::Signature { name: name.into(), email: email.into(), time };
        let local = repository.local();
        let before = match parent {
            Some(parent) => repository.objects().tree(parent)?.root,
            None => local.empty_tree().id,
        };
        let commit = gix::objs::Commit {
            tree: edited_tree(&local, before, edits)?,
            parents: parent.map(object_id).into_iter().collect(),
            committer: author.clone(),
            author,
            encoding: None,
            message: format!("{subject}\n\nSigned-off-by: {name} <{email}>\n").into(),
            extra_headers: Vec::new(),
        };
        let id = commit_id(&local.write_object(commit).could_not("write a commit")?);
        run(
            repository.git().args(["update-ref", &format!("refs/heads/{branch}"), &id.to_string()]),
            b"",
            "write a branch",
        )?;
        Ok(id)
    }

    pub fn check_out(&self) -> Result<()> {
        run(self.checkout.repository()?.git().args(["reset", "--quiet", "--hard"]), b"", "fill the work tree").map(drop)
    }
}
