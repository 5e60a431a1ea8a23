//! The values that the bundle's rules allow for a plugin's pin.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::contract::{self, ASSEMBLED, FORMS, INSTALLED, UNFENCED};
use super::{Part, offered};
use crate::catalogue::bundle::{Bundle, Pin, PinStage, Placement};
use crate::catalogue::{Commit, Origin, PluginId};
use crate::finding::Rule;
use crate::plugin::{Digest, Plugin};

/// What a pin of one revision may say. Where no stage or no profile fits, all are listed, and the refusal says why.
#[derive(Clone, Debug)]
pub struct PinChoices {
    pub stages: Vec<PinStage>,
    pub profiles: Vec<String>,
    pub fills: Vec<String>,
    /// It has a fenced service, and the bundle has no fence yet.
    pub needs_fence: bool,
}

impl PinChoices {
    /// Tries each value against the rules themselves. `None` where the manifest cannot be read.
    pub fn of(bundle: &Bundle, id: &PluginId, origin: &Origin, revision: Commit, plugin: &Plugin) -> Option<Self> {
        let keeps = |rules: &[&Rule], placement: Placement, profile: &str| {
            let pin = Pin {
                id: id.clone(),
                origin: origin.clone(),
                release: None,
                revision,
                manifest: Digest::of(b""),
                tree: Digest::of(b""),
                placement,
                profile: profile.to_owned(),
                last_release: Date::ZERO,
            };
            let findings = Part::of(&pin, plugin).map(|part| contract::check(bundle, part)).unwrap_or_default();
            !findings.iter().any(|finding| rules.iter().any(|rule| finding.is(rule)))
        };
        let stages = valid_or_all(vec![PinStage::Assembled, PinStage::Installed], |&stage| {
            keeps(&[&ASSEMBLED, &INSTALLED], Placement::Default { fills: Vec::new(), stage }, "")
        });
        let profiles = valid_or_all(bundle.profiles.keys().cloned().collect(), |profile| {
            keeps(&[&FORMS], Placement::Offered, profile)
        });
        let fills: BTreeSet<&str> = plugin.manifest()?.services.iter().flat_map(offered).collect();
        let needs_fence = !keeps(&[&UNFENCED], Placement::Offered, "");
        Some(Self { stages, profiles, fills: fills.into_iter().map(str::to_owned).collect(), needs_fence })
    }
}

fn valid_or_all<T>(mut values: Vec<T>, is_valid: impl Fn(&T) -> bool) -> Vec<T> {
    if values.iter().any(&is_valid) {
        values.retain(is_valid);
    }
    values
}
