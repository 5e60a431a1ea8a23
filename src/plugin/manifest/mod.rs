//! The typed model of `plugin.toml`.
//!
//! The format changes in place, so the model is open: a key that it does not know is skipped,
//! and a value that it does not know reads as `Unknown`. The schema check decides what that means.

pub mod assertion;
pub mod recipe;
pub mod service;
pub mod shape;
mod spelling;

use std::collections::HashMap;

use serde::Deserialize;

use self::assertion::{Assertion, AssertionKind, CHECK_POINT, Claim, Contribution, Proof};
use self::recipe::Recipe;
use self::service::{Needs, Service};
pub use self::spelling::{Constant, OneOrMany, TableOr};
use super::document::Document;
pub use super::document::MANIFEST_FILE;
use crate::finding::{Finding, Stage};
use crate::text::clip;

/// Each probe's id repeats its capability, so an absurd one is cut.
const LONGEST_CAPABILITY: usize = 255;

/// Every build now offers these unasked, so to require one is an older spelling.
pub const RETIRED_CAPABILITIES: [&str; 2] = ["service.add", "service.health.http"];

/// A manifest whose values all have the right types. It may still break any rule.
#[derive(Clone, Debug, Deserialize)]
pub struct Manifest {
    pub schema_version: u32,
    pub plugin: About,
    #[serde(default, rename = "service")]
    pub services: Vec<Service>,
    #[serde(default, rename = "claim")]
    pub claims: Vec<Claim>,
    #[serde(default, rename = "ask")]
    pub asks: Vec<Ask>,
    #[serde(default, rename = "wiring")]
    pub wirings: OneOrMany<Wiring>,
    #[serde(default, rename = "proof")]
    pub proofs: Vec<Proof>,
    #[serde(default, rename = "contribution")]
    pub contributions: Vec<Contribution>,
    #[serde(default, rename = "recipe")]
    pub recipes: Vec<Recipe>,
    #[serde(default, rename = "reach")]
    pub reaches: Vec<Reach>,
    #[serde(default, rename = "secret")]
    pub secrets: Vec<Secret>,
    #[serde(default, rename = "override")]
    pub overrides: Vec<Override>,
    #[serde(default)]
    pub requires: Requires,
}

