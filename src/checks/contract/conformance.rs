//! Holds each conformance recording to the contract that its service speaks.

use std::collections::HashSet;

use super::capability::{Capability, ConformanceCase, Expectation};
use super::{Contract, ContractName, answer};
use crate::checks::case::{Case, Findings, quoted, rows};
use crate::error::Error;
use crate::finding::{Finding, Severity};
use crate::plugin::document::Spot;
use crate::plugin::manifest::service::Service;
use crate::plugin::recording::{Exchange, Recording};
use crate::plugin::{Plugin, Role};
use crate::text::{clip, counted, line_at, listed};

crate::rules! {
    CASE_UNRECORDED = Error in Proofs, "case-unrecorded",
        why: "A service owes a recording of every case of each contract that it speaks, and lemonfiber installs it only then.",
        fix: "Record it with `lemonfiber plugin record`.";
    CASE_UNPROVEN = Error in Proofs, "case-unproven",
        why: "A conformance recording counts only if it is of that case's request, and from the image that is pinned.",
        fix: "Record it again with `lemonfiber plugin record`.";
    CASE_FAILED = Error in Proofs, "case-failed",
        why: "lemonfiber could not read this answer as the contract's, so it would not install the plugin.",
        fix: "Correct the adapter, and record the case again with `lemonfiber plugin record`.";
    UNPUBLISHED_CONTRACT = Error in Schema, "unpublished-contract",
        why: "A service may speak only a contract that the target publishes.",
        fix: "Correct the name or the major version; contract/capabilities/index.json in the core lists them.";
    STRAY_CONFORMANCE = Warning in Proofs, "stray-conformance",
        why: "No case of a contract that the plugin speaks has this name, so nothing judges the file.",
        fix: "Rename it for its case, or delete it.";
    pub CONFORMANCE_NOT_JUDGED = Note in Proofs, "conformance-not-judged",
        why: "Conformance recordings answer to the contracts in the core's contract/ folder, which could not be read. One that is damaged in the --contract folder leaves the plugin undecided.",
        fix: "Run again online, give a copy with --contract, or use `--judge pinned`.";
}

/// One service's duty to one contract.
struct Duty<'a> {
    plugin: &'a Plugin,
    name: &'a ContractName,
    capability: &'a Capability,
    /// The service whose image the recordings must be from.
    upstream: &'a Service,
    /// Where the manifest says that it is spoken.
    spot: Spot<'a>,
}

pub fn check(case: &Case, found: &mut Findings) {
    let recordings = case.plugin.files.iter().filter(|(_, file)| file.role == Role::Conformance);
    let mut unjudged: HashSet<&String> = recordings.map(|(path, _)| path).collect();
    let why_unjudged = match case.context.contract {
        Some(Ok(contract)) => check_duties(case, contract, &mut unjudged, found).map(|error| error.message.as_str()),
        Some(Err(error)) => Some(error.message.as_str()),
        None => Some("no contract was read"),
    };
    let Some(why) = why_unjudged else {
        let strays = unjudged.into_iter().map(|path| STRAY_CONFORMANCE.found("no case names this file").in_file(path));
        return found.extend(strays);
    };
    let speaks = case.manifest.services.iter().any(|service| !service.speaks.is_empty());
    if !unjudged.is_empty() || (speaks && case.context.contract.is_some()) {
        let recordings = counted(unjudged.len(), "conformance recording");
        let message = format!("the built-in judge leaves {recordings} unjudged: {why}");
        let mut finding = CONFORMANCE_NOT_JUDGED.found(message).in_file("conformance");
        if let Some(Ok(Contract { is_damaged: true, .. })) = case.context.contract {
            let remedy = "Give --contract a whole copy of the core's contract/ folder, or leave the option out.";
            finding = finding.weighing(Severity::Undecided).fix(remedy);
        }
        found.push(finding);
    }
}

