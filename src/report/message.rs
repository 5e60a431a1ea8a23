//! Branch names, commit messages, pull request bodies and review comments.

use std::fmt::Write as _;
use std::sync::LazyLock;

use regex::Regex;

use super::formats::markdown;
use super::{Report, audit};
use crate::catalogue::TARGETS_FILE;
use crate::plugin::Digest;
use crate::review::{Audit, ChangeKind, Listed, Mover, Proposal, Review, Subject, SubjectKind};
use crate::text::{clip, counted, listed, visible};

/// GitHub refuses a body over 65,536 characters.
const LONGEST_BODY: usize = 60_000;
const CHANGES_A_PLUGIN: usize = 12;

/// What the catalogue's conventions call a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Title {
    pub branch: String,
    pub subject: String,
    /// The requirements that it cites.
    pub spec: &'static str,
}

impl Title {
    /// Made of ids and commits only, never of what a contributor called it.
    pub fn of(proposal: &Proposal, mover: Mover) -> Self {
        let plugins: Vec<&Subject> = proposal
            .subjects
            .iter()
            .filter(|subject| subject.old.is_some() || subject.new.is_some() || subject.change == ChangeKind::Remove)
            .collect();
        let Some(first) = plugins.first() else { return Self::of_catalogue(proposal) };
        let (kind, verb) = match (first.change, first.key.kind) {
            _ if plugins.iter().any(|other| (other.change, other.key.kind) != (first.change, first.key.kind)) => {
                ("chore", "update")
            }
            (ChangeKind::Add, _) => ("feat", "add"),
            (ChangeKind::Bump, _) => ("chore", "bump"),
            (ChangeKind::Pin, _) => ("chore", "pin"),
            (ChangeKind::Remove, SubjectKind::Pin) => ("chore", "unpin"),
            (ChangeKind::Remove, _) => ("chore", "remove"),
            (ChangeKind::Other, _) => ("chore", "update"),
        };
        let (scope, spec) = match (first.key.kind, mover) {
            (SubjectKind::Pin, Mover::ReleaseTrain) => ("bundle", "OPS-R86, REPO-R91"),
            (SubjectKind::Pin, Mover::Person) => ("bundle", "REPO-R91"),
            _ => ("plugins", "F5-R1"),
        };
        let id = |subject: &Subject| subject.key.id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let named = |subject: &&Subject| match (
            subject.new.as_ref().and_then(Listed::pin).and_then(|pin| pin.release.as_ref()),
            subject.to(),
        ) {
            (Some(release), _) => format!("{} {release}", id(subject)),
            (None, Some(to)) => format!("{} {} {}", id(subject), if verb == "bump" { "to" } else { "at" }, to.short()),
            (None, None) => id(subject),
        };
        let (what, name) = match plugins[..] {
            [only] if only.from() != only.to() => {
                (named(first), only.to().map_or(id(only), |to| format!("{}-{}", id(only), to.short())))
            }
            [only] => (named(first), format!("{}-{}", id(only), fingerprint(proposal))),
            [_, _] => (listed(plugins.iter().map(named), 2), format!("2-plugins-{}", fingerprint(proposal))),
            _ => (
                listed(plugins.iter().map(|subject| id(subject)), 3),
                format!("{}-plugins-{}", plugins.len(), fingerprint(proposal)),
            ),
        };
        Self { branch: format!("{kind}/{verb}-{name}"), subject: format!("{kind}({scope}): {verb} {what}"), spec }
    }

    fn of_catalogue(proposal: &Proposal) -> Self {
        let moved = proposal
            .files
            .contains_key(TARGETS_FILE)
            .then(|| proposal.before.with(&proposal.files).target.clone())
            .flatten();
        let (name, subject, spec) = match moved.map(|target| target.short()) {
            Some(target) => {
                (format!("target-{target}"), format!("chore(targets): judge with lemonfiber {target}"), "REPO-R56")
            }
            None => (
                format!("upkeep-{}", fingerprint(proposal)),
                "chore: update the catalogue's own files".to_owned(),
                "GOV-R12",
            ),
        };
        Self { branch: format!("chore/{name}"), subject, spec }
    }

    /// The citation, then each sign-off once.
    pub fn trailers(&self, signers: &[String]) -> String {
        let signers: indexmap::IndexSet<&String> = signers.iter().collect();
        let sign_offs: String =
            signers.into_iter().map(|signer| format!("Signed-off-by: {}\n", harmless_in_a_commit(signer))).collect();
        format!("Spec: {}\n{sign_offs}", self.spec)
    }
}

