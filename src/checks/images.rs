//! Holds what a registry answers against what the catalogue pins.

use crate::finding::{Finding, Severity};
use crate::image::{Document, Image, ImagePair, PinnedImage, Platform, Reference, Repository, Tagged, Unavailable};
use crate::limits::PLUGIN_IMAGES;
use crate::plugin::MANIFEST_FILE;
use crate::text::{clip, listed};

crate::rules! {
    IMAGE_MISSING = Error in Image, "image-missing",
        why: "An operator's install pulls the image by its digest, and fails if the registry does not have all of it.",
        fix: "Push the image, or pin a digest that the registry has: `crane digest IMAGE:TAG` prints one.";
    IMAGE_WRONG_BYTES = Error in Image, "image-wrong-bytes",
        why: "A digest is the hash of what it names. A registry that sends anything else is broken or dishonest.",
        fix: "Push the image again, or publish it on another registry.";
    IMAGE_UNREADABLE = Error in Image, "image-unreadable",
        why: "What is malformed, ambiguous or over a limit cannot be reviewed, and a runtime might read it in another way.",
        fix: "Pin the index that a standard builder pushes, such as `docker buildx`.";
    IMAGE_ADDRESS = Error in Image, "image-address",
        why: "A registry, its token service and its redirects are a stranger's choice, so each must be `https` at a public address.",
        fix: "Publish the image on a public registry. For a mirror of your own, set `url.<mirror>.insteadOf` in git.";
    IMAGE_UNANSWERED = Undecided in Image, "image-unanswered",
        why: "A time-out, a refusal to serve or a rate limit does not say whether the image is there.",
        fix: "Check that the image is public, and run again. Where no registry can be reached, use --no-images.";
    pub IMAGE_PLATFORM = Warning in Image, "image-platform",
        why: "lemonfiber runs on linux/amd64 and linux/arm64. For a bundle pin this is a refusal.",
        fix: "Build for both platforms, and pin the digest of the index, not of one platform's manifest.";
    IMAGE_TAG_MOVED = Warning in Image, "image-tag-moved",
        why: "People read the tag, and the digest is what runs. The publisher may have rebuilt since, or the digest may never have had this tag.",
        fix: "Pin the digest that the tag names now, or ask the author where theirs came from.";
    IMAGE_BASE = Warning in Image, "image-base",
        why: "`built_on` tells operators which release of a program is inside, and lemonfiber holds it to the image's provenance.",
        fix: "Correct `built_on`, or build with provenance from the base that it names.";
}

/// What a registry's failure to give an image means.
pub fn unavailable(pinned: &PinnedImage, why: &Unavailable) -> Finding {
    let rule = match why {
        Unavailable::Missing(_) => &IMAGE_MISSING,
        Unavailable::WrongBytes(_) => &IMAGE_WRONG_BYTES,
        Unavailable::Unreadable(_) => &IMAGE_UNREADABLE,
        Unavailable::Forbidden(_) => &IMAGE_ADDRESS,
        Unavailable::NoAnswer(_) => &IMAGE_UNANSWERED,
    };
    let message = format!("{}'s image: {}", pinned.service, clip(&why.to_string(), 300));
    rule.found(message).at(pinned.file, pinned.line)
}

/// Refuses a plugin that would have any number of requests sent.
pub fn too_many(count: usize) -> Option<Finding> {
    if count <= PLUGIN_IMAGES {
        return None;
    }
    let message = format!("the plugin pins {count} images, and the limit is {PLUGIN_IMAGES}");
    Some(IMAGE_UNREADABLE.found(message).in_file(MANIFEST_FILE).fix("Split it into plugins with fewer services."))
}

/// The old image is only compared with, so nothing but silence about it holds up the verdict.
pub fn old_unavailable(pinned: &PinnedImage, old: &Reference, why: &Unavailable) -> Option<Finding> {
    let Unavailable::NoAnswer(why) = why else { return None };
    // A plugin must be able to leave a repository that has closed, and such a move is never routine.
    if old.repository != pinned.reference.repository {
        return None;
    }
    Some(IMAGE_UNANSWERED.found(format!("{}'s old image: {why}", pinned.service)).at(pinned.file, pinned.line))
}

/// For an image of which only the pinned document was read.
pub fn of_document(pinned: &PinnedImage, document: &Document, in_bundle: bool) -> Option<Finding> {
    match document {
        Document::Index(index) => platforms(pinned, Some(index.platforms().collect()), in_bundle),
        Document::Manifest(_) => platforms(pinned, None, in_bundle),
    }
}

/// For an image that was read whole.
pub fn of_pair(pair: &ImagePair, in_bundle: bool) -> Vec<Finding> {
    let ImagePair { pinned, new, .. } = pair;
    let is_index = new.builds.iter().all(|build| build.digest != new.reference.digest);
    let built_for = new.builds.iter().map(|build| &build.platform).collect();
    let mut found = Vec::from_iter(platforms(pinned, is_index.then_some(built_for), in_bundle));
    if let Tagged::Other(digest) = pair.tagged {
        let (service, tag) = (&pinned.service, &pinned.reference.tag);
        let message = format!("{service}'s image is not the one that its registry has as {tag}, which is {digest}");
        found.push(IMAGE_TAG_MOVED.found(message).at(pinned.file, pinned.line));
    }
    found.extend(declared_base(pinned, new));
    found
}

/// `built_for` is `None` where the digest is not an index's.
fn platforms(pinned: &PinnedImage, built_for: Option<Vec<&Platform>>, in_bundle: bool) -> Option<Finding> {
    let fault = match built_for {
        None => "is one platform's manifest, and not an index".to_owned(),
        Some(built_for) => {
            let mut lacking = Platform::SUPPORTED.to_vec();
            lacking.retain(|name| !built_for.iter().any(|platform| platform.is(name)));
            if lacking.is_empty() {
                return None;
            }
            format!("is not built for {}", lacking.join(" or "))
        }
    };
    let finding = IMAGE_PLATFORM.found(format!("{}'s image {fault}", pinned.service)).at(pinned.file, pinned.line);
    Some(if in_bundle { finding.weighing(Severity::Error) } else { finding })
}

fn declared_base(pinned: &PinnedImage, image: &Image) -> Option<Finding> {
    let (name, release) = pinned.built_on.as_ref()?;
    let declared = name.parse::<Repository>().ok();
    let is_declared = |base: &String| {
        base.rsplit_once(':')
            .is_some_and(|(name, tag)| tag == release && declared.is_some() && name.parse().ok() == declared)
    };
    let mut supported = image.builds.iter().filter(|build| build.platform.is_supported());
    let other = supported.find(|build| !build.claims.bases.iter().any(is_declared))?;
    let named = if other.claims.bases.is_empty() { "no base".to_owned() } else { listed(&other.claims.bases, 3) };
    let (service, platform) = (&pinned.service, &other.platform);
    let message =
        format!("{service} declares that it is built on {name}:{release}, and its image for {platform} names {named}");
    Some(IMAGE_BASE.found(message).at(pinned.file, pinned.line))
}
