//! Changes to an image's variables. One is routine only if it does no more than name the build.

use std::collections::BTreeSet;

use serde_json::json;

use super::side::{Side, change};
use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect;
use crate::diff::routine::Routine;
use crate::diff::tags::{TagStep, release};
use crate::diff::wording::{BRIEF, contrast};
use crate::text::clip;

/// More than these are counted, so that an image cannot bury the rest of a summary.
const MOST_SHOWN: usize = 20;

const VERSION_WORDS: [&str; 4] = ["VERSION", "VER", "RELEASE", "TAG"];
const DATE_WORDS: [&str; 5] = ["DATE", "BUILDDATE", "BUILDTIME", "CREATED", "TIMESTAMP"];
const CHECKSUM_WORDS: [&str; 9] = ["SHA", "SHA1", "SHA256", "SHA512", "MD5", "CHECKSUM", "COMMIT", "REVISION", "REF"];
/// With one of these in its name a variable chooses a behaviour, as `TLS_MIN_VERSION` does.
const SETTING_WORDS: [&str; 7] = ["TLS", "SSL", "MIN", "MAX", "API", "PROTOCOL", "HTTP"];
/// With one of these, a checksum is that of a credential, and decides who gets in.
const CREDENTIAL_WORDS: [&str; 11] =
    ["PASSWORD", "PASSWD", "PASS", "PWD", "PIN", "AUTH", "KEY", "TOKEN", "SECRET", "CERT", "FINGERPRINT"];

pub(super) fn changes(old: Side<'_>, new: Side<'_>) -> Vec<Change> {
    let (before, after) = (old.build.config.run.variables(), new.build.config.run.variables());
    let releases = (release(&old.image.reference.tag), release(&new.image.reference.tag));
    let mut changes = Vec::new();
    for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (before.get(name), after.get(name));
        if before == after {
            continue;
        }
        let [was, now] = [before, after].map(|values| values.map(|values| values.join(", and then to ")));
        let (shown, part) = (clip(name, BRIEF), format!("env.{name}"));
        let change = match (&was, &now) {
            (Some(was), Some(now)) => {
                let is_label = names_the_build(name, was, now, releases);
                let (was, now) = contrast(was, now, BRIEF);
                let what = format!("sets {shown} to {now} (was {was})");
                if is_label {
                    change(&part, Effect::Neutral, what).routine_as(Routine::ImageClaim).ranked(Rank::Low)
                } else {
                    change(&part, Effect::Unknown, what)
                }
            }
            (None, Some(now)) => change(&part, Effect::Unknown, format!("now sets {shown} to {}", clip(now, BRIEF))),
            (_, None) => change(&part, Effect::Unknown, format!("no longer sets {shown}")),
        };
        changes.push(change.between(json!(was), json!(now)));
    }
    if changes.len() > MOST_SHOWN {
        changes.sort_by_key(Change::order);
        let rest: Vec<String> = changes.drain(MOST_SHOWN..).map(|change| change.path).collect();
        changes
            .push(change("env", Effect::Unknown, format!("changes {} more variables", rest.len())).between((), rest));
    }
    changes
}

/// Whether both the name and the values are those of a version, a build date or a checksum.
///
/// `releases` are the versions in the old and the new tag.
fn names_the_build(name: &str, old: &str, new: &str, releases: (Option<&str>, Option<&str>)) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split('_').collect();
    let has = |known: &[&str]| words.iter().any(|word| known.contains(word));
    let both = |test: fn(&str) -> bool| test(old) && test(new);
    if has(&SETTING_WORDS) || has(&CREDENTIAL_WORDS) {
        return false;
    }
    if has(&VERSION_WORDS) && both(is_version) {
        return match TagStep::between(old, new) {
            TagStep::Falls => false,
            // Under a tag such as `latest`, this may be the only sign of the program's own new major version.
            TagStep::NewMajor => releases.1.is_some(),
            _ => true,
        };
    }
    let follows_the_tag = releases == (Some(old), Some(new));
    follows_the_tag || (has(&DATE_WORDS) && both(is_date)) || (has(&CHECKSUM_WORDS) && both(is_checksum))
}

fn is_version(value: &str) -> bool {
    value.len() <= 64
        && value.contains(|c: char| c.is_ascii_digit())
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+~-".contains(&byte))
}

fn is_date(value: &str) -> bool {
    (6..=40).contains(&value.len()) && value.bytes().all(|byte| byte.is_ascii_digit() || b"-:.+ TZUC".contains(&byte))
}

fn is_checksum(value: &str) -> bool {
    let hex = value.strip_prefix("sha256:").unwrap_or(value);
    (7..=128).contains(&hex.len()) && hex.bytes().all(|byte| byte.is_ascii_hexdigit())
}
