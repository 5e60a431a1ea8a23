//! What a service is handed: its variables, and the secrets for its upstream.

use crate::diff::change::{Change, Rank};
use crate::diff::effect::Effect::{Narrows, Unknown, Widens};
use crate::diff::index::ManifestIndex;
use crate::diff::manifest::edit::Edit;
use crate::diff::nodes::{bounded, has_only, text};
use crate::plugin::document::Node;
use crate::plugin::flows::Source;
use crate::text::{counted, listed};

const SETTING_KEYS: [&str; 6] = ["setting", "default", "one_of", "needs", "recorded_with", "was"];

/// Where one variable's value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Handed<'a> {
    Constant,
    Setting(&'a str),
    Secret(&'a str),
    Address { of: &'a str, files: Option<&'a Node>, native: Option<&'a Node> },
    Unrecognised,
}

impl<'a> Handed<'a> {
    fn of(node: &'a Node) -> Self {
        match (text(node, "secret"), text(node, "url_of"), text(node, "setting")) {
            _ if node.as_table().is_none() => Self::Constant,
            (Some(id), ..) if has_only(node, &["secret"]) => Self::Secret(bounded(id)),
            (_, Some(of), _) if has_only(node, &["url_of", "files", "native"]) => {
                Self::Address { of, files: node.get("files"), native: node.get("native") }
            }
            (.., Some(setting)) if has_only(node, &SETTING_KEYS) => Self::Setting(bounded(setting)),
            _ => Self::Unrecognised,
        }
    }

    fn describe(self, index: &ManifestIndex<'_>) -> String {
        match self {
            Self::Secret(id) => index.secret(id).describe(id),
            Self::Setting(name) => format!("the operator's setting {name}"),
            Self::Address { of, files, native } => {
                let files = files.and_then(Node::as_str).map(|files| format!(" for {}", bounded(files)));
                let native = native.and_then(Node::as_str).map(|api| format!("{} ", bounded(api)));
                format!("the {}address of {}{}", native.unwrap_or_default(), bounded(of), files.unwrap_or_default())
            }
            Self::Constant | Self::Unrecognised => "a constant".to_owned(),
        }
    }

    /// Whether this is the address `old` again, given out no more freely.
    fn is_within(self, old: Self) -> bool {
        match (self, old) {
            (Self::Address { of, files, native }, Self::Address { of: was, files: had, native: spoke }) => {
                of == was && (had.is_none() || files == had) && (native.is_none() || native == spoke)
            }
            _ => false,
        }
    }
}

/// No constant or setting is harmless: one variable can turn off a service's authentication.
pub fn variable(edit: &Edit<'_>) -> Option<Change> {
    use Handed::{Address, Constant, Secret, Setting, Unrecognised};
    let (old, new) = (edit.old.map(Handed::of), edit.new.map(Handed::of));
    let (who, variable) = (&edit.scope.who, &edit.scope.key);
    let gets = |effect, new: Handed<'_>| {
        let was = old.map(|old| format!(" (was {})", old.describe(&edit.index.old))).unwrap_or_default();
        edit.state(effect, format!("{who} gets {} as {variable}{was}", new.describe(&edit.index.new)))
    };
    let loses = |effect, old: Handed<'_>| {
        edit.state(effect, format!("{who} no longer gets {} as {variable}", old.describe(&edit.index.old)))
    };
    Some(match (old, new) {
        (_, Some(Unrecognised)) | (Some(Unrecognised), None) => edit.unclassified(),
        (Some(old), Some(new)) if new.is_within(old) => gets(Narrows, new),
        (_, Some(new @ Secret(id))) if matches!(edit.index.new.secret(id), Source::Credential(_)) => {
            gets(Widens, new).ranked(Rank::High)
        }
        (_, Some(new @ (Secret(_) | Address { .. }))) => gets(Widens, new),
        (Some(old @ (Secret(_) | Address { .. })), None) => loses(Narrows, old),
        _ if edit.scope.fresh => return None,
        (Some(old @ Setting(_)), None) => loses(Unknown, old),
        (Some(old), Some(new @ Setting(_))) if old == new => setting(edit),
        (_, Some(new @ Setting(_))) => gets(Unknown, new),
        (_, Some(Constant) | None) => edit.plainly(Unknown),
    })
}

/// The same setting on other terms.
fn setting(edit: &Edit<'_>) -> Change {
    let terms =
        |key| Edit { old: edit.old.and_then(|old| old.get(key)), new: edit.new.and_then(|new| new.get(key)), ..*edit };
    let changed: Vec<_> = SETTING_KEYS.into_iter().filter(|key| terms(key).old != terms(key).new).collect();
    match changed[..] {
        ["default"] if terms("default").new.is_some() => {
            terms("default").say_was(Unknown, "{who}'s {key} defaults to {value}")
        }
        _ => edit.say(Unknown, &format!("{{who}} changes the terms of {{key}}: {}", changed.join(", "))),
    }
}

/// A new service's constants and settings, in one line.
pub fn overview(edit: &Edit<'_>) -> Option<Change> {
    let variables = edit.new?.as_table()?.iter();
    let plain = variables.filter(|(_, node)| matches!(Handed::of(node), Handed::Constant | Handed::Setting(_)));
    let names: Vec<_> = plain.map(|(name, _)| bounded(name)).collect();
    let sentence = format!("{} sets {}: {}", edit.scope.who, counted(names.len(), "variable"), listed(&names, 3));
    if names.is_empty() { None } else { Some(edit.state(Unknown, sentence)) }
}

pub fn upstream(edit: &Edit<'_>) -> Option<Change> {
    let (who, field) = (&edit.scope.who, &edit.scope.key);
    Some(match (edit.old.map(Handed::of), edit.new.map(Handed::of)) {
        (_, Some(new @ Handed::Secret(_))) => {
            edit.state(Widens, format!("{who} gets {} as its upstream's {field}", new.describe(&edit.index.new)))
        }
        (Some(old @ Handed::Secret(_)), None) => {
            edit.state(Narrows, format!("{who} no longer gets {} as {field}", old.describe(&edit.index.old)))
        }
        _ => edit.unclassified(),
    })
}
