//! Pure functions from two revisions of a plugin to what changed, and what that means.

mod both;
mod build_inputs;
mod change;
mod contents;
mod effect;
mod evidence;
mod files;
mod flows;
mod image;
mod index;
mod lookalikes;
mod manifest;
mod nodes;
mod recordings;
mod renames;
mod routine;
mod structure;
mod tags;
pub mod text;
mod wording;

use self::both::Both;
pub use self::build_inputs::{has_dockerfile, other_files};
use self::change::Rank;
pub use self::change::{Change, Comparison};
pub use self::effect::Effect;
pub use self::evidence::NO_LONGER_HOLDS;
pub use self::files::{FileChange, FileStatus, files};
pub use self::flows::{Flow, FlowStatus, Route};
pub use self::image::{PackageChanges, add_images, command_line, image_moved, package_changes, user_name};
use self::index::ManifestIndex;
pub use self::lookalikes::lookalikes;
pub use self::manifest::{KeyRow, key_rows};
pub use self::routine::Routine;
pub use self::structure::{Difference, DifferenceKind, Places, RawReason, Reader, Structure, structure, structures};
use crate::plugin::{MANIFEST_FILE, Plugin};

/// What changed, ranked. With no `old` that is everything the plugin may do; with no `new`, its removal.
pub fn compare(old: Option<&Plugin>, new: Option<&Plugin>) -> Comparison {
    let manifests = Both { old, new }.map(|plugin| Some(&plugin?.document()?.root));
    let index = manifests.map(|manifest| manifest.map(ManifestIndex::of).unwrap_or_default());
    let flows = flows::between(Both { old, new }, &index);
    let Some(new) = new else {
        return Comparison { changes: old.map(removal).into_iter().collect(), flows, warnings: Vec::new() };
    };
    let files = files(old, Some(new));
    let mut changes = manifest::changes(old, new);
    changes.extend(contents::changes(&files, &flows, &index, old, new));
    changes.sort_by_key(Change::order);

    let warnings = old.map(|old| evidence::warnings(&files, old, new)).unwrap_or_default();
    let mut comparison = Comparison { changes, flows, warnings };
    if old.is_none() {
        comparison.changes = comparison.folded();
    }
    comparison
}

fn removal(old: &Plugin) -> Change {
    let id = old.document().and_then(|document| document.root.get("plugin")).map(|about| nodes::name(about, "id"));
    let summary = format!("Removes the plugin {}", id.unwrap_or_default());
    let change = Change::new(MANIFEST_FILE, "plugin", Effect::Narrows, summary.trim_end()).ranked(Rank::Top);
    change.between(id, ())
}

#[cfg(test)]
mod tests;
