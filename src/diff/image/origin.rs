//! Changes to what an image says of its source, commit, version and base. Each sentence marks it as a claim.

use serde_json::json;

use super::side::{Side, change};
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::routine::Routine;
use crate::diff::tags::{TagStep, release};
use crate::diff::wording::{BRIEF, contrast};
use crate::image::Claims;
use crate::image::signature::Signer;
use crate::text::{clip, listed};

pub(super) fn changes(old: Side<'_>, new: Side<'_>) -> Vec<Change> {
    let tags = TagStep::between(&old.image.reference.tag, &new.image.reference.tag);
    let (old, new) = (&old.build.claims, &new.build.claims);
    [source(old, new), revision(old, new), version(old, new, tags), bases(old, new)].into_iter().flatten().collect()
}

fn source(old: &Claims, new: &Claims) -> Option<Change> {
    let (effect, what) = match (&old.source, &new.source) {
        (Some(was), Some(now)) if was != now => {
            let (was, now) = contrast(was, now, 2 * BRIEF);
            (Effect::Widens, format!("says it comes from another source, {now} (was {was})"))
        }
        (Some(was), None) => (Effect::Unknown, format!("no longer names its source (was {})", clip(was, 2 * BRIEF))),
        (None, Some(now)) => (Effect::Unknown, format!("now says it comes from {}", clip(now, 2 * BRIEF))),
        _ => return None,
    };
    Some(change("source", effect, what).between(json!(old.source), json!(new.source)).ranked(Rank::Top))
}

fn revision(old: &Claims, new: &Claims) -> Option<Change> {
    let what = match (&old.revision, &new.revision) {
        (Some(was), Some(now)) if was != now => format!("says it is built from commit {now:.12} (was {was:.12})"),
        (Some(_), None) => "no longer names the commit that it is built from".to_owned(),
        (None, Some(now)) => format!("now says it is built from commit {now:.12}"),
        _ => return None,
    };
    let change = change("revision", Effect::Neutral, what).between(json!(old.revision), json!(new.revision));
    // Without a commit, the source behind it can no longer be checked.
    Some(change.routine_as(Routine::ImageClaim).needs_reading_if(new.revision.is_none()))
}

/// Under a tag such as `latest`, only the image's own word shows a fall or a new major version.
fn version(old: &Claims, new: &Claims, tags: TagStep) -> Option<Change> {
    let was = old.version.as_deref()?;
    let was_a_release = release(was).is_some();
    let Some(now) = new.version.as_deref() else {
        let what = format!("no longer names its version (was {})", clip(was, BRIEF));
        return if was_a_release { Some(change("version", Effect::Neutral, what).between(was, ())) } else { None };
    };
    let (shown_was, shown_now) = contrast(was, now, BRIEF);
    let what = format!("says it is version {shown_now} (was {shown_was})");
    let change = match version_step(was, now) {
        step @ (TagStep::Falls | TagStep::NewMajor) if step != tags => {
            let which = if step == TagStep::Falls { "an earlier one" } else { "a new major version" };
            change("version", Effect::Code, format!("{what}, {which}")).ranked(Rank::Top)
        }
        TagStep::Unordered if was_a_release && release(now).is_none() && tags.may_be_routine() => {
            change("version", Effect::Code, format!("{what}, which is no release")).ranked(Rank::Top)
        }
        TagStep::Rises | TagStep::Unordered if tags == TagStep::Same => {
            change("version", Effect::Neutral, what).routine_as(Routine::ImageClaim)
        }
        _ => return None,
    };
    Some(change.between(was, now))
}

/// Another word around the numbers, as from `1.9` to `nightly-2.0`, must not hide what the numbers do.
fn version_step(old: &str, new: &str) -> TagStep {
    let by_numbers = release(old).zip(release(new)).map(|(old, new)| TagStep::between(old, new));
    match by_numbers {
        Some(step @ (TagStep::Falls | TagStep::NewMajor)) => step,
        _ => TagStep::between(old, new),
    }
}

fn bases(old: &Claims, new: &Claims) -> Option<Change> {
    if old.bases == new.bases {
        return None;
    }
    let [was, now] = [old, new].map(|claims| match listed(claims.bases.iter().map(|base| clip(base, 2 * BRIEF)), 3) {
        none if none.is_empty() => "none".to_owned(),
        some => some,
    });
    let what = format!("names its base as {now} (was {was})");
    let change = change("base", Effect::Code, what).between(json!(old.bases), json!(new.bases));
    let known: Vec<&str> = old.bases.iter().map(|base| repository_of(base)).collect();
    let is_another = !known.is_empty() && new.bases.iter().any(|base| !known.contains(&repository_of(base)));
    Some(change.routine_as(Routine::ImageContents).needs_reading_if(is_another))
}

fn repository_of(base: &str) -> &str {
    base.rsplit_once(':').map_or(base, |(repository, _tag)| repository)
}

/// Where what the image or its verified signer says of its version or commit does not fit its tag.
pub(super) fn contradiction(side: Side<'_>) -> Option<Change> {
    let (tag, claims) = (&side.image.reference.tag, &side.build.claims);
    let mut commits = Vec::from_iter(claims.commit());
    for signature in side.image.signatures_of(side.build) {
        if let Some(Signer::Workflow { commit: Some(commit), .. }) = signature.signer() {
            commits.push(commit);
        }
    }
    let other_commit = commit_in(tag).and_then(|tagged| {
        commits.into_iter().find(|commit| !commit.starts_with(tagged) && !tagged.starts_with(commit))
    });
    let (said, what) = match (other_commit, &claims.version) {
        (Some(commit), _) => (commit, format!("says it is built from commit {commit:.12}")),
        (None, Some(version)) if versions_disagree(tag, version) => {
            (version.as_str(), format!("says it is version {}", clip(version, BRIEF)))
        }
        _ => return None,
    };
    let what = format!("{what}, which contradicts its tag {}", clip(tag, BRIEF));
    Some(change("tag", Effect::Unknown, what).between(&**tag, said).ranked(Rank::Top))
}

/// The commit in a tag such as `main-22eef6b30f45`. After a version, it may be another repository's.
fn commit_in(tag: &str) -> Option<&str> {
    let last = tag.rsplit('-').next()?;
    let is_hex = last.len() >= 7 && last.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_a_date = [8, 10, 14].contains(&last.len()) && last.bytes().all(|byte| byte.is_ascii_digit());
    (is_hex && !is_a_date && release(tag).is_none()).then_some(last)
}

fn versions_disagree(tag: &str, version: &str) -> bool {
    match (release(tag), release(version)) {
        // `1.2` is any `1.2.x`.
        (Some(tagged), Some(stated)) => {
            tagged.split('.').zip(stated.split('.')).any(|(tagged, stated)| tagged != stated)
                || TagStep::between(tag, version) == TagStep::Falls
        }
        (Some(_), None) => commit_in(version).is_some() && version.contains('-'),
        (None, _) => commit_in(tag).zip(commit_in(version)).is_some_and(|(tagged, stated)| tagged[..7] != stated[..7]),
    }
}
