//! Whether a manifest is well formed: its keys, its values and what they refer to.

pub mod fit;
mod known;
pub mod published;

crate::rules! {
    WRONG_SHAPE = Error in Schema, "wrong-shape",
        why: "lemonfiber reads each key as one type, and cannot load a manifest that writes another.",
        fix: "Write the value in the shape that the message names.";
    MISSING_KEY = Error in Schema, "missing-key",
        why: "lemonfiber has no default for it.",
        fix: "Add the key to the table at the line shown.";
    UNKNOWN_VALUE = Undecided in Schema, "unknown-value",
        why: "The format grows in place, so this is either a slip or newer than this version of lfreview.",
        fix: "Correct the spelling, or judge with the pinned lemonfiber.";
}
