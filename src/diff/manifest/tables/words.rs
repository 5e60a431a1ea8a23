//! Text that an operator reads: labels, reasons for an approval, and instructions.

use std::collections::HashSet;

use super::disclosure::hosts;
use crate::diff::change::{Change, Kin, Rank};
use crate::diff::effect::Effect::{Neutral, Unknown};
use crate::diff::manifest::edit::Edit;
use crate::diff::manifest::field::{Field, custom};
use crate::diff::routine::Routine;
use crate::diff::wording::on_one_line;

/// A short value that is only shown.
pub const fn label(key: &'static str) -> Field {
    custom(key, |edit| Some(if_directing(edit).unwrap_or_else(|| edit.plainly(Neutral)))).routine(&[Routine::Label])
}

/// A description that is only shown.
pub const fn prose(key: &'static str) -> Field {
    custom(key, reworded).ranked(Rank::Low).routine(&[Routine::Label])
}

/// The reason on which an operator approves something.
pub const fn reason(key: &'static str) -> Field {
    custom(key, |edit| {
        Some(if_directing(edit).unwrap_or_else(|| edit.reworded(Neutral, "{who} tells the operator, in `{key}`:")))
    })
}

pub fn reworded(edit: &Edit<'_>) -> Option<Change> {
    Some(if_directing(edit).unwrap_or_else(|| new_wording(edit)))
}

pub fn new_wording(edit: &Edit<'_>) -> Change {
    edit.say(Neutral, "{who} has new wording in `{key}`").akin(Kin::Reworded)
}

/// Text that an operator is told to follow, or that asks them for something. It is never cut.
pub fn instruction(edit: &Edit<'_>, lead: &str) -> Change {
    let (old, new) = edit.texts();
    let was = old.map(|old| format!(" (was \"{}\")", on_one_line(old))).unwrap_or_default();
    match (edit.new, new) {
        (None, _) => edit.state(Unknown, edit.fill("{who} no longer has `{key}`") + &was),
        (_, None) => edit.unclassified(),
        (_, Some(new)) => {
            edit.state(Unknown, format!("{} \"{}\"{was}", edit.fill(lead), on_one_line(new))).ranked(Rank::Top)
        }
    }
}

/// The line for text that has stopped being a mere label, since it sends its reader somewhere or is not text.
pub fn if_directing(edit: &Edit<'_>) -> Option<Change> {
    if edit.holds_a_table() {
        return Some(edit.unclassified());
    }
    let (old, new) = edit.texts();
    let known: HashSet<&str> = old.unwrap_or_default().split_whitespace().collect();
    // Beside a command that was already there, any new word may be its argument.
    let has_command = new?.split_whitespace().any(is_command);
    let directs = new?.split_whitespace().any(|word| !known.contains(word) && (has_command || is_link(word)));
    if !directs && !names_a_new_host(edit) {
        return None;
    }
    Some(instruction(edit, "{who} has a link or a command in `{key}`:"))
}

/// A bare host name or an email address sends its reader somewhere too.
fn names_a_new_host(edit: &Edit<'_>) -> bool {
    let (Some(old), Some(new)) = edit.texts() else { return false };
    let known: HashSet<String> = hosts(old).collect();
    // A capability's name looks like a host's.
    hosts(new).any(|host| !known.contains(&host) && !edit.index.new.providers.contains_key(host.as_str()))
}

fn is_link(word: &str) -> bool {
    let has_host_and_path = word.split_once('/').is_some_and(|(host, _)| host.trim_matches('.').contains('.'));
    word.contains("//") || word.contains("www.") || has_host_and_path
}

fn is_command(word: &str) -> bool {
    const COMMANDS: [&str; 10] = ["|", "&&", "sudo", "curl", "wget", "sh", "bash", "docker", "chmod", "rm"];
    word.contains("$(") || COMMANDS.contains(&word.trim_matches(['`', '"', '\'', '(', ')']))
}
