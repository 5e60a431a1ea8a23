//! Tells a move of the bundle's `[fence]` from any other change to the bundle's file.

use super::Snapshot;
use crate::catalogue::bundle::BUNDLE_FILE;
use crate::diff::{self, Change};
use crate::image::PinnedImage;
use crate::plugin::source::File;

/// The catalogue's own changes, with a new fence image as a change like any other image's.
pub(super) fn with_fence_move(mut changes: Vec<Change>, before: &Snapshot, after: &Snapshot) -> Vec<Change> {
    let (Some(old), Some(new)) = (&before.bundle.fence, &after.bundle.fence) else { return changes };
    if old.reference.digest == new.reference.digest {
        return changes;
    }
    if only_the_image_moves(&lines(before), &lines(after), old, new) {
        changes.retain(|change| change.file != BUNDLE_FILE);
    }
    changes.push(diff::image_moved(old, new));
    changes
}

fn lines(catalogue: &Snapshot) -> Vec<&[u8]> {
    match catalogue.files.0.get(BUNDLE_FILE) {
        Some(File::Regular(bytes)) => bytes.split(|byte| *byte == b'\n').collect(),
        _ => Vec::new(),
    }
}

/// The digest's line must differ, and so must the tag's if the tag does. So if no more lines differ, nothing else has.
fn only_the_image_moves(before: &[&[u8]], after: &[&[u8]], old: &PinnedImage, new: &PinnedImage) -> bool {
    let digest_line = after.get(new.line as usize - 1);
    let has_a_line_to_itself = old.line == new.line && digest_line.is_some_and(|line| line.starts_with(b"digest"));
    let expected = if old.reference.tag == new.reference.tag { 1 } else { 2 };
    let differing = before.iter().zip(after).filter(|(before, after)| before != after).count();
    has_a_line_to_itself && before.len() == after.len() && differing == expected
}