/// Takes each recording that a case names out of `unjudged`. Answers why a contract could not be read, if one was not.
fn check_duties<'a>(
    case: &Case,
    contract: &'a Contract,
    unjudged: &mut HashSet<&String>,
    found: &mut Findings,
) -> Option<&'a Error> {
    let mut unread = None;
    for (service, spot) in rows(case.top, "service", &case.manifest.services) {
        let upstream = service.fronts.as_deref().and_then(|id| case.services.get(id).copied()).unwrap_or(service);
        for (spoken, spot) in rows(spot, "speaks", &service.speaks) {
            match ContractName::parse(spoken).and_then(|name| contract.spoken.get_key_value(&name)) {
                None => found.add(&UNPUBLISHED_CONTRACT, spot, format!("there is no contract {}", quoted(spoken))),
                Some((_, Err(error))) => unread = Some(error),
                Some((name, Ok(capability))) => {
                    let duty = Duty { plugin: case.plugin, name, capability, upstream, spot };
                    duty.check(found);
                    for case in &capability.cases {
                        unjudged.remove(&duty.path_of(case));
                    }
                }
            }
        }
    }
    unread
}

impl Duty<'_> {
    fn check(&self, found: &mut Findings) {
        let is_owed =
            |case: &&ConformanceCase| case.media_type.iter().all(|kind| self.upstream.media_types.contains(kind));
        let owed: Vec<&ConformanceCase> = self.capability.cases.iter().filter(is_owed).collect();
        let recorded = owed.iter().filter(|case| self.plugin.bytes(&self.path_of(case)).is_some());
        let recorded_minor = recorded.map(|case| case.since).max().unwrap_or(0);
        for case in owed {
            let (path, name) = (self.path_of(case), format!("case `{}/{}`", self.name, case.case));
            match self.plugin.bytes(&path) {
                Some(bytes) => {
                    if let Err(finding) = self.judge(case, bytes) {
                        found.push(Finding { message: format!("{name} {}", finding.message), ..finding }.in_file(path));
                    }
                }
                // A case that is newer than everything recorded was added since, and is not owed yet.
                None if case.since > recorded_minor => {}
                None => found.add(&CASE_UNRECORDED, self.spot, format!("{name} has no recording at `{path}`")),
            }
        }
    }

    fn path_of(&self, case: &ConformanceCase) -> String {
        format!("conformance/{}/{}.json", self.name, case.case)
    }

    /// The finding's message goes on from the case's name.
    fn judge(&self, case: &ConformanceCase, bytes: &[u8]) -> Result<(), Finding> {
        let on_line_of = |key: &str, finding: Finding| {
            let at = memchr::memmem::find(bytes, format!("\"{key}\"").as_bytes()).unwrap_or(0);
            finding.at("", line_at(bytes, at))
        };
        let unproven = |key: &str, why: String| on_line_of(key, CASE_UNPROVEN.found(format!("is unproven: {why}")));
        let failed = |key: &str, why: String| on_line_of(key, CASE_FAILED.found(format!("fails: {why}")));

        let recording = Recording::parse(bytes).map_err(|unreadable| {
            CASE_UNPROVEN.found(format!("is not a recording: {}", clip(&unreadable.why, 200))).at("", unreadable.line)
        })?;
        let pinned = self.upstream.pinned_image();
        if recording.recorded_from != pinned {
            let why = format!("it is recorded from {}, not from {}", quoted(&recording.recorded_from), quoted(&pinned));
            return Err(unproven("recorded_from", why));
        }
        let path = self.name.request_path(&case.operation);
        let response = match &recording.exchange {
            Exchange::Http { request, response }
                if (&*request.method, &request.path, request.accept.as_deref())
                    == ("POST", &path, Some("application/json")) =>
            {
                response
            }
            _ => {
                return Err(unproven("request", format!("it must record `POST {path}`, accepting `application/json`")));
            }
        };
        match (&case.expect, self.capability.operations.get(&case.operation)) {
            (Expectation::Status(allowed), _) if allowed.contains(&response.status) => Ok(()),
            (Expectation::Status(allowed), _) => {
                let allowed = listed(allowed.iter().map(u16::to_string), allowed.len());
                Err(failed("status", format!("expected status {allowed}, found {}", response.status)))
            }
            (Expectation::Conforms(_), Some(operation)) => {
                answer::check(response, operation, self.capability.refusal.as_ref())
                    .map_err(|why| failed(if response.json.is_some() { "json" } else { "status" }, why))
            }
            (Expectation::Conforms(_), None) => Err(unproven("request", "the contract lacks its operation".to_owned())),
        }
    }
}
