//! Pure functions from two revisions of a plugin to what changed, and what that means.
