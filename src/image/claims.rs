//! What a publisher says of an image's origin, in labels, annotations and unsigned provenance.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Annotations, Provenance};

/// Nothing here is verified.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Claims {
    /// The repository that it was built from, as [`source_address`] writes it.
    pub source: Option<String>,
    /// The commit that it was built from.
    pub revision: Option<String>,
    pub version: Option<String>,
    /// The images that it was built on, each as `name:tag`.
    pub bases: BTreeSet<String>,
}

impl Claims {
    /// The first of `places` that has a value gives it. Provenance fills in the rest.
    pub fn gather(places: &[&Annotations], provenance: Option<&Provenance>) -> Self {
        let stated = |name: &str| {
            let key = format!("org.opencontainers.image.{name}");
            places.iter().filter_map(|place| place.get(&key)).find(|value| !value.is_empty()).cloned()
        };
        let Provenance { source, revision, mut bases } = provenance.cloned().unwrap_or_default();
        if bases.is_empty() {
            bases.extend(stated("base.name"));
        }
        Self {
            source: stated("source").or(source).map(|source| source_address(&source)),
            revision: stated("revision").or(revision),
            version: stated("version").filter(|version| !is_ubuntus(version, stated("ref.name"))),
            bases: bases.into_iter().collect(),
        }
    }

    /// The revision, if it has the form of a commit's id, whole or shortened.
    pub fn commit(&self) -> Option<&str> {
        let revision = self.revision.as_deref();
        revision.filter(|text| (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }
}

/// Every image that is built on Ubuntu inherits its version label, unless it sets one of its own.
fn is_ubuntus(version: &str, name: Option<String>) -> bool {
    name.is_some_and(|name| name == "ubuntu")
        && matches!(version.split_once('.'), Some((year, "04" | "10")) if year.len() == 2)
}

/// One spelling for a repository: `https`, in lowercase, without `.git` or the commit that official images add.
pub fn source_address(written: &str) -> String {
    let address = written.split('#').next().unwrap_or_default().trim().trim_end_matches('/').to_ascii_lowercase();
    let address = address.strip_suffix(".git").unwrap_or(&address);
    match address.strip_prefix("git@").and_then(|rest| rest.split_once(':')) {
        Some((host, path)) => format!("https://{host}/{path}"),
        None => address.strip_prefix("git+").unwrap_or(address).to_owned(),
    }
}
