//! A pull request's conversation: its description, then comments, reviews and pushes in order.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Forge;
use super::pull::{WireUser, login};
use super::turn::own_objection_at;
use crate::catalogue::Commit;
use crate::error::Result;
use crate::plugin::Digest;

/// Everything that was said and pushed, oldest first. The first event is the description.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    pub events: Vec<Event>,
    /// The login of the reviewer who read it.
    pub viewer: Option<String>,
}

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// A login. For a commit on GitHub it is the name that the commit claims, and so is the time.
    pub author: String,
    pub at: Timestamp,
    pub kind: EventKind,
    /// Markdown, whole.
    #[serde(default)]
    pub body: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Description,
    Comment,
    LineComment {
        path: String,
        line: Option<u64>,
    },
    /// A review that is `dismissed` no longer counts for or against the merge.
    Review {
        stance: Stance,
        commit: Option<Commit>,
        dismissed: bool,
    },
    Push {
        commits: Vec<Commit>,
        forced: bool,
    },
}

/// What a review says about merging.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    Approve,
    RequestChanges,
    Comment,
}

impl Thread {
    /// What people other than the reviewer have said, short of approving.
    pub fn remarks(&self) -> impl Iterator<Item = &Event> {
        let by_others = self.events.iter().filter(|event| self.viewer.as_ref() != Some(&event.author));
        by_others.filter(|event| event.is_a_persons_remark() && !event.is_approval())
    }

    /// When the reviewer made a request for changes that still stands.
    pub fn own_objection_at(&self) -> Option<Timestamp> {
        own_objection_at(&self.events, self.viewer.as_deref())
    }
}

impl Event {
    /// What its read mark is kept under. An edit changes it, so an edited comment is unread again.
    pub fn digest(&self) -> Digest {
        let commits = match &self.kind {
            EventKind::Push { commits, .. } => commits.as_slice(),
            _ => &[],
        };
        Digest::of(format!("{} {} {commits:?}\n{}", self.at, self.author, self.body).as_bytes())
    }

    pub(super) fn is_a_persons_remark(&self) -> bool {
        !self.is_push() && self.kind != EventKind::Description && !self.author.ends_with("[bot]")
    }

    pub(super) fn is_approval(&self) -> bool {
        matches!(self.kind, EventKind::Review { stance: Stance::Approve, .. })
    }

    pub fn is_push(&self) -> bool {
        matches!(self.kind, EventKind::Push { .. })
    }
}

impl EventKind {
    /// A review, by its `state` as either forge spells it. `None` for one that is asked for, or not sent yet.
    pub(super) fn of_review(state: &str, commit: Option<Commit>, dismissed: bool) -> Option<Self> {
        let (stance, dismissed) = match state {
            "APPROVED" => (Stance::Approve, dismissed),
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => (Stance::RequestChanges, dismissed),
            "COMMENTED" | "COMMENT" => (Stance::Comment, false),
            // GitHub no longer says what a dismissed review was.
            "DISMISSED" => (Stance::Comment, true),
            _ => return None,
        };
        Some(Self::Review { stance, commit, dismissed })
    }
}

/// An entry of the forge's timeline. Reviews are read from their own list, which says more about them.
pub enum TimelineEntry {
    Event(Event),
    Review(u64),
}

/// A review that was sent, with the forge's id for it.
pub struct SentReview {
    pub id: u64,
    /// How many, where the forge says.
    pub line_comments: usize,
    pub event: Event,
}

impl Forge {
    /// As it is now. It is also kept for [`Self::cached_thread`].
    pub fn thread(&self, number: u64) -> Result<Thread> {
        let wire = self.wire_pull(number)?;
        let reviews = self.reviews(number)?;
        let line_comments = (self.dialect.line_comments)(self, number, &reviews)?;
        let mut events = vec![wire.description()];
        events.extend(self.events(number, reviews, line_comments)?);
        let thread = Thread { events, viewer: self.viewer()?.map(str::to_owned) };
        self.api.store.save(&self.thread_key(number), &thread);
        Ok(thread)
    }

