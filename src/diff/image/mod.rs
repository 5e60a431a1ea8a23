//! What a new digest changes, from what its registry tells and with no layer read.

mod origin;
mod packages;
mod run;
mod side;
mod signers;
#[cfg(test)]
mod tests;
mod variables;
mod whole;

use indexmap::IndexMap;

pub use self::packages::{PackageChanges, package_changes};
pub use self::run::{command_line, user_name};
use self::side::{Side, change};
use super::change::{Change, Comparison, Rank};
use super::effect::Effect;
use super::routine::Routine;
use super::tags::{TagStep, release};
use crate::image::{Build, Image, ImagePair, PinnedImage, Tagged};
use crate::text::{clip, listed, size};

/// Adds what registries told of the images in `pairs`, and settles whether each new digest is routine.
///
/// One that is not in `pairs` never is, since its registry has not answered.
pub fn add_images(comparison: &mut Comparison, pairs: &[ImagePair]) {
    let new_digests = comparison.changes.extract_if(.., |change| change.new_image && change.path.ends_with(".digest"));
    let mut digests: Vec<Change> = new_digests.collect();
    let (mut details, mut vouched_for) = (Vec::new(), Vec::new());
    for pair in pairs {
        let changes = changes(pair);
        let path = format!("{}.digest", pair.pinned.table);
        if let Some(digest) = digests.iter_mut().find(|change| change.path == path) {
            digest.summary = format!("{}: {}", digest.summary, in_a_word(pair));
        }
        if pair.old.is_some() && !matches!(pair.tagged, Tagged::Other(_)) && changes.iter().all(Change::is_routine) {
            vouched_for.push(path);
        }
        details.extend(changes);
    }
    for digest in digests.iter_mut().filter(|digest| !vouched_for.contains(&digest.path)) {
        digest.routine = None;
    }
    for change in digests.into_iter().chain(details) {
        comparison.add(change);
    }
}

/// The change that moves an image which no plugin's manifest pins.
pub fn image_moved(old: &PinnedImage, new: &PinnedImage) -> Change {
    let (from, to) = (&old.reference, &new.reference);
    digest_moved(&from.tag, &to.tag, |what| {
        let summary = format!("{}'s image {what}", new.service);
        Change::new(new.file, format!("{}.digest", new.table), Effect::Code, summary)
            .between(from.digest.to_string(), to.digest.to_string())
            .on_lines(Some(old.line), Some(new.line))
            .routine_as(Routine::NewImage)
    })
}

/// A new digest, weighed by its tags alone. `saying` is given the words that complete "pear's image …".
pub(super) fn digest_moved(old: &str, new: &str, saying: impl FnOnce(String) -> Change) -> Change {
    let step = TagStep::between(old, new);
    let (rank, what) = match step {
        TagStep::Same => (Rank::Top, format!("digest changes while its tag stays {new}")),
        TagStep::Rises => (Rank::High, format!("moves from {old} to {new}")),
        TagStep::NewMajor => (Rank::Top, format!("moves from {old} to {new}, a new major version")),
        TagStep::Falls => (Rank::Top, format!("falls back to {new} (was {old})")),
        TagStep::Unordered => (Rank::High, format!("moves from {old} to {new}; the tags do not say which is newer")),
    };
    saying(what).ranked(rank).with_new_image().needs_reading_if(!step.may_be_routine())
}

/// "a rebuild, built 2026-01-05, 41.2 MiB (was 41.0 MiB)".
fn in_a_word(pair: &ImagePair) -> String {
    let mut parts = Vec::from_iter(kind(pair).map(str::to_owned));
    if let Some(new) = pair.new.main_build() {
        parts.extend(new.built_on_date().map(|date| format!("built {date}")));
        let now = size(new.size());
        match pair.old.as_ref().and_then(Image::main_build).map(|old| size(old.size())) {
            Some(before) if before != now => parts.push(format!("{now} (was {before})")),
            _ => parts.push(now),
        }
    }
    parts.join(", ")
}

/// `None` where the sentence about the tags has said it all.
fn kind(pair: &ImagePair) -> Option<&'static str> {
    let (old, new) = (&pair.old.as_ref()?.reference, &pair.new.reference);
    let builds: Vec<_> = pair.builds().into_iter().filter_map(|(old, new)| Some((&old?.claims, &new.claims))).collect();
    let differ = |old: &Option<String>, new: &Option<String>| old.is_some() && new.is_some() && old != new;
    if old.repository != new.repository || builds.iter().any(|(old, new)| differ(&old.source, &new.source)) {
        return Some("another image altogether");
    }
    let series = |tag| Some(release(tag)?.split('.').take(2).collect::<Vec<_>>());
    match TagStep::between(&old.tag, &new.tag) {
        TagStep::Same if builds.iter().any(|(old, new)| differ(&old.revision, &new.revision)) => {
            Some("a rebuild from another commit")
        }
        TagStep::Same => Some("a rebuild"),
        TagStep::Rises if release(&old.tag) == release(&new.tag) => Some("a later build of one release"),
        TagStep::Rises if series(&old.tag) == series(&new.tag) => Some("a patch"),
        TagStep::Rises => Some("a minor release"),
        TagStep::NewMajor | TagStep::Falls | TagStep::Unordered => None,
    }
}

