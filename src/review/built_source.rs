//! The source behind an image that was built from the plugin's own origin.

use std::collections::BTreeSet;

use super::Lineage;
use super::evidence::lineage;
use crate::catalogue::{Commit, Origin};
use crate::diff::{Change, Effect};
use crate::finding::{Finding, Severity};
use crate::git::origins::{Mirror, Origins};
use crate::image::signature::Signer;
use crate::image::{Image, ImagePair, PinnedImage, source_address};
use crate::text::{clip, counted, listed};

crate::rules! {
    BUILT_COMMIT_NOT_HELD = Warning in Image, "built-commit-not-held",
        why: "An image that names the plugin's origin as its source can be read only if one of that origin's branches holds the commit.",
        fix: "Build the image from a commit of the default branch, and give that commit in full as its `revision` label.";
}

/// What differs between the commits that the old and the new image were built from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltSource {
    pub image: PinnedImage,
    pub from: Commit,
    pub to: Commit,
    pub lineage: Lineage,
    pub paths: Vec<String>,
}

impl BuiltSource {
    pub(super) fn change(&self) -> Change {
        let (from, to) = (self.from.short(), self.to.short());
        let (effect, relation) = match self.lineage {
            Lineage::Rollback { commits } => (Effect::Unknown, format!("{} before", counted(commits, "commit"))),
            Lineage::Forward { commits } => (Effect::Code, format!("{} after", counted(commits, "commit"))),
            _ => (Effect::Unknown, "which does not follow from".to_owned()),
        };
        let mut summary =
            format!("{}'s image is built from {to} of this origin, {relation} {from}", self.image.service);
        if !self.paths.is_empty() {
            summary += &format!(", changing {}: {}", counted(self.paths.len(), "file"), listed(&self.paths, 6));
        }
        Change::new(self.image.file, format!("{}.image.built_from", self.image.table), effect, summary)
            .between(self.from.to_string(), self.to.to_string())
            .on_lines(None, Some(self.image.line))
    }
}

/// Checks that the origin holds each commit that the new image names in it, and compares each with the old image's.
pub(super) fn trace(origins: &Origins, origin: &Origin, pair: &ImagePair) -> (Vec<BuiltSource>, Vec<Finding>) {
    let (image, named) = (&pair.pinned, commits_named(&pair.new, origin));
    if named.is_empty() {
        return (Vec::new(), Vec::new());
    }
    let named_before = pair.old.as_ref().map(|old| commits_named(old, origin)).unwrap_or_default();
    let warning = |what: String| {
        BUILT_COMMIT_NOT_HELD.found(format!("{}'s image {what}", image.service)).at(image.file, image.line)
    };
    let traced = origins.visit(origin, |mirror| {
        let (mut sources, mut findings) = (Vec::new(), Vec::new());
        let from = named_before.iter().find_map(|name| held(mirror, name));
        for name in &named {
            match (from, held(mirror, name)) {
                (_, None) => {
                    findings
                        .push(warning(format!("is built from {}, which no branch of {origin} holds", clip(name, 64))));
                }
                (Some(from), Some(to)) if from != to => {
                    let paths = mirror.objects.differences(Some(from), to)?.into_iter().map(|file| file.path).collect();
                    sources.push(BuiltSource {
                        image: image.clone(),
                        from,
                        to,
                        lineage: lineage(mirror, from, to)?,
                        paths,
                    });
                }
                (None, Some(_)) if !named_before.is_empty() => {
                    findings.push(warning(
                        "replaces one whose commit no branch holds, so their sources are not compared".into(),
                    ));
                }
                _ => {}
            }
        }
        Ok((sources, findings))
    });
    traced.unwrap_or_else(|fault| {
        let unread = warning(format!("has a source that could not be compared: {}", fault.message));
        (Vec::new(), vec![unread.weighing(fault.severity.max(Severity::Undecided))])
    })
}

/// The commits of `origin` that an image's labels or its verified signers say it was built from.
fn commits_named<'a>(image: &'a Image, origin: &Origin) -> BTreeSet<&'a str> {
    let is_origin = |address: &str| source_address(address) == format!("https://{}", origin.identity());
    let mut commits = BTreeSet::new();
    for build in &image.builds {
        if build.claims.source.as_deref().is_some_and(is_origin) {
            commits.extend(build.claims.revision.as_deref());
        }
        for signature in image.signatures_of(build) {
            if let Some(Signer::Workflow { repository, commit: Some(commit), .. }) = signature.signer()
                && is_origin(repository)
            {
                commits.insert(commit.as_str());
            }
        }
    }
    commits
}

/// Only a commit's id counts, whole or shortened. A branch's or a tag's name could come to mean another commit.
fn held(mirror: &Mirror, name: &str) -> Option<Commit> {
    let commit = mirror.resolve(name).ok().filter(|commit| commit.to_string().starts_with(name))?;
    mirror.is_known_to_hold(commit).ok()?.then_some(commit)
}
