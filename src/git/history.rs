//! What each commit of the default branch did to the catalogue's files.

use std::collections::HashSet;

use super::program::{output, succeeded};
use super::{Blob, Difference, Repository};
use crate::catalogue::entry::ENTRIES_FOLDER;
use crate::catalogue::layout::BUNDLE_FOLDER;
use crate::catalogue::{Commit, TARGETS_FILE};
use crate::error::Result;
use crate::plugin::source::spelled;

/// One commit, and how the catalogue's files differ from those of its first parent.
pub struct Step {
    pub commit: Commit,
    pub changes: Vec<Difference>,
}

impl Repository {
    /// Newest first, along first parents from `tip`, back to the oldest of `since`.
    pub fn steps(&self, tip: Commit, mut since: HashSet<Commit>) -> Result<Vec<Step>> {
        let objects = self.objects();
        let (mut pairs, mut commit) = (String::new(), tip);
        loop {
            since.remove(&commit);
            // A shallow clone's history ends with a parent that it lacks.
            match objects.commit(commit)?.parents.first() {
                Some(parent) if !since.is_empty() && objects.is_commit(*parent) => {
                    pairs += &format!("{commit} {parent}\n");
                    commit = *parent;
                }
                _ => break,
            }
        }
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let lazy = self.promisor.as_ref().and_then(|promisor| promisor.lazy_git());
        let mut git = lazy.unwrap_or_else(|| self.reading_git());
        git.args(["diff-tree", "--stdin", "-r", "-z", "--no-renames"]);
        git.args(["--", ENTRIES_FOLDER, BUNDLE_FOLDER, TARGETS_FILE]);
        Ok(parse_steps(&succeeded(output(&mut git, pairs.as_bytes())?, "read the default branch's history")?))
    }
}

/// A commit is followed by two fields for each change: `:old-mode new-mode old-id new-id status`, and the path.
fn parse_steps(printed: &[u8]) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut fields = printed.split(|byte| *byte == 0).map(spelled);
    while let Some(field) = fields.next() {
        if let Ok(commit) = field.parse() {
            steps.push(Step { commit, changes: Vec::new() });
        } else if let [old_mode, new_mode, old, new, _] =
            field.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
            && let (Some(step), Some(path)) = (steps.last_mut(), fields.next())
        {
            let (old, new) = (Blob::listed_as(old_mode, old), Blob::listed_as(new_mode, new));
            step.changes.push(Difference { path: path.into_owned(), old, new });
        }
    }
    steps
}
