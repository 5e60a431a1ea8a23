//! Writes `[fence]`, which pins the image that fenced services run behind.

use std::str::FromStr;

use super::{BUNDLE_FILE, is_commit_tag, text};
use crate::catalogue::Release;
use crate::error::{Error, Result};
use crate::finding::Stage;
use crate::plugin::Digest;
use crate::plugin::document::Document;

pub(super) const FENCE_IMAGE: &str = "ghcr.io/lemonfiber/fence";

/// One build of the fence's image, as a person types it: `TAG@DIGEST`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FenceBuild {
    tag: String,
    digest: Digest,
}

pub(super) fn check_tag(tag: &str) -> Result<(), &'static str> {
    if is_commit_tag(tag) || tag.parse::<Release>().is_ok() {
        return Ok(());
    }
    Err("is neither a release (X.Y.Z) nor `main-` and 12 lowercase hex digits")
}

impl FromStr for FenceBuild {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.strip_prefix(FENCE_IMAGE).and_then(|rest| rest.strip_prefix(':')).unwrap_or(text);
        let (tag, digest) = text.split_once('@').ok_or("is not a tag and a digest, joined by `@`")?;
        check_tag(tag).map_err(|_| "has a tag that is neither X.Y.Z nor `main-` and 12 lowercase hex digits")?;
        let digest = digest.parse().map_err(|_| "has a digest that is not `sha256:` and 64 lowercase hex digits")?;
        Ok(Self { tag: tag.to_owned(), digest })
    }
}

impl FenceBuild {
    /// The bundle's text with this fence: in place of the one that it has, or else above the pins.
    pub fn written_into(&self, bundle: &str) -> Result<String> {
        let Self { tag, digest } = self;
        let document = Document::parse(BUNDLE_FILE, bundle.as_bytes(), Stage::Bundle)?;
        let Some(fence) = document.root.get("fence") else {
            let (head, pins) = text::split(bundle);
            return Ok(format!(
                "{head}[fence]\nimage  = \"{FENCE_IMAGE}\"\ntag    = \"{tag}\"\ndigest = \"{digest}\"\n\n{pins}"
            ));
        };
        let (Some(old_tag), Some(old_digest)) = (fence.get("tag"), fence.get("digest")) else {
            return Err(Error::refused("the bundle's `[fence]` has no `tag` and `digest` to replace")
                .hint("Mend or delete that table first."));
        };
        let mut values = [(old_tag.span.clone(), tag.clone()), (old_digest.span.clone(), digest.to_string())];
        // The later one first, so that the earlier one's place stays true.
        values.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        let mut text = document.text.clone();
        for (span, value) in values {
            text.replace_range(span, &format!("\"{value}\""));
        }
        Ok(text)
    }
}
