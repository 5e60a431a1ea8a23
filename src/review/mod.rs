//! The queue, and one pipeline from a proposed change to its [`Review`].
//!
//! A contribution, a change in the work tree and a branch about to be written are all a [`Proposal`].
//! The workstation, `--ci`, `diff`, `list` and the writing commands all pass it to [`review`]. Start there.

mod audit;
mod broken_entries;
mod built_source;
mod catalogue_diff;
mod commit_status;
mod documents;
mod evidence;
mod fence;
pub mod folders;
mod image_files;
mod images;
mod judges;
mod pin_candidate;
mod proposal;
pub mod queue;
mod quote;
mod released;
#[expect(clippy::module_inception, reason = "the pipeline's one function is `review`")]
mod review;
mod routine;
mod since_read;
mod snapshot;
pub mod target;
mod verdict;
mod workspace;

pub use self::audit::{Audit, Scope, Shard};
pub use self::commit_status::CommitStatus;
pub use self::documents::Document;
pub use self::evidence::{Evidence, Lineage, OFFLINE};
pub use self::image_files::{FilesRequest, ImageFiles};
pub use self::images::{Images, Lookup};
pub use self::judges::{JudgeChoice, JudgeKind, JudgeName, Judges, NO_ANSWER};
pub use self::pin_candidate::PinCandidate;
pub use self::proposal::{Actor, ChangeKind, Listed, Proposal, Subject, SubjectKey, SubjectKind, draft};
pub use self::quote::Quote;
pub use self::released::Released;
pub use self::review::{OnProgress, Progress, Review, review};
pub use self::since_read::SinceRead;
pub use self::snapshot::Snapshot;
pub use self::verdict::Verdict;
pub use self::workspace::{Activity, Options, Workspace};
