//! A service's image, digest and tag, which read as one sentence.

use crate::diff::change::Effect::{Code, Neutral, Widens};
use crate::diff::change::Rank;
use crate::diff::manifest::edit::{Edit, Said};
use crate::diff::nodes::bounded;
use crate::diff::wording::falls;

pub fn image(edit: &Edit<'_>) -> Option<Said> {
    Some(edit.say_was(Widens, "{who} runs another image, {it}").with_new_image(false))
}

pub fn digest(edit: &Edit<'_>) -> Option<Said> {
    let tags = edit.beside("tag").map(|tag| bounded(tag.and_then(|tag| tag.as_str()).unwrap_or("no tag")));
    let (who, old, new) = (&edit.scope.who, tags.old, tags.new);
    let code = |sentence| edit.state(Code, sentence);
    Some(match edit.texts() {
        (_, None) => edit.unclassified(),
        _ if edit.differs("image") => code(format!("{who}'s other image is tagged {new}")).with_new_image(false),
        _ if falls(old, new) => {
            code(format!("{who}'s image falls back to {new} (was {old})")).ranked(Rank::Top).with_new_image(false)
        }
        _ if old == new => code(format!("{who}'s image digest changes while its tag stays {new}"))
            .ranked(Rank::Top)
            .with_new_image(true),
        _ => code(format!("{who}'s image moves from {old} to {new}")).with_new_image(true),
    })
}

/// Beside a new digest, the digest's sentence names both tags.
pub fn tag(edit: &Edit<'_>) -> Option<Said> {
    match edit.texts() {
        (_, None) => Some(edit.unclassified()),
        _ if edit.differs("digest") => None,
        (Some(old), Some(new)) if falls(old, new) => {
            Some(edit.say_was(Neutral, "{who}'s tag falls to {it}, on the same digest"))
        }
        _ => Some(edit.say_was(Neutral, "{who}'s tag becomes {it}, on the same digest")),
    }
}
