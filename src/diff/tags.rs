//! How one tag of an image stands to another. Tags follow habits, not a standard, so many cannot be ordered.

use std::cmp::Ordering;

/// Words that mark a build as coming before its release, the earliest first.
const PRERELEASES: [&str; 9] = ["nightly", "snapshot", "dev", "develop", "alpha", "beta", "pre", "preview", "rc"];
/// Words before a number that counts builds of one release, as in `4.5.5-ls250`.
const BUILD_COUNTERS: [&str; 5] = ["", "ls", "r", "rev", "build"];
const SHORTEST_COMMIT: usize = 7;

/// The move from an old tag to a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagStep {
    Same,
    /// Within one major version.
    Rises,
    NewMajor,
    Falls,
    /// One of them is no version, or they name different variants.
    Unordered,
}

impl TagStep {
    pub fn between(old: &str, new: &str) -> Self {
        if old == new {
            return Self::Same;
        }
        let (Some(old), Some(new)) = (Tag::parse(old), Tag::parse(new)) else { return Self::Unordered };
        if old.prefix != new.prefix {
            return Self::Unordered;
        }
        let step = Self::by_first_version(&old, &new);
        // Either of two versions may be the program's own, so neither may fall or start a new major.
        let second = Self::between(old.second_version, new.second_version);
        if step.may_be_routine() && !second.may_be_routine() { Self::Unordered } else { step }
    }

    fn by_first_version(old: &Tag<'_>, new: &Tag<'_>) -> Self {
        let shared = old.numbers.len().min(new.numbers.len());
        match new.numbers[..shared].cmp(&old.numbers[..shared]) {
            Ordering::Less => Self::Falls,
            Ordering::Greater if new.numbers[0] > old.numbers[0] => Self::NewMajor,
            _ if old.variant != new.variant => Self::Unordered,
            Ordering::Greater => Self::Rises,
            // `1.2` stands for whichever `1.2.x` was newest at the time.
            Ordering::Equal if old.numbers.len() != new.numbers.len() => Self::Unordered,
            Ordering::Equal => Self::within_a_release(old, new),
        }
    }

    fn within_a_release(old: &Tag<'_>, new: &Tag<'_>) -> Self {
        match (new.stage, &new.counters).cmp(&(old.stage, &old.counters)) {
            Ordering::Greater => Self::Rises,
            // A bare release stands for its newest build.
            Ordering::Less if new.stage == old.stage && new.counters.is_empty() => Self::Unordered,
            Ordering::Less => Self::Falls,
            Ordering::Equal if old.commit == new.commit => Self::Same,
            Ordering::Equal => Self::Unordered,
        }
    }

    /// Whether the tags allow a new image to be routine.
    pub fn may_be_routine(self) -> bool {
        matches!(self, Self::Same | Self::Rises)
    }
}

/// The version in a tag: `v1.4.0-ls12` and `release-1.4.0` both give `1.4.0`.
pub fn release(tag: &str) -> Option<&str> {
    Some(Tag::parse(tag)?.release)
}

/// A tag that holds a version, such as `release-1.4.0-rc2-alpine`.
struct Tag<'a> {
    /// What comes before the version, less a `v`.
    prefix: &'a str,
    release: &'a str,
    /// Never empty.
    numbers: Vec<u64>,
    /// The `1.4.0` of `php8.3-1.4.0`. Empty in most tags.
    second_version: &'a str,
    /// A position in [`PRERELEASES`]; past its end for a release.
    stage: usize,
    /// The numbers after the version, which count prereleases and builds.
    counters: Vec<u64>,
    commit: Option<&'a str>,
    /// Every other word after the version.
    variant: Vec<&'a str>,
}

