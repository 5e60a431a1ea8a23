//! What each part of the comparison of two images takes, and gives.

use crate::diff::change::Change;
use crate::diff::effect::Effect;
use crate::image::{Build, Image};

/// One platform's build, in the image that holds it.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub image: &'a Image,
    pub build: &'a Build,
}

/// A change to a part of an image. `what` completes "pear's image …".
pub fn change(part: &str, effect: Effect, what: impl Into<String>) -> Change {
    Change::new("", part, effect, what)
}
