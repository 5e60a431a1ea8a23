//! Changes to who signed an image, and to what is attested about it.

use std::collections::BTreeSet;

use serde_json::json;

use super::side::{Side, change};
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::routine::Routine;
use crate::diff::wording::BRIEF;
use crate::image::Topic;
use crate::image::signature::{Signature, Signer};
use crate::text::{clip, listed};

pub(super) fn changes(old: Side<'_>, new: Side<'_>) -> Vec<Change> {
    let (before, after) = (signers(old), signers(new));
    let was_signed = old.image.signatures_of(old.build).next().is_some();
    let mut changes = Vec::new();
    for signer in &after {
        let change = if before.iter().any(|known| known.is_same_as(signer)) {
            let what = match signer {
                Signer::Workflow { .. } => format!("is built by the same repository's workflow as before: {signer}"),
                _ => format!("is signed, as before, by {signer}"),
            };
            change("signer", Effect::Neutral, what).routine_as(Routine::ImageSigned).ranked(Rank::Top)
        } else if was_signed {
            change("signer", Effect::Widens, format!("has another signer: {signer}")).ranked(Rank::Top)
        } else {
            change("signer", Effect::Neutral, format!("is now signed, by {signer}")).routine_as(Routine::ImageSigned)
        };
        changes.push(change.between((), json!(signer)));
    }
    for signer in before.iter().filter(|signer| !after.iter().any(|kept| kept.is_same_as(signer))) {
        let what = format!("is no longer signed by {signer}");
        changes.push(change("signer", Effect::Weakens, what).between(json!(signer), ()).ranked(Rank::Top));
    }
    if let Some(why) = unverified(old) {
        let what = format!("cannot be shown to have the old one's signer, whose signature is not verified: {why}");
        changes.push(change("signer", Effect::Unknown, what));
    }
    if let Some(why) = unverified(new) {
        changes.push(change("signer", Effect::Unknown, format!("has a signature that is not verified: {why}")));
    }

    let (before, after) = (attestations(old), attestations(new));
    let (lost, gained) = (&before - &after, &after - &before);
    let attested = |effect, what| change("attestations", effect, what).between(json!(before), json!(after));
    if !lost.is_empty() {
        changes.push(attested(Effect::Weakens, format!("has lost its {}", listed(lost, 4))).ranked(Rank::High));
    }
    if !gained.is_empty() {
        changes
            .push(attested(Effect::Neutral, format!("now has {}", listed(gained, 4))).routine_as(Routine::ImageSigned));
    }
    changes
}

/// Those who are verified, each once.
pub(super) fn signers(side: Side<'_>) -> Vec<&Signer> {
    let mut signers: Vec<&Signer> = Vec::new();
    for signer in side.image.signatures_of(side.build).filter_map(Signature::signer) {
        if !signers.iter().any(|known| known.is_same_as(signer)) {
            signers.push(signer);
        }
    }
    signers
}

/// Why the first signature that is not verified is not.
pub(super) fn unverified(side: Side<'_>) -> Option<String> {
    side.image.signatures_of(side.build).find_map(|signature| match signature {
        Signature::Unverified { why, .. } => Some(clip(why, 3 * BRIEF).into_owned()),
        Signature::Verified { .. } => None,
    })
}

/// A signed attestation counts apart from an unsigned one, so that neither can stand in for the other.
fn attestations(side: Side<'_>) -> BTreeSet<String> {
    let name = |topic: &Topic| clip(&topic.to_string(), 2 * BRIEF).into_owned();
    let mut names: BTreeSet<String> = side.build.attested.iter().map(name).collect();
    for signature in side.image.signatures_of(side.build) {
        if let Signature::Verified { predicate: Some(predicate), .. } = signature {
            names.insert(format!("signed {}", name(&Topic::of(predicate))));
        }
    }
    names
}
