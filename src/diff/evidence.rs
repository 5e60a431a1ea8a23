//! Doubts about new recordings that only the old revision can raise.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::tags::release;
use super::wording::BRIEF;
use super::{Both, FileChange, FileStatus};
use crate::checks::expect::{Answer, Fault};
use crate::finding::Finding;
use crate::plugin::manifest::assertion::Assertion;
use crate::plugin::manifest::service::Service;
use crate::plugin::recording::{Exchange, Recording};
use crate::plugin::{Plugin, recording_path};
use crate::text::{clip, counted, line_at};

crate::rules! {
    pub NO_LONGER_HOLDS = Warning in Proofs, "old-assertion-fails",
        why: "An assertion edited together with its recording passes whatever the service now does. The old assertion shows what changed.",
        fix: "Check that the service is meant to answer differently, and say why in the contribution.";
    STALE_RECORDING = Warning in Proofs, "stale-recording",
        why: "A recording that names the new image and still describes the old one may have been edited rather than recorded.",
        fix: "Record it again from the new image with `lemonfiber plugin record`, and bring its note up to date.";
}

/// As much of a digest as people quote.
const SHORT_DIGEST: usize = 12;

pub fn warnings(files: &[FileChange], old: &Plugin, new: &Plugin) -> Vec<Finding> {
    let mut warnings = no_longer_holding(files, old, new);
    let services = Both { old, new }.map(|plugin| {
        let services = plugin.manifest().into_iter().flat_map(|manifest| &manifest.services);
        services.map(|service| (service.pinned_image(), service)).collect::<HashMap<_, _>>()
    });
    if services.new.keys().any(|image| !services.old.contains_key(image)) {
        warnings.extend(files.iter().filter_map(|file| stale(file, &services)));
    }
    warnings
}

/// Runs each old assertion on the recording that took its fixture's place.
fn no_longer_holding(files: &[FileChange], old: &Plugin, new: &Plugin) -> Vec<Finding> {
    let (before, after) = (old.assertions(), new.assertions());
    let fixture = |assertion: &Assertion<'_>| recording_path(assertion.fixture?);
    let kept: HashMap<_, _> = after.iter().filter_map(|it| Some(((it.kind, it.id.as_str()), fixture(it)?))).collect();
    let successors: HashMap<_, _> = files.iter().map(|file| (file.path_before(), file)).collect();

    let mut trials = Vec::new();
    for assertion in &before {
        let Some(file) = fixture(assertion).and_then(|path| successors.get(path.as_str())) else { continue };
        let path = kept.get(&(assertion.kind, assertion.id.as_str())).unwrap_or(&file.path);
        if *path != file.path || matches!(file.status, FileStatus::Changed | FileStatus::Renamed) {
            trials.push((assertion, Both { old: file.path_before(), new: path.as_str() }));
        }
    }
    let now = faults_of(new, trials.iter().enumerate().map(|(nth, (assertion, path))| (nth, *assertion, path.new)));
    let then = faults_of(old, now.keys().map(|&nth| (nth, trials[nth].0, trials[nth].1.old)));

    let mut warnings = Vec::new();
    for (nth, mut faults) in now {
        let known: HashSet<_> =
            then.get(&nth).into_iter().flatten().map(|it| (it.constraint as u8, &it.place)).collect();
        faults.retain(|fault| !known.contains(&(fault.constraint as u8, &fault.place)));
        let [first, rest @ ..] = &faults[..] else { continue };
        let more = if rest.is_empty() { String::new() } else { format!(", and {}", counted(rest.len(), "more fault")) };
        let (assertion, path) = trials[nth];
        let message =
            format!("the old {} `{}` no longer holds: {first}{more}", assertion.kind, clip(&assertion.id, 2 * BRIEF));
        warnings.push(NO_LONGER_HOLDS.found(message).in_file(path.new));
    }
    warnings
}

/// The faults of each numbered trial that has any. Each recording is parsed once.
fn faults_of<'a>(
    plugin: &Plugin,
    trials: impl Iterator<Item = (usize, &'a Assertion<'a>, &'a str)>,
) -> BTreeMap<usize, Vec<Fault>> {
    let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
    for (nth, assertion, path) in trials {
        by_path.entry(path).or_default().extend(assertion.expect.map(|it| (nth, it)));
    }
    let mut faults = BTreeMap::new();
    for (path, expectations) in by_path {
        let Some(Ok(recording)) = plugin.bytes(path).map(|bytes| Recording::parse(bytes)) else { continue };
        let mut answer = Answer::of(&recording.exchange);
        let found = expectations.into_iter().map(|(nth, expect)| (nth, answer.faults(expect)));
        faults.extend(found.filter(|(_, faults)| !faults.is_empty()));
    }
    faults
}

