//! What the workstation holds of the forge's conversations.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::actions::remark::Remark;
use crate::catalogue::Commit;
use crate::error::Error;
use crate::forge::{Event, EventKind, Thread};
use crate::plugin::Digest;
use crate::review::queue::{Item, Source};
use crate::tui::message::JobId;
use crate::user::{DraftKey, DraftKind, Drafts, Marks};

/// One contribution's thread, as far as it has been read from the forge.
#[derive(Debug, Default)]
pub struct Conversation {
    /// What the listing said when the thread was asked for. `None` if it must be asked for again.
    pub asked_at: Option<ThreadVersion>,
    pub job_id: Option<JobId>,
    pub thread: Option<Thread>,
    /// Why `thread` is missing or old.
    pub failure: Option<Error>,
    /// The events that were unread when the tab was opened. They stay marked while this review is on screen.
    pub new_this_visit: HashSet<Digest>,
}

/// Changes whenever a pull request's thread does: its head, when it was updated, and when it was last remarked on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadVersion(Option<Commit>, Option<(Option<Timestamp>, Option<Timestamp>)>);

impl ThreadVersion {
    pub fn of(source: &Source) -> Self {
        Self(source.head(), source.pull().map(|pull| (pull.updated_at, pull.activity.last_remark_at)))
    }
}

impl Conversation {
    /// What other people wrote or pushed, and the reviewer has not been shown.
    pub fn unread<'a>(&'a self, marks: &'a Marks) -> impl Iterator<Item = Digest> {
        let others = self.thread.iter().flat_map(|thread| {
            thread.events.iter().filter(|event| thread.viewer.as_ref() != Some(&event.author) && is_news(event))
        });
        others.map(Event::digest).filter(|digest| !marks.is_read(digest))
    }
}

/// A push shows in the diff, and an empty description has nothing to read.
fn is_news(event: &Event) -> bool {
    !event.is_push() && (event.kind != EventKind::Description || !event.body.trim().is_empty())
}

/// Names a contribution in the reviewer's own files. A pull request's address tells one catalogue from another.
pub fn lasting_name(item: &Item) -> String {
    item.source.pull().map_or_else(|| item.source.label(), |pull| pull.url.clone())
}

pub fn draft_key(item: &Item, kind: DraftKind) -> DraftKey {
    DraftKey::new(&lasting_name(item), kind)
}

pub fn kind_of(remark: &Remark) -> DraftKind {
    match remark {
        Remark::Reply => DraftKind::Reply,
        Remark::Notes | Remark::RequestChanges => DraftKind::Review,
        Remark::Approve => DraftKind::Approval,
        Remark::Close => DraftKind::Closing,
        Remark::Dismiss(_) => DraftKind::Dismissal,
    }
}

/// The drafts that are done with once `text` is sent. One that has grown while it was on its way is not.
pub fn drafts_of(drafts: &Drafts, item: &Item, remark: &Remark, text: &str) -> Vec<DraftKey> {
    let mut keys = vec![draft_key(item, kind_of(remark))];
    if kind_of(remark) == DraftKind::Review {
        keys.push(draft_key(item, DraftKind::Notes));
    }
    keys.retain(|key| drafts.get(key).is_none_or(|draft| text.contains(draft.trim())));
    keys
}
