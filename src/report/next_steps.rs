//! What a contributor does about a report: reproduce it, mend it, and update the pull request.

use super::marks::Mark;
use super::{Group, Line, Section, Weight, lists_plugins};
use crate::finding::Stage;
use crate::review::{ChangeKind, CommitStatus, Listed, Review};

/// For a change that does not pass.
pub(super) fn for_review(review: &Review) -> Option<Group> {
    let obstacle = review.verdict.obstacle()?;
    if review.comparison.changes.is_empty() || review.subject.change == ChangeKind::Remove {
        return None;
    }
    let is_in_the_plugin = obstacle.stage != Stage::Bundle && !obstacle.path.as_deref().is_some_and(lists_plugins);
    let (reproduce, update) = match &review.subject.new {
        Some(listed) if is_in_the_plugin => {
            let reproduce = format!("lfreview check {} --to {}", listed.origin(), listed.revision());
            let name_it = match listed {
                Listed::Entry(entry) => format!("put the new commit in `revision` of `plugins/{}.toml`", entry.id),
                Listed::Pin(pin) => format!("write the pin again with `lfreview pin {}`", pin.id),
            };
            (reproduce, format!("Push the fix to the plugin's repository, {name_it}, and push that to this branch"))
        }
        _ => ("lfreview --ci --base main".to_owned(), "Commit the fix on this branch, and push it".to_owned()),
    };
    let lines =
        [format!("To see this on your machine, run `{reproduce}`"), format!("{update}. The checks then run again")];
    Some(Group::new("What to do next", Weight::ToFix, lines.map(|text| Line::new(Mark::PLAIN, text))))
}

/// The reviewer would ask for these, so the report does first. They change no verdict.
pub(super) fn for_commits(commits: &CommitStatus) -> Option<Section> {
    let mut lines = Vec::new();
    for omission in commits.omissions() {
        lines.push(Line::new(Mark::WARNING, format!("There is {omission}")));
    }
    lines.last_mut()?.remedy =
        Some("Run `git rebase --signoff --gpg-sign main`, then `git push --force-with-lease`.".to_owned());
    Some(Section::titled("Each commit needs a sign-off and a signature", lines).urgent())
}
