//! What a release changes for operators, plugin by plugin.

use std::sync::Arc;

use super::Workspace;
use super::evidence::held_plugin;
use crate::catalogue::index::{About, Difference, Listing};
use crate::diff::{self, Change, Effect};
use crate::plugin::Plugin;

/// One plugin that a release adds, moves or removes.
#[derive(Clone, Debug)]
pub struct Released {
    pub id: String,
    pub old: Option<Listing>,
    pub new: Option<Listing>,
    /// For a plugin that moves: what widens or may widen, and its new images.
    /// `None` where a revision can no longer be read, so that nothing is known.
    pub notable: Option<Vec<Change>>,
}

impl Released {
    pub fn all(workspace: &Workspace, differences: &[Difference]) -> Vec<Self> {
        workspace.for_each("comparing", differences, |difference| Self::of(workspace, difference.clone()))
    }

    fn of(workspace: &Workspace, Difference { id, mut old, new }: Difference) -> Self {
        let (Some(before), Some(after)) = (&mut old, &new) else {
            return Self { id, old, new, notable: Some(Vec::new()) };
        };
        // The origin that a plugin has left may be gone, and must not hold up the release.
        let old_plugin = plugin_at(workspace, before, before.origin == after.origin);
        let mut notable = None;
        if let (Some(old_plugin), Some(new_plugin)) = (old_plugin, plugin_at(workspace, after, true)) {
            // Neither a tag nor an older index says which version it was.
            if before.about.version.is_none() {
                before.about = About::of(&old_plugin).unwrap_or_default();
            }
            let mut changes = diff::compare(Some(&old_plugin), Some(&new_plugin)).folded();
            changes.retain(|change| matches!(change.effect, Effect::Widens | Effect::Unknown) || change.new_image);
            notable = Some(changes);
        }
        Self { id, old, new, notable }
    }
}

fn plugin_at(workspace: &Workspace, listing: &Listing, ask_origin: bool) -> Option<Arc<Plugin>> {
    let (origin, revision) = (listing.origin.parse().ok()?, listing.revision.parse().ok()?);
    let read = if ask_origin {
        workspace.origins.visit(&origin, |mirror| held_plugin(mirror, revision))
    } else {
        workspace.origins.visit_cached(&origin, |mirror| held_plugin(mirror, revision))
    };
    read.ok().flatten()
}
