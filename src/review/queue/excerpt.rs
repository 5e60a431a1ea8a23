//! Judges an origin's news against only the part of the catalogue that it concerns.
//!
//! Every move of a pin rewrites the whole bundle, and any proposal has the catalogue's rules run again. For a list of
//! many moves that would cost the square of their number. An excerpt gives the same verdicts, but its `bundle.toml`
//! and line numbers are not the real ones, so it serves only where no file is shown or written.

use std::sync::Arc;

use super::{Item, Scan};
use crate::checks::bundle::Footprint;
use crate::review::{Listed, Snapshot, Workspace};

/// [`Scan::of`], for a caller that needs only the verdict.
pub(super) fn scan(workspace: &Workspace, base: &Arc<Snapshot>, listed: &Listed) -> Scan {
    if let Some(excerpt) = base.excerpt(listed) {
        match Scan::of(workspace, &Arc::new(excerpt), listed) {
            Scan::Moved(item) if may_affect_others(&item) => {}
            scan => return scan,
        }
    }
    Scan::of(workspace, base, listed)
}

fn may_affect_others(item: &Item) -> bool {
    let Some(Listed::Pin(pin)) = &item.subject.old else { return false };
    let (before, after) = (&item.proposal.before, item.proposal.merged());
    let [old, new] = [before, &after].map(|catalogue| Footprint::of(pin, catalogue.bundled_copy(&pin.id)?));
    old.is_none() || old != new
}