    /// As it was last read, with no connection.
    pub fn cached_thread(&self, number: u64) -> Option<Thread> {
        self.api.store.load(&self.thread_key(number))
    }

    fn thread_key(&self, number: u64) -> String {
        format!("thread {}", self.address().url(&format!("pulls/{number}"), &[]))
    }

    /// Oldest first.
    pub(super) fn reviews(&self, number: u64) -> Result<Vec<SentReview>> {
        let url = self.address().url(&format!("pulls/{number}/reviews"), &[self.dialect.full_page]);
        let reviews: Vec<WireReview> = self.api.counted_items(&url, &format!("read the reviews of #{number}"))?;
        let mut reviews: Vec<SentReview> = reviews.into_iter().filter_map(WireReview::sent).collect();
        // A review gets its id when it is begun, which may be long before it is sent.
        reviews.sort_by_key(|review| review.event.at);
        Ok(reviews)
    }

    /// The timeline's order is kept, because times are whole seconds and a commit's is only a claim.
    pub(super) fn events(
        &self,
        number: u64,
        mut reviews: Vec<SentReview>,
        mut line_comments: Vec<WireLineComment>,
    ) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for entry in (self.dialect.timeline)(self, number, &reviews)? {
            match entry {
                TimelineEntry::Event(event) => events.push(event),
                TimelineEntry::Review(id) => {
                    events.extend(reviews.extract_if(.., |review| review.id == id).map(|review| review.event));
                    let its_own = line_comments.extract_if(.., |comment| comment.pull_request_review_id == Some(id));
                    events.extend(its_own.map(Event::from));
                }
            }
        }
        // The timeline leaves out replies to comments on lines.
        let reviews = reviews.into_iter().map(|review| review.event);
        for event in reviews.chain(line_comments.into_iter().map(Event::from)) {
            let place = events.iter().rposition(|earlier| earlier.at <= event.at).map_or(0, |earlier| earlier + 1);
            events.insert(place, event);
        }
        Ok(events)
    }

    /// Every page of one of a pull request's lists.
    pub(super) fn list<T: DeserializeOwned>(&self, path: &str, number: u64) -> Result<Vec<T>> {
        let url = self.address().url(path, &[self.dialect.full_page]);
        // Gitea answers `null` for some empty lists.
        let pages: Vec<Option<Vec<T>>> = self.api.pages(url, &format!("read the conversation of #{number}"))?;
        Ok(pages.into_iter().flatten().flatten().collect())
    }
}

#[derive(Deserialize)]
pub(super) struct WireReview {
    id: u64,
    user: Option<WireUser>,
    state: String,
    body: Option<String>,
    commit_id: Option<String>,
    pub submitted_at: Option<Timestamp>,
    /// Only Gitea gives this and the next.
    #[serde(default)]
    dismissed: bool,
    #[serde(default)]
    comments_count: usize,
}

impl WireReview {
    fn sent(self) -> Option<SentReview> {
        let commit = self.commit_id.and_then(|commit| commit.parse().ok());
        let event = Event {
            kind: EventKind::of_review(&self.state, commit, self.dismissed)?,
            author: login(self.user),
            at: self.submitted_at.unwrap_or_default(),
            body: self.body.unwrap_or_default(),
        };
        Some(SentReview { id: self.id, line_comments: self.comments_count, event })
    }
}

#[derive(Deserialize)]
pub struct WireLineComment {
    pull_request_review_id: Option<u64>,
    user: Option<WireUser>,
    created_at: Timestamp,
    body: String,
    path: String,
    /// GitHub's name for the line. Its `position` counts the lines of a diff.
    original_line: Option<u64>,
    /// Gitea's name for the line, or 0 on the old side.
    position: Option<u64>,
}

impl From<WireLineComment> for Event {
    fn from(wire: WireLineComment) -> Self {
        let line = wire.original_line.or(wire.position).filter(|line| *line > 0);
        let kind = EventKind::LineComment { path: wire.path, line };
        Self { author: login(wire.user), at: wire.created_at, kind, body: wire.body }
    }
}