/// The `[plugin]` table.
#[derive(Clone, Debug, Deserialize)]
pub struct About {
    pub id: String,
    pub name: String,
    pub version: String,
    pub description: String,
    pub without_it: String,
    pub upstream: String,
    pub license: String,
    pub forms: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Ask {
    pub capability: String,
    pub service: Option<String>,
    #[serde(default)]
    pub each: bool,
    pub native: Option<OneOrMany<String>>,
    pub media_types: Option<Vec<String>>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Wiring {
    pub service: Option<String>,
    pub hostname: Option<String>,
    pub dashboard_group: Option<String>,
    pub dashboard_description: Option<String>,
    pub dashboard_icon: Option<String>,
    #[serde(default)]
    pub dashboard_hidden: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Reach {
    pub host: String,
    pub stops: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Secret {
    pub id: String,
    pub of: String,
    pub why: String,
    #[serde(rename = "for")]
    pub used_for: Option<String>,
    /// `true`, `"password"` or `"email"`.
    pub minted: Option<Constant>,
    pub carried_from: Option<CarriedFrom>,
    pub was: Option<String>,
    pub recorded_with: Option<Constant>,
    #[serde(default)]
    pub needs: Needs,
    pub lapses_s: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct CarriedFrom {
    pub file: String,
    pub format: SecretFormat,
    pub key: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretFormat {
    Xml,
    Json,
    Yaml,
    Ini,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Override {
    pub id: String,
    pub why: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Requires {
    #[serde(default)]
    pub capabilities: Vec<String>,
}

impl Manifest {
    /// The service that `name` picks. Leaving the name out picks the only service.
    pub fn service(&self, name: Option<&str>) -> Option<&Service> {
        match (name, self.services.as_slice()) {
            (Some(name), services) => services.iter().find(|service| service.id == name),
            (None, [only]) => Some(only),
            (None, _) => None,
        }
    }

    pub fn requires(&self, capability: &str) -> bool {
        self.requires.capabilities.iter().any(|required| required == capability)
    }

    pub fn builds_an_image(&self) -> bool {
        self.services.iter().any(Service::is_built)
    }

    /// The service that each capability's probes ask: `None` where several provide it.
    pub fn providers(&self) -> HashMap<&str, Option<&Service>> {
        let mut providers = HashMap::new();
        for service in &self.services {
            for name in &service.provides {
                let provider = providers.entry(name.as_str()).or_insert(Some(service));
                *provider = provider.filter(|first| first.id == service.id);
            }
        }
        providers
    }

    /// Proofs, then probes, then checks.
    pub fn assertions<'a>(&'a self, document: &'a Document) -> Vec<Assertion<'a>> {
        let top = document.top();
        // Reversed, so that the first service with an id is the one kept.
        let named: HashMap<&str, &Service> =
            self.services.iter().rev().map(|service| (service.id.as_str(), service)).collect();
        let providing = self.providers();
        let asked = |name: Option<&str>| name.map_or_else(|| self.service(None), |name| named.get(name).copied());

        let proofs = self.proofs.iter().enumerate().map(|(index, proof)| Assertion {
            id: proof.id.clone(),
            kind: AssertionKind::Proof,
            service: asked(proof.service.as_deref()),
            request: proof.request.as_ref(),
            run: proof.run.as_ref(),
            expect: Some(&proof.expect),
            fixture: proof.fixture.as_deref(),
            expected: &proof.expected,
            fires_on: None,
            spot: top.key("proof").item(index),
        });
        let probes = self.claims.iter().enumerate().flat_map(|(claim_index, claim)| {
            let service = providing.get(claim.capability.as_str()).copied().flatten();
            claim.probes.iter().enumerate().map(move |(index, probe)| Assertion {
                id: format!("{}/{}", clip(&claim.capability, LONGEST_CAPABILITY), probe.id),
                kind: AssertionKind::Probe,
                service,
                request: probe.request.as_ref(),
                run: probe.run.as_ref(),
                expect: Some(&probe.expect),
                fixture: Some(&probe.fixture),
                expected: &[],
                fires_on: None,
                spot: top.key("claim").item(claim_index).key("probe").item(index),
            })
        });
        let checks = self.contributions.iter().enumerate().filter(|(_, row)| row.at == CHECK_POINT);
        let checks = checks.map(|(index, check)| Assertion {
            id: check.id.clone(),
            kind: AssertionKind::Check,
            service: asked(check.service.as_deref()),
            request: check.request.as_ref(),
            run: None,
            expect: check.expect.as_ref(),
            fixture: check.fixture.as_deref(),
            expected: &check.expected,
            fires_on: check.fires_on.as_deref(),
            spot: top.key("contribution").item(index),
        });
        proofs.chain(probes).chain(checks).collect()
    }
}

/// A manifest that is valid TOML, and as much of it as fits the model.
#[derive(Clone, Debug)]
pub struct Parsed {
    pub document: Document,
    pub model: Result<Manifest, Mismatch>,
}

/// The first value of the wrong type, or required key left out.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub message: String,
    pub line: u32,
}

impl Parsed {
    pub fn read(bytes: &[u8]) -> Result<Self, Finding> {
        let (document, model) =
            Document::parse_then(MANIFEST_FILE, bytes, Stage::Schema, |toml| Manifest::deserialize(toml))?;
        let model = model.map_err(|error| Mismatch {
            message: error.message().to_owned(),
            line: document.line_at(error.span().map_or(0, |span| span.start)),
        });
        Ok(Self { document, model })
    }
}

#[cfg(test)]
mod tests;
