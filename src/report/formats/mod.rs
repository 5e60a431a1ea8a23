//! One file a format.

pub mod github;
pub mod human;
pub mod json;
pub mod markdown;

use crate::text::visible;

/// Visible text that no Actions runner takes for a command, whichever format a job prints.
///
/// The runner also obeys a line that starts with `::`, so every line here starts with a mark.
fn inert(text: &str) -> String {
    visible(text).replace("##[", r"##\u{5b}")
}

#[cfg(test)]
mod tests;
