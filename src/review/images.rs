//! The image stage: asks registries about the images that a subject pins.

use std::sync::Arc;

use super::built_source::{self, BuiltSource};
use super::{Evidence, Review, Snapshot, Subject, SubjectKey, SubjectKind, Workspace};
use crate::checks::images as checks;
use crate::finding::Finding;
use crate::image::{ImagePair, PinnedImage, Reference};
use crate::plugin::Plugin;
use crate::registry::Registries;
use crate::{diff, parallel};

/// How many of one plugin's images are read at a time.
const AT_ONCE: usize = 4;

/// How far the asking has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lookup {
    #[default]
    NoImages,
    /// The user said not to ask.
    LeftOut,
    Waiting,
    Answered,
}

/// The images of one subject's new side, and what their registries said.
#[derive(Clone, Debug, Default)]
pub struct Images {
    pub lookup: Lookup,
    /// Pinned as before, or with no "before". A registry is only asked whether it has them.
    pub unchanged: Vec<PinnedImage>,
    /// New or changed, each with what it replaces. These are read whole.
    pub changed: Vec<(PinnedImage, Option<Reference>)>,
    /// Those of `changed` that have been read.
    pub pairs: Vec<ImagePair>,
    /// For images that were built from the plugin's own origin.
    pub sources: Vec<BuiltSource>,
    findings: Vec<Finding>,
}

impl Images {
    /// What a change from `old` to `new` leaves to ask about. Nothing is asked yet.
    fn between(old: &[PinnedImage], new: Vec<PinnedImage>, may_ask: bool) -> Self {
        let mut images = Self::default();
        for image in new {
            images.lookup = if may_ask { Lookup::Waiting } else { Lookup::LeftOut };
            match old.iter().find(|old| old.service == image.service) {
                Some(old) if (&old.reference, &old.built_on) == (&image.reference, &image.built_on) => {
                    images.unchanged.push(image);
                }
                old => images.changed.push((image, old.map(|old| old.reference.clone()))),
            }
        }
        images
    }

    /// For a subject of a proposal that takes the catalogue from `before` to `after`.
    pub(super) fn of_change(
        workspace: &Workspace,
        (before, after): (&Snapshot, &Snapshot),
        key: &SubjectKey,
        evidence: &Evidence,
    ) -> Self {
        let (old, mut new) =
            (pinned(before, key, evidence.old.as_deref()), pinned(after, key, evidence.new.as_deref()));
        // Every change to a document or a workflow is the catalogue's, and has no need of the fence's registry.
        if key.kind == SubjectKind::Catalogue {
            new.retain(|fence| old.iter().all(|old| old.reference != fence.reference));
        }
        Self::between(&old, new, workspace.asks_registries())
    }

    /// For what a catalogue lists already.
    pub(super) fn as_listed(
        workspace: &Workspace,
        catalogue: &Snapshot,
        key: &SubjectKey,
        evidence: &Evidence,
    ) -> Self {
        let listed = pinned(catalogue, key, evidence.new.as_deref());
        Self::between(&listed, listed.clone(), workspace.asks_registries())
    }

    /// With the registries' answers, if they were waited for.
    pub(super) fn ask(&self, workspace: &Workspace, subject: &Subject) -> Self {
        let mut images = self.clone();
        if self.lookup != Lookup::Waiting {
            return images;
        }
        images.lookup = Lookup::Answered;
        if let Some(refusal) = checks::too_many(self.unchanged.len() + self.changed.len()) {
            images.findings.push(refusal);
            return images;
        }
        let registries = &workspace.registries;
        let in_bundle = matches!(subject.key.kind, SubjectKind::Pin | SubjectKind::Catalogue);
        let confirm = |image: &PinnedImage| match registries.document(&image.reference) {
            Ok(document) => checks::of_document(image, &document, in_bundle),
            Err(why) => Some(checks::unavailable(image, &why)),
        };
        let (confirmed, read) = parallel::both(
            || parallel::map(&self.unchanged, AT_ONCE, confirm),
            || {
                parallel::map(&self.changed, AT_ONCE, |(image, replaces)| {
                    read_pair(registries, image, replaces.as_ref())
                })
            },
        );
        images.findings.extend(confirmed.into_iter().flatten());
        for (pair, fault) in read {
            images.findings.extend(fault);
            images.findings.extend(pair.iter().flat_map(|pair| checks::of_pair(pair, in_bundle)));
            images.pairs.extend(pair);
        }
        if let Some(listed) = &subject.new {
            for pair in &images.pairs {
                let (sources, findings) = built_source::trace(&workspace.origins, listed.origin(), pair);
                images.sources.extend(sources);
                images.findings.extend(findings);
            }
        }
        images
    }
}

fn pinned(catalogue: &Snapshot, key: &SubjectKey, plugin: Option<&Plugin>) -> Vec<PinnedImage> {
    match key.kind {
        SubjectKind::Catalogue => Vec::from_iter(catalogue.bundle.fence.clone()),
        _ => plugin.map(PinnedImage::all_in).unwrap_or_default(),
    }
}

/// Both images and the tag, side by side. The finding says why any of them could not be had.
fn read_pair(
    registries: &Registries,
    pinned: &PinnedImage,
    replaces: Option<&Reference>,
) -> (Option<ImagePair>, Option<Finding>) {
    let read_new = || parallel::both(|| registries.image(&pinned.reference), || registries.tagged(&pinned.reference));
    let (new, old) = parallel::both(read_new, || replaces.map(|old| registries.image(old)).transpose());
    let (new, tagged) = match new {
        (Ok(new), Ok(tagged)) => (new, tagged),
        (Err(why), _) | (_, Err(why)) => return (None, Some(checks::unavailable(pinned, &why))),
    };
    let fault = replaces.zip(old.as_ref().err()).and_then(|(old, why)| checks::old_unavailable(pinned, old, why));
    let old = old.ok().flatten();
    (Some(ImagePair { pinned: pinned.clone(), new, tagged, replaces: replaces.cloned(), old }), fault)
}

impl Review {
    /// The whole image stage for a plugin that no catalogue lists. Without a workspace, its images are left out.
    pub(super) fn with_images_from(self, workspace: Option<&Workspace>) -> Self {
        let pinned = |side: &Option<Arc<Plugin>>| side.as_deref().map(PinnedImage::all_in).unwrap_or_default();
        let mut images = Images::between(&pinned(&self.evidence.old), pinned(&self.evidence.new), workspace.is_some());
        if let Some(workspace) = workspace {
            images = images.ask(workspace, &self.subject);
        }
        self.with_images(images)
    }

    /// Adds the image stage's findings and changes. Every review ends with this, asked or not, since it is what
    /// keeps a new digest from being routine without its registry's evidence.
    pub(super) fn with_images(mut self, images: Images) -> Self {
        if !self.comparison.changes.is_empty() {
            let comparison = Arc::make_mut(&mut self.comparison);
            diff::add_images(comparison, &images.pairs);
            for source in &images.sources {
                comparison.add(source.change());
            }
        }
        self.verdict.add(images.findings.iter().cloned());
        self.verdict.images = images.lookup;
        self.evidence.images = Arc::new(images);
        self
    }
}
