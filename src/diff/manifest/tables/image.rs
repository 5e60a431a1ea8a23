//! A service's image, digest and tag, which read as one sentence.

use crate::diff::change::Change;
use crate::diff::effect::Effect::{Code, Neutral, Widens};
use crate::diff::image::digest_moved;
use crate::diff::manifest::edit::Edit;
use crate::diff::manifest::field::Rule::Always;
use crate::diff::nodes::bounded;
use crate::diff::tags::TagStep;

pub fn image(edit: &Edit<'_>) -> Option<Change> {
    Some(edit.say_was(Widens, "{who} runs another image, {it}").with_new_image())
}

pub fn digest(edit: &Edit<'_>) -> Option<Change> {
    let tags = edit.beside("tag").map(|tag| bounded(tag.and_then(|tag| tag.as_str()).unwrap_or("no tag")));
    let (who, old, new) = (&edit.scope.who, tags.old, tags.new);
    if edit.texts().1.is_none() {
        return Some(edit.unclassified());
    }
    if edit.differs("image") {
        let change = edit.state(Code, format!("{who}'s other image is tagged {new}"));
        return Some(change.with_new_image().needs_reading_if(true));
    }
    Some(digest_moved(old, new, |what| edit.state(Code, format!("{who}'s image {what}"))))
}

/// Beside a new digest, the digest's sentence names both tags.
///
/// Alone it is held to the same order, or a relabelling in one bump could pass off a new major version in the next.
pub fn tag(edit: &Edit<'_>) -> Option<Change> {
    let (old, Some(new)) = edit.texts() else { return Some(edit.unclassified()) };
    if edit.differs("digest") {
        return None;
    }
    let step = TagStep::between(old.unwrap_or_default(), new);
    let verb = if step == TagStep::Falls { "falls to" } else { "becomes" };
    let change = edit.say_was(Neutral, &format!("{{who}}'s tag {verb} {{it}}, on the same digest"));
    Some(change.needs_reading_if(!step.may_be_routine()))
}

/// The release of the program inside a built image, which the image's own tag need not follow.
pub fn release(edit: &Edit<'_>) -> Option<Change> {
    let (old, new) = edit.texts();
    let step = TagStep::between(old.unwrap_or_default(), new.unwrap_or_default());
    Some(Always(Neutral).judge(edit)?.needs_reading_if(!step.may_be_routine()))
}
