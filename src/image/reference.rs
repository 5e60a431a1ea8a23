//! The names of images.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::plugin::Digest;

const DOCKER_HUB: &str = "docker.io";
const DOCKER_HUB_API: &str = "registry-1.docker.io";
const LONGEST_NAME: usize = 255;

/// A registry and a name on it. Both are safe to put in a URL, and two spellings of one repository are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository {
    host: String,
    name: String,
}

impl Repository {
    /// The host that serves it, with its port if it has one.
    pub fn registry(&self) -> &str {
        if self.host == DOCKER_HUB { DOCKER_HUB_API } else { &self.host }
    }

    /// Its path on the registry.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for Repository {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.len() > LONGEST_NAME {
            return Err("is longer than 255 characters");
        }
        let (mut host, name) = match text.split_once('/') {
            Some((first, rest)) if first.contains(['.', ':']) || first == "localhost" => (first.to_lowercase(), rest),
            _ => (DOCKER_HUB.to_owned(), text),
        };
        if host == "index.docker.io" || host == DOCKER_HUB_API {
            host = DOCKER_HUB.to_owned();
        }
        if !is_host(&host) {
            return Err("does not start with a registry's host name");
        }
        if !name.split('/').all(is_segment) {
            return Err("is not an image's name, which is lowercase letters and digits with . _ - or / between them");
        }
        let is_official = host == DOCKER_HUB && !name.contains('/');
        Ok(Self { host, name: if is_official { format!("library/{name}") } else { name.to_owned() } })
    }
}

fn is_host(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "443"));
    is_joined_by(name, |joint| joint.bytes().all(|byte| byte == b'.' || byte == b'-'))
        && (1..=5).contains(&port.len())
        && port.bytes().all(|byte| byte.is_ascii_digit())
        && url::Url::parse(&format!("https://{host}/")).is_ok()
}

fn is_segment(segment: &str) -> bool {
    is_joined_by(segment, |joint| matches!(joint, "." | "_" | "__") || joint.bytes().all(|byte| byte == b'-'))
}

/// Whether it is lowercase letters and digits, with only such joints between them. A regex would slow every start.
fn is_joined_by(text: &str, is_joint: fn(&str) -> bool) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_joint)
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.name)
    }
}

impl Serialize for Repository {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One image, as a manifest or the bundle pins it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reference {
    #[serde(rename = "image")]
    pub repository: Repository,
    pub digest: Digest,
    /// Raw text. It only labels the digest, so it need not be a tag that the registry has.
    pub tag: String,
}

impl fmt::Display for Reference {
    /// With as much of the digest as a person compares.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@sha256:{:.12}", self.repository, self.digest.hex())
    }
}

/// Whether a registry could hold a tag of this name.
pub fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_resolve_as_docker_resolves_them() {
        for (written, registry, name) in [
            ("caddy", "registry-1.docker.io", "library/caddy"),
            ("docker.io/caddy", "registry-1.docker.io", "library/caddy"),
            ("orchard/pear", "registry-1.docker.io", "orchard/pear"),
            ("index.docker.io/orchard/pear", "registry-1.docker.io", "orchard/pear"),
            ("GHCR.io/orchard/a__b/c--d", "ghcr.io", "orchard/a__b/c--d"),
            ("registry.example:5000/pear", "registry.example:5000", "pear"),
            ("localhost/pear", "localhost", "pear"),
        ] {
            let repository: Repository = written.parse().unwrap();
            assert_eq!((repository.registry(), repository.name()), (registry, name));
        }
        for written in ["", "a.example/", "a.example/../b", "me@a.example/b", "pear:1", "Pear", "a.example:99999/b"] {
            assert!(written.parse::<Repository>().is_err(), "{written}");
        }
        for written in ["a___b", "a._b", "a-", "_a", "a.b:/c", "a.b:+1/c", "a.b:000001/c", "a.b./c", "a_b.c/d"] {
            assert!(written.parse::<Repository>().is_err(), "{written}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_name_stays_a_path_in_its_url(text in r"[a-b.:@]{0,5}/[a-b./_?#%\\-]{1,6}") {
            if let Ok(repository) = text.parse::<Repository>() {
                let path = format!("/v2/{}/tags", repository.name());
                let url = url::Url::parse(&format!("https://{}{path}", repository.registry())).unwrap();
                prop_assert_eq!((url.path(), url.username()), (path.as_str(), ""));
                prop_assert_eq!(repository.to_string().parse(), Ok(repository));
            }
        }
    }
}
