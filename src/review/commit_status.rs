//! How a contribution was made: its commits, their sign-offs and signatures, and its CI.

use std::collections::HashSet;

use super::Workspace;
use super::queue::Source;
use crate::catalogue::Commit;
use crate::error::{Error, Result};
use crate::forge::Ci;
use crate::git::CommitInfo;
use crate::text::listed;

/// GitHub lists no more of a pull request's commits than this.
const MOST_COMMITS: usize = 250;

/// A contribution's own commits, and what the forge says of them. It is no part of a verdict.
#[derive(Clone, Debug, Default)]
pub struct CommitStatus {
    /// Newest first, without merges.
    pub commits: Vec<CommitInfo>,
    /// Commits whose signature the forge does not accept.
    unverified: HashSet<Commit>,
    /// `None` for a branch, or offline.
    pub ci: Option<Result<Ci>>,
}

impl CommitStatus {
    pub fn unknown(why: Error) -> Self {
        Self { ci: Some(Err(why)), ..Self::default() }
    }

    /// What the catalogue asks of every commit, and these lack.
    pub fn omissions(&self) -> Vec<String> {
        let lacking = |what: &str, lacks: &dyn Fn(&CommitInfo) -> bool| {
            let commits = listed(self.commits.iter().filter(|commit| lacks(commit)).map(|commit| commit.id.short()), 3);
            if commits.is_empty() { None } else { Some(format!("{what} on {commits}")) }
        };
        let omissions = [
            lacking("no sign-off", &|commit| sign_offs(commit).next().is_none()),
            lacking("no signature", &|commit| !commit.signed),
            lacking("an unverified signature", &|commit| commit.signed && self.unverified.contains(&commit.id)),
        ];
        omissions.into_iter().flatten().collect()
    }

    /// Each `Name <email>` that signed off, oldest commit first.
    pub fn signers(&self) -> Vec<String> {
        let signers: indexmap::IndexSet<&str> = self.commits.iter().rev().flat_map(sign_offs).collect();
        signers.into_iter().map(str::to_owned).collect()
    }

    /// What git alone can say of the commits that `head` adds to `base`.
    pub(super) fn of_commits(workspace: &Workspace, base: Commit, head: Commit) -> Result<Self> {
        let objects = workspace.checkout.repository()?.objects();
        // A shallow clone's history ends early, which hides nothing that the contribution added.
        let merged: HashSet<Commit> = objects.ancestry([base]).flatten().collect();
        let mut commits = objects.log(&[head], &merged, MOST_COMMITS)?;
        commits.retain(|commit| commit.parents.len() < 2);
        Ok(Self { commits, ..Self::default() })
    }

    pub fn of(workspace: &Workspace, base: Commit, source: &Source) -> Result<Self> {
        let Some(head) = source.head() else { return Ok(Self::default()) };
        let mut commit_status = Self::of_commits(workspace, base, head)?;
        if let (Source::Pull(pull), Some(forge), false) = (source, workspace.forge()?, workspace.origins.is_offline()) {
            commit_status.ci = Some(forge.ci(head));
            if commit_status.commits.iter().any(|commit| commit.signed) {
                let unverified =
                    forge.commits(pull.number).unwrap_or_default().into_iter().filter(|commit| !commit.verified);
                commit_status.unverified = unverified.map(|commit| commit.id).collect();
            }
        }
        Ok(commit_status)
    }
}

fn sign_offs(commit: &CommitInfo) -> impl Iterator<Item = &str> {
    let signers = commit.message.lines().filter_map(|line| line.strip_prefix("Signed-off-by:")).map(str::trim);
    signers.filter(|signer| {
        signer.len() <= 200
            && signer.ends_with('>')
            && signer.split_once('<').is_some_and(|(_, email)| email.contains('@'))
    })
}
