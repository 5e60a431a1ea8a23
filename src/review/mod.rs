//! Builds the queue, and one value that holds the whole review of a change.
//!
//! A contribution, a change in the work tree and a branch about to be written are all a
//! [`Proposal`]. The workstation, `--ci` and the writing commands judge one the same way.

mod actor;
mod assess;
mod audit;
mod changeset;
mod commit_status;
mod core;
mod documents;
pub mod draft;
mod evidence;
mod fallout;
mod judges;
mod meaning;
mod parallel;
mod pinned;
mod proposal;
pub mod queue;
mod snapshot;
mod subject;
mod verdict;
mod workspace;

pub use self::actor::Actor;
pub use self::assess::Review;
pub use self::audit::{Audit, Scope, Shard};
pub use self::commit_status::CommitStatus;
pub use self::documents::Document;
pub use self::evidence::{Evidence, Lineage, OFFLINE};
pub use self::judges::{JudgeChoice, JudgeName};
pub use self::pinned::NO_ANSWER;
pub use self::proposal::{Paperwork, Proposal};
pub use self::snapshot::Snapshot;
pub use self::subject::{ChangeKind, Listed, Subject, SubjectKey, SubjectKind};
pub use self::verdict::Verdict;
pub use self::workspace::{Options, Progress, Workspace};
