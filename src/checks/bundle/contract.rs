//! What the bundle asks of one plugin, beyond what any plugin must be.

use std::collections::{BTreeSet, HashSet};

use super::{Part, offered};
use crate::catalogue::Release;
use crate::catalogue::bundle::{Bundle, Pin, PinStage, is_commit_tag};
use crate::checks::case::{quoted, rows};
use crate::error::{Error, Result};
use crate::finding::{Finding, Rule};
use crate::plugin::Manifest;
use crate::plugin::manifest::service::{Criticality, Shape};
use crate::text::{counted, listed};

const OWN_SOURCE: &str = "https://github.com/lemonfiber/";
const OWN_LICENCE: &str = "Hippocratic-3.0";

crate::rules! {
    WRONG_ID = Error in Bundle, "pin-id",
        why: "The stack knows a plugin by its pin's id, so the manifest must answer to it.",
        fix: "Pin the plugin under the id that its manifest gives.";
    pub(super) ASSEMBLED = Error in Bundle, "pin-assembled",
        why: "An assembled plugin becomes one service of the stack, with no adapter and its recordings under its own name.",
        fix: "Pin it with `lfreview pin --stage installed`, or pin a revision of that shape.";
    pub(super) INSTALLED = Error in Bundle, "pin-installed",
        why: "An installed plugin takes the place of the stack's service of its own name, and speaks through an adapter.",
        fix: "Give the service with the pin's id `replaces` equal to it, and replace any `api` with an adapter.";
    REPLACES = Error in Bundle, "pin-replaces",
        why: "A default plugin's service takes only the place that bears its own name, and an offered one takes none.",
        fix: "Remove `replaces`, or in a default plugin set it to the service's own id.";
    UNDISCLOSED = Error in Bundle, "pin-undisclosed",
        why: "The stack tells operators where each bundled service connects, and what for.",
        fix: "Give the service `reaches`, which may be empty, and a sentence in `asks_for`.";
    CRITICAL = Error in Bundle, "pin-critical",
        why: "Only the guard that keeps traffic inside the tunnel may stop the stack by failing.",
        fix: "Lower `criticality`, or give the service `shape = \"egress-guard\"`.";
    UNOFFERED = Error in Bundle, "pin-fills",
        why: "Whatever asks for the capability would be wired to a plugin that cannot answer.",
        fix: "List only capabilities that one of the plugin's services `provides` or `speaks`.";
    pub(super) FORMS = Error in Bundle, "pin-forms",
        why: "The pin's profile decides which forms start the plugin, and its manifest must say the same.",
        fix: "Make `forms` the forms that list the pin's profile, or pin it in another profile.";
    LICENCE = Error in Bundle, "pin-licence",
        why: "The stack ships only open-source software, and lemonfiber's own under its own licence.",
        fix: "Write one current SPDX id of an OSI-approved licence, such as `MIT` or `GPL-3.0-only`.";
    RELEASE = Error in Bundle, "pin-release",
        why: "`release` says that the train tagged every image that the plugin builds.",
        fix: "Leave `release` out, or pin the revision whose built images carry that tag.";
    pub(super) UNFENCED = Error in Bundle, "pin-fence",
        why: "A fenced service runs behind the image that `[fence]` pins.",
        fix: "Give `lfreview pin` the fence's image with --fence TAG@DIGEST, which adds the table in the same branch.";
}

pub(super) fn check(bundle: &Bundle, part: Part<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let about = &part.manifest.plugin;
    if about.id != part.pin.id.as_str() {
        let message = format!("the manifest's id is {}, but the pin's is `{}`", quoted(&about.id), part.pin.id);
        findings.push(part.mark(part.top.key("plugin").key("id"), WRONG_ID.found(message)));
    }
    match part.pin.stage() {
        Some(PinStage::Assembled) => assembled(bundle, part, &mut findings),
        Some(PinStage::Installed) => installed(bundle, part, &mut findings),
        None => {}
    }
    services(bundle, part, &mut findings);
    fills(bundle, part, &mut findings);
    findings.extend(forms(bundle, part));
    findings.extend(licence(part));
    release(bundle, part, &mut findings);
    findings
}

