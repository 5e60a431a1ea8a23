//! What SLSA provenance, v0.2 or v1, says that an image was built from.

use serde_json::Value;

/// BuildKit lists the program that wrote the SBOM among the images that the build used.
const SCANNER: &str = "buildkit-syft-scanner";
const FRONTEND: &str = "docker/dockerfile";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    pub source: Option<String>,
    pub revision: Option<String>,
    /// The images that any stage of the build started from, each as `name:tag`.
    pub bases: Vec<String>,
}

impl Provenance {
    pub(super) fn parse(predicate: &str) -> Option<Self> {
        let predicate: Value = serde_json::from_str(predicate).ok()?;
        let inputs = predicate.pointer("/buildDefinition/resolvedDependencies").or(predicate.get("materials"));
        let inputs = inputs.and_then(Value::as_array).into_iter().flatten();
        let bases = inputs.filter_map(|input| base(input["uri"].as_str()?)).collect();
        let v1 = predicate.pointer("/runDetails/metadata/buildkit_metadata/vcs");
        let vcs = v1.unwrap_or(&predicate["metadata"]["https://mobyproject.org/buildkit@v1#metadata"]["vcs"]);
        let text = |name: &str| vcs[name].as_str().map(str::to_owned);
        Some(Self { source: text("source"), revision: text("revision"), bases })
    }
}

/// `pkg:docker/alpine@3.21?platform=linux%2Famd64` gives `alpine:3.21`.
fn base(package_url: &str) -> Option<String> {
    let image = package_url.strip_prefix("pkg:docker/")?.split('?').next()?;
    let name = image.split('@').next()?;
    if name.ends_with(SCANNER) || name.ends_with(FRONTEND) {
        return None;
    }
    Some(image.replacen('@', ":", 1))
}
