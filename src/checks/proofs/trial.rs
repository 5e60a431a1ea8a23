//! One assertion on one recording, and how several such trials combine.

use std::collections::{BTreeMap, HashSet};

use super::AssertionOutcome::{self, Failed, FailingAsDeclared, Passed, Unproven};
use crate::checks::case::quoted;
use crate::checks::expect::{Answer, Fault};
use crate::plugin::manifest::assertion::{Assertion, DeclaredFailure};
use crate::plugin::manifest::service::Service;
use crate::plugin::recording::{Exchange, Recording};
use crate::plugin::{Plugin, recording_path};
use crate::text::{clip, listed};

/// How an assertion came out on one recording.
pub struct Verdict<'a> {
    pub outcome: AssertionOutcome,
    pub fixture: Option<&'a str>,
    pub faults: Vec<Fault>,
    pub why: Option<String>,
}

impl<'a> Verdict<'a> {
    pub fn unproven(fixture: Option<&'a str>, why: impl Into<String>) -> Self {
        Self { outcome: Unproven, fixture, faults: Vec::new(), why: Some(why.into()) }
    }
}

/// What the manifest says will happen on a recording.
#[derive(Clone, Copy)]
enum Promise<'a> {
    Holds,
    FailsAs(&'a DeclaredFailure),
    /// The older `fires_on`: any fault will do.
    Fires,
}

/// The fixtures that an assertion is tried on, its own first.
fn promises<'a>(assertion: &Assertion<'a>) -> Vec<(Option<&'a str>, Promise<'a>)> {
    // A fixture declared twice is refused elsewhere, and tried once.
    let mut named = HashSet::new();
    let declared = assertion.expected.iter().filter(|entry| named.insert(&entry.fixture));
    let declared = declared.map(|entry| (Some(entry.fixture.as_str()), Promise::FailsAs(entry)));
    let mut promises: Vec<_> = declared.chain(assertion.fires_on.map(|path| (Some(path), Promise::Fires))).collect();
    if promises.iter().all(|(fixture, _)| *fixture != assertion.fixture) {
        promises.insert(0, (assertion.fixture, Promise::Holds));
    }
    promises
}

/// One verdict for each assertion. Recordings are parsed once each, and held one at a time.
pub fn verdicts<'a>(plugin: &Plugin, assertions: &[Assertion<'a>]) -> Vec<Verdict<'a>> {
    let mut by_recording = BTreeMap::<_, Vec<_>>::new();
    for (index, assertion) in assertions.iter().enumerate() {
        for (fixture, promise) in promises(assertion) {
            by_recording.entry(fixture.map(recording_path)).or_default().push((index, fixture, promise));
        }
    }
    let mut worst: Vec<Option<Verdict>> = assertions.iter().map(|_| None).collect();
    for (path, trials) in by_recording {
        let recording = match path {
            None => Err("it names no `fixture`".to_owned()),
            Some(None) => Err("the path leaves the plugin".to_owned()),
            Some(Some(path)) => read(plugin, &path),
        };
        let mut evidence = recording.as_ref().map(|recording| (recording, Answer::of(&recording.exchange)));
        for (index, fixture, promise) in trials {
            let assertion = &assertions[index];
            let verdict = match faults_of(assertion, &mut evidence) {
                Ok(faults) => promise.verdict(fixture, faults),
                Err(why) => Verdict::unproven(fixture, why),
            };
            // Beside `fires_on`, lemonfiber ranks unproven above failed.
            let rank =
                |verdict: &Verdict| (assertion.fires_on.is_some() && verdict.outcome == Unproven, verdict.outcome);
            if worst[index].as_ref().is_none_or(|so_far| rank(&verdict) > rank(so_far)) {
                worst[index] = Some(verdict);
            }
        }
    }
    worst.into_iter().map(|verdict| verdict.unwrap_or_else(|| Verdict::unproven(None, "it was never tried"))).collect()
}

