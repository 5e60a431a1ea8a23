//! The help: every key, every sign, and the catalogue's own words.

use strum::{EnumMessage, IntoEnumIterator};

use super::{Row, section, signs};
use crate::report::Attention;
use crate::tui::keys::{Action, Keymap, TABLE};

/// docs/glossary.md has the rest.
const WORDS: [(&str, &str); 20] = [
    ("operator", "Someone who runs lemonfiber, and installs plugins"),
    ("origin", "The git repository in which a plugin is published"),
    ("entry, bump", "An entry lists one plugin at one commit. A bump moves it to another."),
    ("bundle, pin", "The bundle is the plugins that ship inside lemonfiber. A pin is one of them, at one commit."),
    ("release train", "The automated job that moves the pins of plugins released with lemonfiber"),
    ("target", "The lemonfiber that the catalogue names to judge its plugins"),
    ("judge", "What checks a plugin: the target itself once it is installed, and lfreview's built-in checks"),
    ("manifest", "plugin.toml, which says what a plugin's services are and what they may do"),
    ("image, digest", "The packaged software that a service runs, and the hash by which the manifest names it"),
    ("SBOM", "The publisher's own list of the packages in an image"),
    ("capability", "Something that a service or lemonfiber does for others, such as media.serve or recipe.run"),
    ("form", "One of the ready-made selections of services that an operator can run"),
    ("serial", "The number of a release, which rises with each one"),
    ("recording", "A request to a service and its answer, saved as JSON"),
    ("recipe", "Requests that lemonfiber sends for a plugin, such as to create its first account"),
    ("fetch", "The check that the commit is on a branch of the origin"),
    ("schema", "The check that the manifest fits the format"),
    ("proofs", "The check that each statement in the manifest, or assertion, holds on its recording"),
    ("reach", "The check that recipes send values only where the manifest declares"),
    ("image", "The check that each image is at its registry, under its digest"),
];

pub fn of_help(keymap: &Keymap) -> Vec<Row> {
    let key = keymap.label(Action::PageDown);
    let mut rows =
        vec![Row::plain(format!("After the keys come the signs, and then the words. {key} scrolls a page."))];
    for group in TABLE.chunk_by(|a, b| a.0 == b.0) {
        let keys = group.iter().map(|(_, action, _, help)| Row::keyed(keymap.labels(*action).join(" "), help));
        section(&mut rows, group[0].0.to_string(), keys);
    }
    let attentions = Attention::iter().map(|attention| {
        Row::said(attention.mark(), format!("{:18} {}", attention.label(), attention.get_message().unwrap_or_default()))
    });
    section(&mut rows, "How much attention a row of the queue needs", attentions);
    for (heading, signs) in signs::legend() {
        section(&mut rows, heading, signs.into_iter().map(|(mark, meaning)| Row::said(mark, meaning)));
    }
    section(&mut rows, "Words", WORDS.map(|(word, meaning)| Row::keyed(word, meaning)));
    rows
}
