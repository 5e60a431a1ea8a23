//! The prose in which a service tells of its outbound traffic.

use std::collections::HashSet;
use std::net::Ipv4Addr;

use crate::diff::change::Change;
use crate::diff::effect::Effect::{Narrows, Neutral, Unknown, Widens};
use crate::diff::manifest::edit::Edit;
use crate::diff::nodes::{self, bounded, text};
use crate::diff::wording::on_one_line;
use crate::plugin::document::Node;
use crate::text::listed;

/// A disclosure, not a filter. Striking out a word such as "never" discloses more, so only a host's name narrows.
pub fn reaches(edit: &Edit<'_>) -> Option<Change> {
    let (old, new) = edit.texts();
    let (before, after) = (phrases(old), phrases(new));
    let is_host = |phrase: &Vec<&str>| matches!(phrase[..], [word] if word.contains('.'));
    let reworded = |effect| edit.reworded(effect, "{who} says that it reaches");
    Some(match (before.is_empty(), after.is_empty()) {
        _ if edit.holds_a_table() => edit.unclassified(),
        _ if before == after => reworded(Neutral),
        (_, true) => edit.say(Narrows, "{who} no longer says that it reaches anything"),
        (true, _) => edit.state(Widens, format!("{} says that it reaches {}", edit.scope.who, on_one_line(new?))),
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
pub fn asks_for(edit: &Edit<'_>) -> Option<Change> {
    let (old, new) = edit.texts();
    let service = edit.row()?;
    if edit.new.is_none() {
        return Some(edit.say(Narrows, "{who} no longer describes its traffic"));
    }
    let Some(new) = new else { return Some(edit.unclassified()) };
    let mut known: HashSet<String> = [old, text(service, "reaches")].into_iter().flatten().flat_map(hosts).collect();
    // A capability's name looks like a host's.
    let capabilities = ["provides", "speaks"].into_iter().flat_map(|key| nodes::rows(service, key));
    known.extend(capabilities.filter_map(Node::as_str).flat_map(hosts));
    let added = listed(hosts(new).filter(|host| known.insert(host.clone())), 8);
    match (added.is_empty(), old) {
        (true, _) if edit.scope.fresh => None,
        (true, _) => Some(edit.reworded(Unknown, "{who} describes its traffic as")),
        (false, None) => Some(edit.state(Widens, format!("{} says that its traffic involves {added}", edit.scope.who))),
        (false, Some(_)) => Some(edit.reworded(Widens, &format!("{{who}} says that its traffic involves {added}:"))),
    }
}

/// The host names and addresses in prose, in lower case and without the punctuation around them.
pub fn hosts(prose: &str) -> impl Iterator<Item = String> {
    const FILE_TYPES: [&str; 13] =
        ["json", "yaml", "yml", "toml", "ini", "xml", "conf", "txt", "html", "js", "png", "svg", "webp"];

    let words = prose.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-');
    words.map(|word| bounded(word.trim_matches(['.', '-'])).to_lowercase()).filter(|word| {
        let Some((_, last)) = word.rsplit_once('.') else { return false };
        let is_name = last.len() > 1 && last.starts_with(char::is_alphabetic) && !FILE_TYPES.contains(&last);
        is_name || word.parse::<Ipv4Addr>().is_ok()
    })
}

fn words(prose: Option<&str>) -> HashSet<&str> {
    in_words(prose.unwrap_or_default()).collect()
}

fn in_words(prose: &str) -> impl Iterator<Item = &str> {
    prose.split_whitespace().map(|word| word.trim_matches([',', '.', ';'])).filter(|word| !word.is_empty())
}
