//! Finds what was attached to an image after it was built: signatures, signed attestations and other artifacts.

use std::collections::BTreeSet;

use super::reader::{AT_ONCE, Reader};
use crate::image::signature::{COSIGN_SIGNATURE, Signature};
use crate::image::{Descriptor, Document, Topic, Unavailable};
use crate::plugin::Digest;
use crate::{limits, parallel};

const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle";

/// What a registry holds about one digest.
#[derive(Default)]
pub(super) struct Attached {
    pub signatures: Vec<Signature>,
    /// The kinds of artifact that are not signatures. They are not read.
    pub topics: BTreeSet<Topic>,
}

impl Attached {
    fn extend(&mut self, more: Self) {
        self.signatures.extend(more.signatures);
        self.topics.extend(more.topics);
    }

    fn signed(signature: Signature) -> Self {
        Self { signatures: vec![signature], ..Self::default() }
    }
}

impl Reader<'_> {
    /// Its referrers, and the tags that cosign 2 writes.
    pub(super) fn attached_to_image(&self, image: Digest) -> Result<Attached, Unavailable> {
        let has_attestations = || self.resolve(&format!("{}.att", tag_for(image)));
        let (attached, (signed, attested)) =
            parallel::both(|| self.attached(image), || parallel::both(|| self.cosign_tag(image), has_attestations));
        let mut attached = attached?;
        attached.extend(signed?);
        if attested?.is_some() {
            attached.topics.insert(Topic::Other("cosign attestations".to_owned()));
        }
        Ok(attached)
    }

    /// Its referrers. Each is read, because registries list a Sigstore bundle under the wrong type.
    pub(super) fn attached(&self, subject: Digest) -> Result<Attached, Unavailable> {
        let mut referrers = self.referrers(subject)?;
        // Some registries that keep only the tag answer the API with an empty list.
        if referrers.is_empty()
            && let Some(list) = self.resolve_to_read(&tag_for(subject))?
        {
            match self.document(list) {
                Ok(Document::Index(index)) => referrers.extend(index.entries.iter().map(|entry| entry.digest)),
                Ok(Document::Manifest(_)) | Err(Unavailable::Unreadable(_)) => {}
                Err(other) => return Err(other),
            }
        }
        read_each(&referrers, |referrer| self.referrer(*referrer, subject))
    }

    fn referrer(&self, referrer: Digest, subject: Digest) -> Result<Attached, Unavailable> {
        let manifest = self.manifest(referrer)?;
        let artifact = manifest.layers.first().unwrap_or(&manifest.config);
        let kind = &artifact.media_type;
        Ok(if kind.starts_with(BUNDLE_TYPE) {
            Attached::signed(Signature::of_bundle(&self.blob(artifact, limits::IMAGE_STATEMENT)?, &subject))
        } else if artifact.annotations.contains_key(COSIGN_SIGNATURE) {
            self.cosign_layer(artifact, subject)?
        } else if kind == "application/jose+json" || kind == "application/cose" {
            Attached::signed(Signature::unreadable("it is a Notary signature, which needs the publisher's certificate"))
        } else {
            Attached { topics: [Topic::Other(kind.clone())].into(), ..Attached::default() }
        })
    }

    fn cosign_tag(&self, image: Digest) -> Result<Attached, Unavailable> {
        let tagged = self.resolve_to_read(&format!("{}.sig", tag_for(image)))?;
        read_each(tagged.as_slice(), |manifest| {
            read_each(&self.manifest(*manifest)?.layers, |layer| self.cosign_layer(layer, image))
        })
    }

    fn cosign_layer(&self, layer: &Descriptor, image: Digest) -> Result<Attached, Unavailable> {
        let payload = self.blob(layer, limits::IMAGE_DOCUMENT)?;
        Ok(Attached::signed(Signature::of_cosign_layer(&payload, &layer.annotations, &image)))
    }
}

/// The image runs without these, so one that is broken counts as an unverified signature, and refuses nothing.
fn read_each<T: Sync>(
    items: &[T],
    read: impl Fn(&T) -> Result<Attached, Unavailable> + Sync,
) -> Result<Attached, Unavailable> {
    let (unread, newest) = items.split_at(items.len().saturating_sub(limits::IMAGE_SIGNATURES));
    let mut all = Attached::default();
    for result in parallel::map(newest, AT_ONCE, read) {
        match result {
            Ok(attached) => all.extend(attached),
            Err(Unavailable::Missing(why) | Unavailable::Unreadable(why)) => {
                all.signatures.push(Signature::unreadable(why))
            }
            Err(other) => return Err(other),
        }
    }
    if !unread.is_empty() {
        all.signatures.push(Signature::unreadable(format!(
            "only the last {} of {} were read",
            newest.len(),
            items.len()
        )));
    }
    Ok(all)
}

fn tag_for(digest: Digest) -> String {
    format!("sha256-{}", digest.hex())
}