/// The same for the same change, so that writing it twice finds the first branch.
fn fingerprint(proposal: &Proposal) -> String {
    let files = proposal.files.iter().map(|(path, file)| {
        (path.as_str(), file.as_ref().and_then(|file| file.bytes()).map_or(&[][..], |bytes| bytes))
    });
    Digest::of_listing(files).hex()[..7].to_owned()
}

/// What changed, and which judge passed it.
pub fn commit_body(audit: &Audit) -> String {
    let mut body = String::new();
    for review in audit.reviews.iter().filter(|review| !review.comparison.changes.is_empty()) {
        let _ = writeln!(body, "{}", harmless_in_a_commit(&commit_heading(review)));
        let changes = review.comparison.folded();
        for change in changes.iter().take(CHANGES_A_PLUGIN) {
            let _ = writeln!(body, "- {}: {}", change.effect, harmless_in_a_commit(&clip(&change.summary, 200)));
        }
        if changes.len() > CHANGES_A_PLUGIN {
            let _ = writeln!(body, "- and {}", counted(changes.len() - CHANGES_A_PLUGIN, "lesser change"));
        }
        body.push('\n');
    }
    let unread = if audit.reviews.iter().any(|review| review.comparison.has_new_image()) {
        " Nobody has read the image."
    } else {
        ""
    };
    let offline =
        if audit.reviews.iter().flat_map(|review| &review.verdict.findings).any(|finding| finding.code == "offline") {
            ", offline"
        } else {
            ""
        };
    format!(
        "{body}Judged by {}{offline}: {}.{unread}\n",
        harmless_in_a_commit(&audit.judge.to_string()),
        audit.outcome()
    )
}

fn commit_heading(review: &Review) -> String {
    let subject = &review.subject;
    let id = &subject.key.id;
    let proofs = if review.verdict.assertions.is_empty() {
        String::new()
    } else {
        format!(" (proofs {})", review.verdict.tally())
    };
    match (subject.from(), &subject.new) {
        (Some(from), Some(new)) if from != new.revision() => {
            format!("Moves {id} from {} to {}{proofs}.", from.short(), new.revision())
        }
        (None, Some(new)) => format!("Adds {id} from {} at {}{proofs}.", new.origin(), new.revision()),
        _ if subject.change == ChangeKind::Remove => format!("Removes {id}."),
        _ => format!("Changes {id}{proofs}."),
    }
}

/// A forge acts on mentions, issue references and `[skip ci]` in a commit message, code spans or not.
fn harmless_in_a_commit(text: &str) -> String {
    static ACTED_ON: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i-u)#[0-9]|\B@|gh-[0-9]|/(issues|pull)/|\[ *(skip|ci|no|actions)\b|skip-checks").ok()
    });
    let text = visible(text);
    let Some(acted_on) = ACTED_ON.as_ref() else { return text.escape_unicode().to_string() };
    let escape_first = |found: &regex::Captures<'_>| format!("{}{}", found[0][..1].escape_unicode(), &found[0][1..]);
    acted_on.replace_all(&text, escape_first).into_owned()
}

/// The review's summary, with the catalogue's trailers at the end.
pub fn pull_body(report: &impl Report, trailers: &str) -> String {
    format!("{}\n\n{trailers}", markdown::render(&report.page(), LONGEST_BODY).trim_end())
}

/// A comment for the reviewer to edit.
pub fn request_for_changes(review: &Review, omissions: &[String]) -> String {
    let mut lines: Vec<super::Line> = review
        .verdict
        .findings
        .iter()
        .filter(|finding| finding.severity < crate::finding::Severity::Note)
        .map(Into::into)
        .collect();
    lines.extend(
        omissions.iter().map(|omission| super::Line::new(super::marks::Mark::WARNING, format!("there is {omission}"))),
    );
    let telling = review.comparison.changes.iter().filter(|change| !change.routine && review.subject.old.is_some());
    lines.extend(
        telling
            .map(|change| super::Line { remedy: Some("Please say why this is needed.".to_owned()), ..change.into() }),
    );
    let page = super::Page { sections: vec![super::Section { lines, ..audit::section(review) }], ..Default::default() };
    format!(
        "Thank you. Before this can be merged, please see to the following.\n\n{}\n",
        markdown::render(&page, LONGEST_BODY).trim()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forge_finds_nothing_to_act_on_in_a_commit() {
        let harmless = harmless_in_a_commit("fixes #1, GH-2, a.example/o/r/issues/3 @all [skip ci]\nSpec: X");
        assert_eq!(
            harmless,
            r"fixes \u{23}1, \u{47}H-2, a.example/o/r\u{2f}issues/3 \u{40}all \u{5b}skip ci]\nSpec: X"
        );
        let ordinary = "Name <name@forge.example> speaks media.serve@1 at /rows/[id=7]";
        assert_eq!(harmless_in_a_commit(ordinary), ordinary);
    }
}
