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
        before: &Snapshot,
        after: &Snapshot,
        key: &SubjectKey,
        evidence: &Evidence,
    ) -> Self {
        let (old, mut new) = (pinned(before, key, &evidence.old), pinned(after, key, &evidence.new));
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
        let listed = pinned(catalogue, key, &evidence.new);
        Self::between(&listed, listed.clone(), workspace.asks_registries())
    }

    /// With the registries' answers, if they were waited for.
    pub(super) fn ask(mut self, workspace: &Workspace, subject: &Subject) -> Self {
        if self.lookup != Lookup::Waiting {
            return self;
        }
        self.lookup = Lookup::Answered;
        if let Some(refusal) = checks::too_many(self.unchanged.len() + self.changed.len()) {
            self.findings.push(refusal);
            return self;
        }
        let registries = &workspace.registries;
        let in_bundle = matches!(subject.key.kind, SubjectKind::Pin | SubjectKind::Catalogue);
        // One list, so that a plugin with one image starts no thread.
        let mut wanted: Vec<_> = self.unchanged.iter().map(|image| (image, None)).collect();
        wanted.extend(self.changed.iter().map(|(image, replaces)| (image, Some(replaces))));
        let answers = parallel::map(&wanted, AT_ONCE, |(image, change)| match change {
            Some(replaces) => read_pair(registries, image, replaces.as_ref()),
            None => match registries.document(&image.reference) {
                Ok(document) => (None, checks::of_document(image, &document, in_bundle)),
                Err(why) => (None, Some(checks::unavailable(image, &why))),
            },
        });
        for (pair, fault) in answers {
            self.findings.extend(fault);
            let Some(pair) = pair else { continue };
            self.findings.extend(checks::of_pair(&pair, in_bundle));
            if let Some(listed) = &subject.new {
                let (sources, findings) = built_source::trace(&workspace.origins, listed.origin(), &pair);
                self.sources.extend(sources);
                self.findings.extend(findings);
            }
            self.pairs.push(pair);
        }
        self
    }
}

fn pinned(catalogue: &Snapshot, key: &SubjectKey, plugin: &Option<Arc<Plugin>>) -> Vec<PinnedImage> {
    if key.kind == SubjectKind::Catalogue { Vec::from_iter(catalogue.bundle.fence.clone()) } else { pinned_in(plugin) }
}

fn pinned_in(plugin: &Option<Arc<Plugin>>) -> Vec<PinnedImage> {
    plugin.as_deref().map(PinnedImage::all_in).unwrap_or_default()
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
        let Evidence { old, new, .. } = &self.evidence;
        let mut images = Images::between(&pinned_in(old), pinned_in(new), workspace.is_some());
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
