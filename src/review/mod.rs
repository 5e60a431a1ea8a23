//! Builds the queue, and one value that holds the whole review of a change.
//!
//! A contribution, a change in the work tree and a branch about to be written are all a
//! [`Proposal`]. The workstation, `--ci` and the writing commands judge one the same way.

mod assess;
mod audit;
mod changeset;
mod core;
mod desk;
mod documents;
pub mod draft;
mod evidence;
mod fallout;
mod judges;
mod meaning;
mod mover;
mod parallel;
mod pinned;
mod proposal;
pub mod queue;
mod snapshot;
mod subject;
mod submission;
mod verdict;

pub use self::assess::Review;
pub use self::audit::{Audit, Scope, Shard};
pub use self::desk::{Desk, Options, Progress};
pub use self::documents::Document;
pub use self::evidence::{Evidence, Lineage, OFFLINE};
pub use self::judges::{JudgeChoice, JudgeName};
pub use self::mover::Mover;
pub use self::pinned::NO_ANSWER;
pub use self::proposal::{Paperwork, Proposal};
pub use self::snapshot::Snapshot;
pub use self::subject::{ChangeKind, Listed, Subject, SubjectKey, SubjectKind};
pub use self::submission::Submission;
pub use self::verdict::Verdict;