/// Whether a pin is the release train's. One that builds no image, or builds only from commits, is a person's.
pub fn moves_by_train(pin: &Pin, manifest: &Manifest) -> bool {
    manifest.builds_an_image() && (pin.release.is_some() || release_for(manifest) != Ok(None))
}

/// The `release` of a pin of this manifest: none where it builds no image, or builds them from commits.
pub fn release_for(manifest: &Manifest) -> Result<Option<Release>> {
    let tags: BTreeSet<_> = manifest.services.iter().filter(|it| it.is_built()).map(|it| it.tag.as_str()).collect();
    if tags.iter().all(|tag| is_commit_tag(tag)) {
        return Ok(None);
    }
    if let (1, Some(Ok(release))) = (tags.len(), tags.first().map(|tag| tag.parse())) {
        return Ok(Some(release));
    }
    let tags = listed(tags.iter().map(|tag| quoted(tag)), 5);
    Err(Error::refused(format!("the built images are tagged {tags}, which is neither one release nor commits alone"))
        .hint("Pin a revision whose built images all carry one X.Y.Z tag, or each a `main-<12 hex digits>` tag."))
}

fn assembled(bundle: &Bundle, part: Part<'_>, findings: &mut Vec<Finding>) {
    let id = &part.pin.id;
    let fault = match part.manifest.services.as_slice() {
        [only] if only.id != id.as_str() => Some(format!("its service is {}", quoted(&only.id))),
        [only] if !only.speaks.is_empty() => Some("its service speaks a contract".to_owned()),
        [_] => None,
        services => Some(format!("it has {} rather than one", counted(services.len(), "service"))),
    };
    if let Some(fault) = fault {
        findings.push(bundle.mark(id, "stage", ASSEMBLED.found(format!("`{id}` is pinned as assembled, but {fault}"))));
    }

    let folder = format!("recordings/{id}/");
    for (claim, spot) in rows(part.top, "claim", &part.manifest.claims) {
        for (probe, spot) in rows(spot, "probe", &claim.probes).filter(|(it, _)| !it.fixture.starts_with(&folder)) {
            let message = format!("the probe's recording {} is outside {folder}", quoted(&probe.fixture));
            let remedy = format!("Keep an assembled plugin's probe recordings in {folder}.");
            findings.push(part.mark(spot.key("fixture"), ASSEMBLED.found(message).fix(remedy)));
        }
    }
}

fn installed(bundle: &Bundle, part: Part<'_>, findings: &mut Vec<Finding>) {
    let id = &part.pin.id;
    if part.manifest.service(Some(id.as_str())).is_none_or(|own| own.replaces.as_ref() != Some(&own.id)) {
        let message = format!("`{id}` is pinned as installed, but has no service `{id}` with replaces = \"{id}\"");
        findings.push(bundle.mark(id, "stage", INSTALLED.found(message)));
    }
    for (service, spot) in part.services().filter(|(service, _)| service.api.is_some()) {
        let message = format!("service {} has an `api`, which an installed plugin may not", quoted(&service.id));
        findings.push(part.mark(spot.key("api"), INSTALLED.found(message)));
    }
}