fn read(plugin: &Plugin, path: &str) -> Result<Recording, String> {
    let bytes = plugin.bytes(path).ok_or("the file is missing, or was refused")?;
    Recording::parse(bytes).map_err(|unreadable| format!("the file is not a recording: {}", clip(&unreadable.why, 300)))
}

/// The faults, or why the recording is no evidence either way.
fn faults_of(
    assertion: &Assertion,
    evidence: &mut Result<(&Recording, Answer), &String>,
) -> Result<Vec<Fault>, String> {
    let expect = assertion.expect.ok_or("it has no `expect`")?;
    if assertion.request.is_some() == assertion.run.is_some() {
        return Err("it needs exactly one of `request` and `run`".to_owned());
    }
    let service = assertion.service.ok_or("the manifest does not settle which service is asked")?;
    let (recording, answer) = evidence.as_mut().map_err(|why| why.clone())?;
    same_image(service, &recording.recorded_from)?;
    same_question(assertion, &recording.exchange)?;
    Ok(answer.faults(expect))
}

fn same_image(service: &Service, recorded_from: &str) -> Result<(), String> {
    let digest = recorded_from.strip_prefix(&service.image).and_then(|rest| rest.strip_prefix('@'));
    if digest == Some(&service.digest) {
        return Ok(());
    }
    let pinned = format!("{}@{}", clip(&service.image, 80), clip(&service.digest, 80));
    Err(format!("it was recorded from {}, but the manifest pins `{pinned}`", quoted(recorded_from)))
}

fn same_question(assertion: &Assertion, exchange: &Exchange) -> Result<(), String> {
    let differs = |what: &str, asked: String, recorded: String| {
        Err(format!("the manifest's {what} is {asked}, but the recording's is {recorded}"))
    };
    let or_absent = |text: &Option<String>| text.as_deref().map_or_else(|| "absent".to_owned(), quoted);
    let args = |args: &[String]| format!("[{}]", listed(args.iter().take(9).map(|arg| quoted(arg)), 8));
    match (assertion.request, assertion.run, exchange) {
        (Some(asked), _, Exchange::Http { request, .. }) => {
            if asked.method != request.method {
                differs("method", quoted(&asked.method), quoted(&request.method))
            } else if asked.path != request.path {
                differs("path", quoted(&asked.path), quoted(&request.path))
            } else if asked.accept != request.accept {
                differs("`accept`", or_absent(&asked.accept), or_absent(&request.accept))
            } else if asked.headers != request.headers {
                Err("the manifest's request and the recording's have different headers".to_owned())
            } else {
                Ok(())
            }
        }
        (_, Some(asked), Exchange::Command { run, .. }) if asked.args == run.args => Ok(()),
        (_, Some(asked), Exchange::Command { run, .. }) => differs("command", args(&asked.args), args(&run.args)),
        (_, _, Exchange::Command { .. }) => Err("the manifest makes a request, but a command was recorded".to_owned()),
        (_, _, Exchange::Http { .. }) => Err("the manifest runs a command, but a request was recorded".to_owned()),
    }
}

impl Promise<'_> {
    fn verdict(self, fixture: Option<&str>, mut faults: Vec<Fault>) -> Verdict<'_> {
        let (outcome, why) = match (self, faults.is_empty()) {
            (Self::Holds, true) => (Passed, None),
            (Self::Holds, false) => (Failed, None),
            (Self::Fires, true) => (Failed, Some("`fires_on` says that the check fails here, but it holds".to_owned())),
            (Self::Fires, false) => {
                faults.clear();
                (Passed, None)
            }
            (Self::FailsAs(_), true) => {
                (Failed, Some("`expected` says that it fails here, but it holds: the declaration is stale".to_owned()))
            }
            (Self::FailsAs(entry), false) => {
                let is_declared = |fault: &Fault| fault.constraint == entry.constraint && fault.place == entry.place;
                if faults.iter().all(is_declared) {
                    (FailingAsDeclared, Some(entry.reason.clone()))
                } else {
                    faults.retain(|fault| !is_declared(fault));
                    (Failed, Some("`expected` declares a different fault".to_owned()))
                }
            }
        };
        Verdict { outcome, fixture, faults, why }
    }
}
