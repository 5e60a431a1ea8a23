//! What services provide, and the claims that back it.

use std::collections::HashSet;

use super::vocabulary::{self, Requires};
use super::{DUPLICATE_ID, known};
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::finding::Severity;
use crate::plugin::document::Spot;
use crate::plugin::manifest::assertion::{Claim, Probe};
use crate::text::{clip, listed};

crate::rules! {
    FOREIGN_NAMESPACE = Error in Schema, "foreign-namespace",
        why: "A plugin's own names start with its id, so that it cannot speak for another plugin or for the core.",
        fix: "Write it as `<plugin id>:<name>`.";
    UNKNOWN_CAPABILITY = Undecided in Schema, "unknown-capability",
        why: "A core name promises what lemonfiber's vocabulary says it does, and no such name is known. Where the target's own vocabulary was read, this is a refusal.",
        fix: "Correct the name, make it the plugin's own as `<plugin id>:<name>`, or use `--judge pinned`.";
    UNBACKED_CAPABILITY = Error in Schema, "unbacked-capability",
        why: "Other services rely on a core capability, so it is provided and shown together or not at all.",
        fix: "List it in one service's `provides`, and back it with a `[[claim]]` or that service's `speaks`.";
    UNFIT_CLAIM = Error in Schema, "unfit-claim",
        why: "The vocabulary says what shows a capability. A claim binds each of its probes once, and asks no less.",
        fix: "Bind the probes that `lemonfiber plugin capabilities` lists, with the status and body that each requires.";
}

pub fn check(case: &Case, found: &mut Findings) {
    let Case { manifest, top, .. } = *case;
    let claimed: HashSet<&str> = manifest.claims.iter().map(|claim| claim.capability.as_str()).collect();
    let format = case.context.format();
    let published = format.and_then(|format| format.vocabulary.as_ref());
    let vocabulary = published.unwrap_or(&vocabulary::BUILT_IN);
    let providers = manifest.providers();
    for (service, spot) in rows(top, "service", &manifest.services) {
        let spoken: HashSet<&str> = service.spoken().collect();
        for (name, spot) in rows(spot, "provides", &service.provides) {
            if name.contains(':') {
                namespaced(case, name, spot, found);
            } else if vocabulary.probes(name).is_none() && !format.is_some_and(|format| format.has_contract_for(name)) {
                let (which, severity) = match published {
                    Some(_) => ("the target has", Severity::Error),
                    None => ("this version knows", Severity::Undecided),
                };
                let finding = UNKNOWN_CAPABILITY.found(format!("{} is not a capability that {which}", quoted(name)));
                found.push(spot.mark(known::suggesting(finding.weighing(severity), name, vocabulary.names())));
            } else if !claimed.contains(name.as_str()) && !spoken.contains(name.as_str()) {
                found.add(&UNBACKED_CAPABILITY, spot, format!("`{name}` is provided, but neither claimed nor spoken"));
            }
        }
    }
    for (claim, spot) in rows(top, "claim", &manifest.claims) {
        if let provider @ (None | Some(None)) = providers.get(claim.capability.as_str()) {
            let fault = if provider.is_none() { "no service provides it" } else { "several services provide it" };
            let message = format!("{} is claimed, but {fault}", quoted(&claim.capability));
            found.add(&UNBACKED_CAPABILITY, spot.key("capability"), message);
        }
        let probes = rows(spot, "probe", &claim.probes).map(|(row, spot)| (&row.id, spot.key("id")));
        found.repeats(&DUPLICATE_ID, "probe", probes);
        if let Some(wanted) = vocabulary.probes(&claim.capability) {
            bindings(claim, wanted, spot, found);
        }
    }
}

pub(super) fn namespaced(case: &Case, name: &str, spot: Spot, found: &mut Findings) {
    let plugin = &case.manifest.plugin.id;
    if !name.split_once(':').is_some_and(|(owner, rest)| owner == plugin && !rest.is_empty()) {
        found.add(&FOREIGN_NAMESPACE, spot, format!("{} is not `{}:` and a name", quoted(name), clip(plugin, 80)));
    }
}

fn bindings(claim: &Claim, wanted: &[vocabulary::Probe], spot: Spot, found: &mut Findings) {
    let capability = &claim.capability;
    for unbound in wanted.iter().filter(|wanted| claim.probes.iter().all(|probe| probe.id != wanted.id)) {
        found.add(&UNFIT_CLAIM, spot, format!("the claim to `{capability}` does not bind its probe `{}`", unbound.id));
    }
    for (probe, spot) in rows(spot, "probe", &claim.probes) {
        match wanted.iter().find(|wanted| wanted.id == probe.id) {
            Some(wanted) => binding(capability, probe, &wanted.requires, spot, found),
            None => {
                let ids = listed(wanted.iter().map(|wanted| &wanted.id), usize::MAX);
                let message = format!("`{capability}` has no probe {}, only {ids}", quoted(&probe.id));
                found.add(&UNFIT_CLAIM, spot.key("id"), message);
            }
        }
    }
}

/// Holds one probe to what the vocabulary requires of it.
fn binding(
    capability: &str,
    probe: &Probe,
    Requires { status, exit, body }: &Requires,
    spot: Spot,
    found: &mut Findings,
) {
    let mut must = |spot: Spot, need: String| {
        found.add(&UNFIT_CLAIM, spot, format!("probe `{capability}/{}` must {need}", probe.id));
    };
    let (way, is_asked_so, key, expected, allowed) = if exit.is_empty() {
        ("request", probe.request.is_some(), "status", probe.expect.status.map(i64::from), status)
    } else {
        ("run", probe.run.is_some(), "exit", probe.expect.exit, exit)
    };
    if !is_asked_so {
        return must(spot, format!("be asked with `{way}`"));
    }
    if !expected.is_some_and(|code| allowed.contains(&code)) {
        let codes: Vec<_> = allowed.iter().map(i64::to_string).collect();
        must(spot.key("expect").key(key), format!("expect {key} {}", codes.join(" or ")));
    }
    let mut checked = probe.expect.constraints().filter(|constraint| !probe.expect.is_vacuous(*constraint));
    if !body.is_empty() && !checked.any(|constraint| body.contains(&constraint)) {
        let keys = listed(body.iter().map(<&str>::from), usize::MAX);
        must(spot.key("expect"), format!("check something in the body, with one of {keys}"));
    }
}
