//! The packages that an SPDX document lists.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Package {
    /// The type of its package URL, such as `apk` or `npm`. Empty where it has none.
    pub ecosystem: String,
    pub name: String,
    pub version: String,
}

#[derive(Deserialize)]
struct Spdx {
    packages: Option<Vec<Written>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    #[serde(rename = "SPDXID")]
    id: String,
    name: String,
    version_info: String,
    external_refs: Vec<ExternalRef>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ExternalRef {
    reference_locator: String,
}

pub(super) fn packages(spdx: &str) -> Option<Vec<Package>> {
    let mut packages = Vec::new();
    for written in serde_json::from_str::<Spdx>(spdx).ok()?.packages.unwrap_or_default() {
        // The scanner lists the folder that it scanned as a package.
        if written.id.starts_with("SPDXRef-DocumentRoot-") {
            continue;
        }
        let url = written.external_refs.iter().find_map(|link| link.reference_locator.strip_prefix("pkg:"));
        let ecosystem = url.and_then(|url| url.split('/').next()).unwrap_or_default().to_owned();
        packages.push(Package { ecosystem, name: written.name, version: written.version_info });
    }
    Some(packages)
}
