//! The body of a commit message.

use std::fmt::Write as _;
use std::sync::LazyLock;

use regex::Regex;

use crate::report::summary::IMAGE_UNREAD;
use crate::review::{Audit, ChangeKind, OFFLINE, Review};
use crate::text::{clip, counted, visible};

const CHANGES_A_PLUGIN: usize = 12;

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
    let has_new_image = audit.reviews.iter().any(|review| review.comparison.has_new_image());
    let unread = if has_new_image { format!(" {IMAGE_UNREAD}.") } else { String::new() };
    let mut findings = audit.reviews.iter().flat_map(|review| &review.verdict.findings);
    let offline = if findings.any(|finding| finding.is(&OFFLINE)) { ", offline" } else { "" };
    format!("{body}Judged by {}{offline}: {}.{unread}\n", harmless_in_a_commit(&audit.judged_by()), audit.outcome())
}

fn commit_heading(review: &Review) -> String {
    let Review { subject, verdict, .. } = review;
    let id = &subject.key.id;
    let proofs = if verdict.assertions.is_empty() { String::new() } else { format!(" (proofs {})", verdict.tally()) };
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
pub(super) fn harmless_in_a_commit(text: &str) -> String {
    const ACTED_ON: &str = r"(?i-u)[#!][0-9]|\B@|gh-[0-9]|/(issues|pulls?)/|\[ *(skip|ci|no|actions)\b|skip-checks";
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(ACTED_ON).expect("the pattern is valid"));
    let escape_first = |found: &regex::Captures<'_>| format!("{}{}", found[0][..1].escape_unicode(), &found[0][1..]);
    PATTERN.replace_all(&visible(text), escape_first).into_owned()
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
