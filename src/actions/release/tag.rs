//! Creates the tag of a release that was previewed.

use crate::catalogue::Commit;
use crate::error::Result;
use crate::finding::Outcome;
use crate::report::{Release, Tagging};
use crate::review::Workspace;

/// A tag that is ready to be made, on the very commit that was previewed.
#[derive(Clone, Debug)]
pub struct Tag {
    pub name: String,
    commit: Commit,
    message: String,
    push_command: String,
}

impl Tag {
    /// `None` where something blocks the release, or the commit needs no tag.
    pub fn of(release: &Release) -> Option<Self> {
        match &release.tagging {
            Tagging::Ready { tag, remote, push_first } if release.outcome() == Outcome::Passed => Some(Self {
                name: tag.clone(),
                commit: release.commit,
                message: format!("{tag}\n\n{}", release.notes()),
                push_command: match push_first {
                    Some(branch) => format!("git push --atomic {remote} {branch} {tag}"),
                    None => format!("git push {remote} {tag}"),
                },
            }),
            _ => None,
        }
    }

    /// It is not pushed, since pushing it publishes the release.
    pub fn create(&self, workspace: &Workspace) -> Result<String> {
        workspace.checkout.repository()?.write_tag(&self.name, self.commit, &self.message)?;
        Ok(format!("Tagged {} here; `{}` releases it", self.name, self.push_command))
    }
}