fn services(bundle: &Bundle, part: Part<'_>, findings: &mut Vec<Finding>) {
    for (service, spot) in part.services() {
        let mut refuse = |rule: &Rule, key, fault: &str| {
            findings.push(part.mark(spot.key(key), rule.found(format!("service {} {fault}", quoted(&service.id)))));
        };
        match &service.replaces {
            Some(_) if part.pin.stage().is_none() => {
                refuse(&REPLACES, "replaces", "has `replaces`, but is only offered")
            }
            Some(other) if *other != service.id => {
                refuse(&REPLACES, "replaces", &format!("replaces {}", quoted(other)))
            }
            _ => {}
        }
        if service.reaches.is_none() {
            refuse(&UNDISCLOSED, "reaches", "has no `reaches`");
        }
        if service.asks_for.as_ref().is_none_or(|text| text.trim().is_empty()) {
            refuse(&UNDISCLOSED, "asks_for", "says nothing in `asks_for`");
        }
        if service.criticality == Criticality::Critical && service.shape != Some(Shape::EgressGuard) {
            refuse(&CRITICAL, "criticality", "is critical, but is not an egress guard");
        }
        if service.network.as_ref().is_some_and(|network| network.fenced) && !bundle.has_fence {
            refuse(&UNFENCED, "network", "is fenced, but the bundle has no `[fence]`");
        }
    }
}

fn fills(bundle: &Bundle, part: Part<'_>, findings: &mut Vec<Finding>) {
    let on_offer: HashSet<_> = part.manifest.services.iter().flat_map(offered).collect();
    for capability in part.pin.fills().iter().filter(|capability| !on_offer.contains(capability.as_str())) {
        let message = format!("`{}` fills {}, which none of its services offers", part.pin.id, quoted(capability));
        findings.push(bundle.mark(&part.pin.id, "fills", UNOFFERED.found(message)));
    }
}

fn forms(bundle: &Bundle, part: Part<'_>) -> Option<Finding> {
    let profile = &part.pin.profile;
    let wanted = bundle.forms_of(profile)?.iter().map(|form| &**form);
    let mut found: Vec<_> = part.manifest.plugin.forms.iter().map(String::as_str).collect();
    found.sort_unstable();
    if found.iter().copied().eq(wanted.clone()) {
        return None;
    }
    let (found, wanted) = (first_few(found.into_iter()), first_few(wanted));
    let message = format!("the manifest's forms are [{found}], but the profile {} is in [{wanted}]", quoted(profile));
    Some(part.mark(part.top.key("plugin").key("forms"), FORMS.found(message)))
}

/// Never walks the whole list, which every pin may share.
fn first_few<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const MOST: usize = 20;
    let more = if names.len() > MOST { ", …" } else { "" };
    listed(names.take(MOST).map(quoted), MOST) + more
}

fn licence(part: Part<'_>) -> Option<Finding> {
    let about = &part.manifest.plugin;
    let refused = |why: &str| LICENCE.found(format!("the licence {} {why}", quoted(&about.license)));
    let fault = if about.upstream.starts_with(OWN_SOURCE) && part.manifest.builds_an_image() {
        if about.license == OWN_LICENCE {
            return None;
        }
        refused("is not that of lemonfiber's own software").fix(format!("Write license = \"{OWN_LICENCE}\"."))
    } else {
        // What an operator has to choose may be proprietary.
        part.pin.stage()?;
        // The look-up drops a closing `+`.
        match spdx::license_id(&about.license).filter(|licence| licence.name == about.license) {
            None => refused("is not exactly one SPDX id"),
            Some(licence) if licence.is_deprecated() => refused("is a deprecated SPDX id"),
            Some(licence) if !licence.is_osi_approved() => refused("is not approved by the OSI"),
            Some(_) => return None,
        }
    };
    Some(part.mark(part.top.key("plugin").key("license"), fault))
}

fn release(bundle: &Bundle, part: Part<'_>, findings: &mut Vec<Finding>) {
    let (id, Some(release)) = (&part.pin.id, part.pin.release.as_ref().map(Release::to_string)) else { return };
    if !part.manifest.builds_an_image() {
        let message = format!("`{id}` is pinned at release {release}, but builds no image");
        findings.push(bundle.mark(id, "release", RELEASE.found(message)));
    }
    for (service, spot) in part.services().filter(|(service, _)| service.is_built() && service.tag != release) {
        let (service, tag) = (quoted(&service.id), quoted(&service.tag));
        let message = format!("service {service} is tagged {tag}, but the pin's release is {release}");
        findings.push(part.mark(spot.key("tag"), RELEASE.found(message)));
    }
}