fn stale(file: &FileChange, services: &Both<HashMap<String, &Service>>) -> Option<Finding> {
    if !file.role.is_recording() || file.status == FileStatus::Unchanged {
        return None;
    }
    let (old, bytes) = (file.old.as_ref()?, file.new.as_ref()?);
    let (old, new) = (Recording::parse(old).ok()?, Recording::parse(bytes).ok()?);
    let (was, is) = (services.old.get(&old.recorded_from)?, services.new.get(&new.recorded_from)?);
    if was.digest == is.digest {
        return None;
    }
    let names = Both { old: was, new: is }.map(|service| names_of(service));
    let answers = Both { old: &old, new: &new }.map(answer_of);
    let stale = |evidence: &str, doubt: String| {
        let message = format!("it is said to be recorded from {}, but {doubt}", clip(&is.tag, BRIEF));
        let line = line_at(bytes, memchr::memmem::find(bytes, evidence.as_bytes()).unwrap_or(0));
        Some(STALE_RECORDING.found(message).at(&file.path, line))
    };
    for (part, text) in [("note", &new.note), ("answer", &answers.new)] {
        let mut pairs = names.old.into_iter().zip(names.new);
        if let Some((name, _)) = pairs.find(|(was, is)| mentions(text, was) && !mentions(text, is)) {
            return stale(name, format!("its {part} still names the old image's {name}"));
        }
    }
    let moment = unmoved_clock(&answers)?;
    stale(moment, format!("its answer has the same timestamp as before, {moment}"))
}

fn answer_of(recording: &Recording) -> String {
    match &recording.exchange {
        Exchange::Command { result, .. } => result.stdout_starts_with.clone(),
        Exchange::Http { response, .. } => {
            serde_json::to_string(&(&response.headers, &response.json, &response.body_starts_with)).unwrap_or_default()
        }
    }
}

/// A timestamp that a second recording would not have repeated.
fn unmoved_clock(answers: &Both<String>) -> Option<&str> {
    let (old, new) = (timestamps(&answers.old), timestamps(&answers.new));
    if old != new {
        return None;
    }
    // Where the answer did change, only the server's own clock shows that an editor changed it.
    let is_clock = |key: &str| ["date", "timestamp", "time", "now"].contains(&key);
    new.into_iter().find(|(key, _)| answers.old == answers.new || is_clock(key)).map(|(_, moment)| moment)
}

/// The first few moments in an answer that may be when it was given, each with its key in lower case.
fn timestamps(answer: &str) -> Vec<(String, &str)> {
    /// Keys of moments that belong to the image or to its data.
    const FIXED: [&str; 8] = ["build", "built", "commit", "release", "publish", "modified", "expire", "mtime"];
    static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
        let key = r#"(?:"(?<key>[A-Za-z_-]{1,40})\\?": ?\\?"?)?"#;
        let iso = "20[0-9]{2}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}";
        let http = "[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} 20[0-9]{2} [0-9:]{8} GMT";
        let unix = r"(?-u:\b)(?<unix>1[5-9][0-9]{8}(?:[0-9]{3})?)(?-u:\b)";
        Regex::new(&format!("{key}(?<moment>{iso}|{http}|{unix})")).expect("the pattern is valid")
    });

    let mut found = Vec::new();
    for captures in MOMENT.captures_iter(answer).take(100) {
        let key = captures.name("key").map_or("", |key| key.as_str()).to_ascii_lowercase();
        let moment = captures.name("moment").map_or("", |moment| moment.as_str());
        let is_only_a_number = captures.name("unix").is_some() && !key.contains("time") && key != "now";
        if !is_only_a_number && !moment.contains("00:00:00") && !FIXED.iter().any(|word| key.contains(word)) {
            found.push((key, moment));
        }
    }
    found
}

/// How a recording would name an image: by release, and by digest. A name too common to tell by is empty.
fn names_of(service: &Service) -> [&str; 2] {
    let telling = |tag: &&str| tag.len() >= 7 && tag.contains(|c: char| c.is_ascii_digit());
    let label = release(&service.tag).filter(|release| release.contains('.')).or(Some(&*service.tag).filter(telling));
    let digest = service.digest.strip_prefix("sha256:").and_then(|hex| hex.get(..SHORT_DIGEST));
    [label.filter(|label| label.len() <= 128), digest].map(Option::unwrap_or_default)
}

/// Whether `name` is in `text`, and not as part of a longer number or a protocol's version.
fn mentions(text: &str, name: &str) -> bool {
    let is_digest = name.len() == SHORT_DIGEST && !name.contains('.');
    !name.is_empty()
        && text.match_indices(name).any(|(at, _)| is_digest || !is_joined(&text[..at], &text[at + name.len()..]))
}

fn is_joined(before: &str, after: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    before.trim_end_matches('.').ends_with(digit) || before.ends_with("HTTP/") || after.starts_with(digit)
}
