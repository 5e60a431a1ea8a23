//! Branch names, subjects and trailers.

use indexmap::IndexSet;

use super::commit::harmless_in_a_commit;
use crate::plugin::Digest;
use crate::review::{Actor, ChangeKind, Listed, Proposal, Subject, SubjectKind};
use crate::text::listed;

const KINDS: [&str; 10] = ["build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "test"];
const LONGEST_SUBJECT: usize = 72;

/// What the catalogue's conventions call a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Title {
    pub branch: String,
    pub subject: String,
    /// The requirements that it cites.
    pub spec: String,
}

impl Title {
    /// Made of ids and commits only, never of what a contributor called it.
    pub fn of(proposal: &Proposal) -> Self {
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
        let scope = if first.key.kind == SubjectKind::Pin { "bundle" } else { "plugins" };
        let specs = plugins.iter().map(|subject| match (subject.key.kind, proposal.actor) {
            (SubjectKind::Pin, Actor::ReleaseTrain) => "OPS-R86, REPO-R91",
            (SubjectKind::Pin, Actor::Person) => "REPO-R91",
            _ => "F5-R1",
        });
        let spec = listed(IndexSet::<_>::from_iter(specs), usize::MAX);
        let name = match (plugins.len(), first.to()) {
            (1, to) if first.from() == to => format!("{}-{}", plain_id(first), fingerprint(proposal)),
            (1, Some(to)) => format!("{}-{}", plain_id(first), to.short()),
            (1, None) => plain_id(first),
            (count, _) => format!("{count}-plugins-{}", fingerprint(proposal)),
        };
        let preposition = if verb == "bump" { "to" } else { "at" };
        let names =
            plugins.iter().map(|it| if plugins.len() > 2 { plain_id(it) } else { with_version(it, preposition) });
        let what = listed(names, 3);
        Self { branch: format!("{kind}/{verb}-{name}"), subject: format!("{kind}({scope}): {verb} {what}"), spec }
    }

    /// Whether a contributor's own title will do as the subject of the merge: it is a conventional subject
    /// that names every plugin, and has no commit id but theirs and nothing that a forge would act on.
    pub fn suits(title: &str, proposal: &Proposal) -> bool {
        let Some((prefix, text)) = title.split_once(": ") else { return false };
        let kind = prefix.strip_suffix(')').and_then(|prefix| prefix.split_once('(')).map_or(prefix, |(kind, _)| kind);
        let words: Vec<&str> = title.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').collect();
        let subjects = &proposal.subjects;
        let is_named = |subject: &Subject| {
            subject.key.kind == SubjectKind::Catalogue
                || words.iter().any(|it| it.eq_ignore_ascii_case(&subject.key.id))
        };
        let revisions = || subjects.iter().flat_map(|subject| [subject.from(), subject.to()]).flatten();
        let is_another_commit = |word: &&str| {
            word.len() >= 7
                && word.bytes().all(|byte| byte.is_ascii_hexdigit())
                && revisions().all(|revision| !revision.to_string().starts_with(word))
        };
        KINDS.contains(&kind)
            && text.trim().contains(' ')
            && title.chars().count() <= LONGEST_SUBJECT
            && harmless_in_a_commit(title) == title
            && subjects.iter().all(is_named)
            && !words.iter().any(is_another_commit)
    }

    fn of_catalogue(proposal: &Proposal) -> Self {
        if proposal.moves_target()
            && let Some(target) = proposal.target().map(|target| target.short())
        {
            let subject = format!("chore(targets): judge with lemonfiber {target}");
            return Self { branch: format!("chore/target-{target}"), subject, spec: "REPO-R56".to_owned() };
        }
        let subject = "chore: update the catalogue's own files".to_owned();
        Self { branch: format!("chore/upkeep-{}", fingerprint(proposal)), subject, spec: "GOV-R12".to_owned() }
    }

    /// The citation, then each sign-off once.
    pub fn trailers(&self, signers: &[String]) -> String {
        let signers: IndexSet<&String> = signers.iter().collect();
        let sign_offs: String =
            signers.into_iter().map(|signer| format!("Signed-off-by: {}\n", harmless_in_a_commit(signer))).collect();
        format!("Spec: {}\n{sign_offs}", self.spec)
    }
}

fn plain_id(subject: &Subject) -> String {
    subject.key.id.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

fn with_version(subject: &Subject, preposition: &str) -> String {
    let release = subject.new.as_ref().and_then(Listed::pin).and_then(|pin| pin.release.as_ref());
    match (release, subject.to()) {
        (Some(release), _) => format!("{} {release}", plain_id(subject)),
        (None, Some(to)) => format!("{} {preposition} {}", plain_id(subject), to.short()),
        (None, None) => plain_id(subject),
    }
}

/// The same for the same change, so that writing it twice finds the first branch.
fn fingerprint(proposal: &Proposal) -> String {
    let files = proposal.files.iter().map(|(path, file)| {
        (path.as_str(), file.as_ref().and_then(|file| file.bytes()).map_or(&[][..], |bytes| bytes))
    });
    Digest::of_listing(files).hex()[..7].to_owned()
}
