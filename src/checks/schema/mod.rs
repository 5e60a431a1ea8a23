//! Whether a manifest is well formed: its keys, its values and what they refer to.

pub mod assertions;
pub mod claims;
pub mod contributions;
mod examples;
pub mod fit;
pub mod identities;
mod keys;
mod known;
pub mod older;
pub mod placeholders;
pub mod points;
pub mod published;
pub mod references;
pub mod services;
pub mod vocabulary;

use super::case::quoted;
use crate::finding::Finding;

crate::rules! {
    WRONG_SHAPE = Error in Schema, "wrong-shape",
        why: "lemonfiber reads each key as one type, and cannot load a manifest that writes another.",
        fix: "Write the value in the shape that the message names.";
    MISSING_KEY = Error in Schema, "missing-key",
        why: "lemonfiber has no default for it.",
        fix: "Add the key to the table at the line shown.";
    INVALID_VALUE = Error in Schema, "invalid-value",
        why: "The value has the right type, but lemonfiber refuses it.",
        fix: "Write a value of the form that the message describes.";
    DUPLICATE_ID = Error in Schema, "duplicate-id",
        why: "With two rows of one identity, a reader may trust one while lemonfiber uses the other.",
        fix: "Rename or delete one of them.";
    UNKNOWN_VALUE = Undecided in Schema, "unknown-value",
        why: "The format grows in place, so this is either a slip or newer than this version of lfreview.",
        fix: "Correct the spelling. If the word is new, run again with `--judge pinned`.";
}

fn unknown_value(key: &str, word: &str, words: &[&str]) -> Finding {
    let message = format!("`{key}` is {}, but this version knows only {}", quoted(word), words.join(", "));
    known::suggesting(UNKNOWN_VALUE.found(message), word, words.iter().copied())
}

#[cfg(test)]
mod tests;