/// Everything but the digest's own line.
fn changes(pair: &ImagePair) -> Vec<Change> {
    let mut changes = about_the_whole(pair);
    changes.extend(older_build(pair));
    changes.extend(across_platforms(pair));
    let PinnedImage { service, file, table, line, .. } = &pair.pinned;
    for change in &mut changes {
        change.summary = format!("{service}'s image {}", change.summary);
        (change.file, change.line) = ((*file).to_owned(), Some(*line));
        change.path = format!("{table}.image.{}", change.path);
    }
    changes
}

fn about_the_whole(pair: &ImagePair) -> Vec<Change> {
    let (mut changes, new) = (Vec::new(), &pair.new);
    let platforms = |image: &Image| image.builds.iter().map(|build| build.platform.to_string()).collect::<Vec<_>>();
    match (&pair.replaces, &pair.old) {
        (None, _) => {
            let what = format!("is {}, for {}: {}", new.reference.tag, listed(platforms(new), 4), in_a_word(pair));
            changes.push(change("platforms", Effect::Code, what).between((), platforms(new)).ranked(Rank::Top));
        }
        (Some(old), None) => {
            let what = format!("is described whole, because the old one, {old}, could not be read");
            changes.push(change("old", Effect::Unknown, what).between(old.digest.to_string(), ()));
        }
        (Some(_), Some(old)) => {
            let (before, after) = (platforms(old), platforms(new));
            let mut dropped = before.clone();
            dropped.retain(|platform| !after.contains(platform));
            let mut moved = |effect, what| changes.push(change("platforms", effect, what).between(&*before, &*after));
            if !dropped.is_empty() {
                moved(Effect::Unknown, format!("is no longer built for {}", clip(&listed(dropped, 4), 240)));
            }
            for (_, added) in pair.builds().into_iter().filter(|(old, _)| old.is_none()) {
                moved(Effect::Code, format!("has a new build, for {}", clip(&added.platform.to_string(), 60)));
            }
        }
    }
    if pair.tagged == Tagged::Absent {
        let tag = &new.reference.tag;
        let what = format!("is labelled {tag}, a tag that its registry does not have");
        // Only the registry can tell a rebuild from any other image that is passed off under the old tag.
        changes.push(match &pair.replaces {
            Some(old) if TagStep::between(&old.tag, tag) == TagStep::Same => change("tag", Effect::Unknown, what),
            _ => change("tag", Effect::Neutral, what).routine_as(Routine::ImageClaim),
        });
    }
    changes
}

/// Where no higher tag in the registry shows that the version rises, an earlier date shows a rollback.
fn older_build(pair: &ImagePair) -> Option<Change> {
    let old = pair.old.as_ref()?;
    if pair.tagged != Tagged::Absent && TagStep::between(&old.reference.tag, &pair.new.reference.tag) != TagStep::Same {
        return None;
    }
    let (was, now) = (old.main_build()?.config.created?, pair.new.main_build()?.config.created?);
    if now >= was {
        return None;
    }
    let what = format!("says it was built before the one that it replaces, at {now:.0} (was {was:.0})");
    Some(change("created", Effect::Code, what).between(was.to_string(), now.to_string()).ranked(Rank::Top))
}

/// A change that every platform shares is said once. Any other names its platforms.
fn across_platforms(pair: &ImagePair) -> Vec<Change> {
    let mut said: IndexMap<(String, String), (Change, Vec<&Build>)> = IndexMap::new();
    for (old, build) in pair.builds() {
        let new = Side { image: &pair.new, build };
        // A new platform is held against an old one, so that only what sets it apart is said.
        let old = pair.old.as_ref().and_then(|image| Some(Side { image, build: old.or(image.main_build())? }));
        let mut changes = Vec::from_iter(origin::contradiction(new));
        match old {
            Some(old) => {
                changes.extend(run::changes(&old.build.config.run, &build.config.run));
                changes.extend(variables::changes(old, new));
                changes.extend(origin::changes(old, new));
                changes.extend(packages::changes(old.build, build));
                changes.extend(signers::changes(old, new));
            }
            None => changes.extend(whole::describe(new)),
        }
        for change in changes {
            // With the values, since two long ones can be cut to the same sentence.
            let key = (change.summary.clone(), format!("{} {}", change.old, change.new));
            said.entry(key).or_insert((change, Vec::new())).1.push(build);
        }
    }
    let supported = pair.new.builds.iter().filter(|build| build.platform.is_supported()).count();
    let mut changes = Vec::new();
    for (mut change, builds) in said.into_values() {
        let on_all_supported = builds.len() == supported && builds.iter().all(|build| build.platform.is_supported());
        if builds.len() < pair.new.builds.len() && !on_all_supported {
            let platforms = listed(builds.iter().map(|build| build.platform.to_string()), 3);
            change.summary = format!("for {platforms} {}", change.summary);
        }
        changes.push(change);
    }
    changes
}
