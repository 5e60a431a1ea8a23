//! What changes the world, for both the command line and the workstation.

pub mod decide;
pub mod demo;
pub mod release;
pub mod signing;
pub mod target;
pub mod write;

use crate::review::{Desk, Proposal};

/// Makes the next verdict on a proposal rest on what its origins hold then, and not on an earlier answer.
fn forget_origins(desk: &Desk, proposal: &Proposal) {
    for listed in proposal.subjects.iter().filter_map(|subject| subject.new.as_ref()) {
        desk.origins.forget(listed.origin());
    }
}
