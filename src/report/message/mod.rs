//! What is written into git and onto the forge.

mod commit;
mod note;
mod pull;
mod title;

pub use self::commit::commit_body;
pub use self::note::{Quotation, note};
pub use self::pull::{pull_body, request_for_changes};
pub use self::title::Title;
