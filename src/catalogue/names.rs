//! Ids, commits and releases: names that cannot hold a bad value.
//!
//! Each error completes a sentence that starts with the refused text.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::plugin::digest::lowercase_hex;

/// A plugin's id, such as `pear` or `request-gate`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct PluginId(String);

impl PluginId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for PluginId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
        let valid = text.starts_with(|c: char| c.is_ascii_lowercase()) && text.split('-').all(is_word);
        if !valid {
            return Err("is not an id: lowercase letters and digits, starting with a letter, joined by single hyphens");
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for PluginId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A full git commit id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Commit(pub [u8; 20]);

impl Commit {
    /// The first seven digits.
    pub fn short(&self) -> String {
        self.to_string()[..7].to_owned()
    }
}

impl FromStr for Commit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        lowercase_hex(text).map(Self).ok_or("is not a full commit id of 40 lowercase hex digits")
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<'de> serde::Deserialize<'de> for Commit {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(|why| serde::de::Error::custom(format!("a commit {why}")))
    }
}

impl Serialize for Commit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// `X.Y.Z`, with no `v`, leading zero or suffix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(semver::Version);

impl Release {
    #[must_use]
    pub fn next_minor(&self) -> Self {
        Self(semver::Version::new(self.0.major, self.0.minor.saturating_add(1), 0))
    }
}

impl FromStr for Release {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let version =
            semver::Version::parse(text).ok().filter(|version| version.pre.is_empty() && version.build.is_empty());
        version.map(Self).ok_or("is not a release: X.Y.Z, with no `v`, leading zero or suffix")
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids() {
        for good in ["pear", "nzbhydra2", "request-gate", "a-1"] {
            assert_eq!(good.parse::<PluginId>().unwrap().as_str(), good);
        }
        for bad in ["", "Pear", "1pear", "pear-", "a--b", "a_b", "a/b", "pear\n", "pеar"] {
            assert!(bad.parse::<PluginId>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn commits() {
        let full = "ab".repeat(20);
        assert_eq!(full.parse::<Commit>().unwrap().to_string(), full);
        for bad in [full.to_uppercase(), full[..39].to_owned(), format!("{full}\n"), "main".to_owned()] {
            assert!(bad.parse::<Commit>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn releases() {
        assert_eq!("0.16.0".parse::<Release>().unwrap().to_string(), "0.16.0");
        for bad in ["v1.0.0", "1.0", "01.0.0", "1.0.0-rc1", "1.0.0+x", "1.0.0/../2.0.0", " 1.0.0"] {
            assert!(bad.parse::<Release>().is_err(), "{bad:?}");
        }
    }
}