impl<'a> Tag<'a> {
    fn parse(tag: &'a str) -> Option<Self> {
        let (prefix, rest) = tag.split_at(tag.find(|c: char| c.is_ascii_digit())?);
        let prefix = prefix.strip_suffix('v').unwrap_or(prefix);
        let release = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
        let suffix = &rest[release.len()..];
        // One number is a version only where it cannot be a commit, or the start of one.
        let stands_alone = prefix.is_empty() && (suffix.is_empty() || suffix.starts_with('-'));
        if !release.contains('.') && (!stands_alone || release.len() >= SHORTEST_COMMIT) {
            return None;
        }
        let numbers = release.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let stage = PRERELEASES.len();
        let is_version = |part: &&str| part.contains('.') && part.trim_start_matches('v').starts_with(char::is_numeric);
        let second_version = suffix.split(['-', '+', '_']).skip(1).find(is_version).unwrap_or_default();
        let (counters, variant) = (Vec::new(), Vec::new());
        let mut tag = Self { prefix, release, numbers, second_version, stage, counters, commit: None, variant };
        for part in suffix.split(['-', '+', '_', '.']).filter(|part| !part.is_empty()) {
            tag.add(part);
        }
        Some(tag)
    }

    fn add(&mut self, part: &'a str) {
        let hex = part.strip_prefix('g').unwrap_or(part);
        if hex.len() >= SHORTEST_COMMIT && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            self.commit = Some(part);
            return;
        }
        let word = part.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(stage) = PRERELEASES.iter().position(|known| known.eq_ignore_ascii_case(word)) {
            self.stage = self.stage.min(stage);
        } else if !BUILD_COUNTERS.contains(&word) {
            self.variant.push(word);
        }
        self.counters.extend(part[word.len()..].parse::<u64>());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::TagStep::{Falls, NewMajor, Rises, Same, Unordered};
    use super::*;

    #[test]
    fn tags_are_ordered_as_their_publishers_mean_them() {
        let cases = [
            ("1.9.0", "1.10.0", Rises, Falls),
            ("1.26.3", "3.0.0", NewMajor, Falls),
            ("16", "17", NewMajor, Falls),
            ("release-0.9.0", "release-0.15.2", Rises, Falls),
            ("1.0.0-rc.1", "1.0.0", Rises, Falls),
            ("1.0.0-beta9", "1.0.0-rc1", Rises, Falls),
            ("v1.6.2-ls9", "v1.6.2-ls10", Rises, Falls),
            ("4.5.5", "4.5.5-ls250", Rises, Unordered),
            ("1.43.4.10903-e5521bd8c", "1.43.5.11002-0a1b2c3d4", Rises, Falls),
            ("2.1.0-alpine3.19", "2.1.1-alpine3.20", Rises, Falls),
            ("2.1.0", "2.1.1-debug", Unordered, Falls),
            ("php8.2-1.9.0", "php8.2-2.0.0", Unordered, Falls),
            ("php8.2-1.9.0", "php8.3-1.1.0", Unordered, Falls),
            ("5.0.4_v2.0.11-ls380", "5.0.5_v2.0.11-ls381", Rises, Falls),
            ("1.2.3", "v1.2.3", Same, Same),
            ("latest", "latest", Same, Same),
            ("1.2", "1.2.3", Unordered, Unordered),
            ("1.2.3-0a1b2c3d", "1.2.3-9f8e7d6c", Unordered, Unordered),
            ("release-1.2.3", "nightly-1.2.4", Unordered, Unordered),
            ("main-22eef6b30f45", "main-7e36d4e7166c", Unordered, Unordered),
            ("main-111111111111", "main-222222222222", Unordered, Unordered),
            ("1234567", "9f3a1b2", Unordered, Unordered),
            ("1.2.3", "latest", Unordered, Unordered),
        ];
        for (old, new, forth, back) in cases {
            assert_eq!((TagStep::between(old, new), TagStep::between(new, old)), (forth, back), "{old} {new}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_way_back_from_a_rise_is_never_routine(
            tags in prop::array::uniform2("(v|release-)?[01](\\.[0-2]){0,2}(-(rc|ls|alpine|é|)[0-2]?){0,2}"),
        ) {
            if matches!(TagStep::between(&tags[0], &tags[1]), Rises | NewMajor) {
                prop_assert!(!TagStep::between(&tags[1], &tags[0]).may_be_routine());
            }
        }
    }
}
