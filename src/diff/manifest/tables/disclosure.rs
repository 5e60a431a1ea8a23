//! The prose in which a service tells of its outbound traffic.

use std::collections::HashSet;

use crate::diff::change::Effect::{Narrows, Neutral, Unknown, Widens};
use crate::diff::manifest::edit::{Edit, Said};
use crate::diff::nodes::{self, bounded, text};

/// A disclosure, not a filter. Striking out a word such as "never" discloses more, so only a host's name narrows.
pub fn reaches(edit: &Edit<'_>) -> Option<Said> {
    let (old, new) = edit.texts();
    let (before, after) = (phrases(old), phrases(new));
    let is_host = |phrase: &Vec<&str>| matches!(phrase[..], [word] if word.contains('.'));
    let reworded = |effect| edit.say_was(effect, "{who} says that it reaches {value}");
    Some(match (before.is_empty(), after.is_empty()) {
        _ if edit.holds_a_table() => edit.unclassified(),
        _ if before == after => edit.say(Neutral, "{who} has new wording in `{key}`"),
        (_, true) => edit.say(Narrows, "{who} no longer says that it reaches anything"),
        (true, _) => edit.say(Widens, "{who} says that it reaches {it}"),
        _ if !words(new).is_subset(&words(old)) => reworded(Widens),
        _ if after.is_subset(&before) && before.difference(&after).all(is_host) => reworded(Narrows),
        _ => reworded(Unknown),
    })
}

/// The items of a list in prose, each as its words.
fn phrases(prose: Option<&str>) -> HashSet<Vec<&str>> {
    let items = prose.unwrap_or_default().split([',', ';']).flat_map(|item| item.split(" and "));
    items.map(|item| in_words(item).collect::<Vec<_>>()).filter(|phrase| !phrase.is_empty()).collect()
}

/// Prose, but the prose in which an author discloses traffic.
pub fn asks_for(edit: &Edit<'_>) -> Option<Said> {
    let (old, new) = edit.texts();
    let service = edit.row()?;
    let mut known = words(old);
    known.extend(words(text(service, "reaches")));
    let capabilities = ["provides", "speaks"].into_iter().flat_map(|key| nodes::rows(service, key));
    known.extend(capabilities.filter_map(|name| name.as_str()?.split('@').next()));
    let is_host = |word: &&str| word.contains('.') && !known.contains(word);
    match (edit.new, words(new).into_iter().filter(is_host).min()) {
        (None, _) => Some(edit.say(Narrows, "{who} no longer describes its traffic")),
        (_, Some(host)) => {
            Some(edit.state(Widens, format!("{} says that its traffic involves {}", edit.scope.who, bounded(host))))
        }
        _ if edit.scope.fresh => None,
        _ => Some(edit.say_was(Unknown, "{who} describes its traffic as {value}")),
    }
}

fn words(prose: Option<&str>) -> HashSet<&str> {
    in_words(prose.unwrap_or_default()).collect()
}

fn in_words(prose: &str) -> impl Iterator<Item = &str> {
    prose.split_whitespace().map(|word| word.trim_matches([',', '.', ';'])).filter(|word| !word.is_empty())
}
