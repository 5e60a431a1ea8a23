//! The conversations and CI of a hundred pull requests in one request, without their text.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::catalogue::Commit;
use crate::error::Result;
use crate::forge::activity::{Observed, Survey};
use crate::forge::api::{Api, MOST_PAGES};
use crate::forge::ci::CiState;
use crate::forge::graphql::{Nodes, Oid};
use crate::forge::pull::{Pull, WireUser, login};
use crate::forge::thread::{Event, EventKind};

const QUERY: &str = "
query Survey($owner: String!, $name: String!, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    pullRequests(states: OPEN, first: 100, after: $after, orderBy: {field: UPDATED_AT, direction: DESC}) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number
        headRefOid
        latestOpinionatedReviews(first: 20) { nodes { ...review body } }
        reviews(last: 10, states: COMMENTED) { nodes { ...review } }
        comments(last: 10) { nodes { author { __typename login } createdAt } }
        commits(last: 1) { nodes { commit { committedDate statusCheckRollup { state } } } }
      }
    }
  }
}
fragment review on PullRequestReview { author { __typename login } state submittedAt commit { oid } }";

/// Reads the most recently updated hundred first, and stops once it has seen all that are `wanted`.
pub fn survey(api: &Api, wanted: &[&Pull]) -> Result<Option<Survey>> {
    if api.missing_token().is_some() {
        return Ok(None);
    }
    let mut survey = Survey::default();
    let mut unseen: Vec<u64> = wanted.iter().map(|pull| pull.number).collect();
    let mut after = None;
    for _ in 0..MOST_PAGES {
        let variables = json!({"owner": api.address.owner(), "name": api.address.name(), "after": after});
        // A fine-grained token may not read checks.
        let data: Data = api.graphql_partial(QUERY, variables, "read whose turn each pull request is")?;
        let page = data.repository.pull_requests;
        survey.viewer = Some(data.viewer.login);
        for node in page.nodes {
            unseen.retain(|number| *number != node.number);
            survey.pulls.insert((node.number, node.head_ref_oid), node.observed());
        }
        if unseen.is_empty() || !page.page_info.has_next_page {
            break;
        }
        after = page.page_info.end_cursor;
    }
    Ok(Some(survey))
}

#[derive(Deserialize)]
struct Data {
    viewer: WireUser,
    repository: Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    pull_requests: Page,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    page_info: PageInfo,
    nodes: Vec<PullNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullNode {
    number: u64,
    head_ref_oid: Commit,
    latest_opinionated_reviews: Nodes<ReviewNode>,
    reviews: Nodes<ReviewNode>,
    comments: Nodes<CommentNode>,
    commits: Nodes<Option<PullCommitNode>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReviewNode {
    author: Option<WireUser>,
    state: String,
    submitted_at: Option<Timestamp>,
    commit: Option<Oid>,
    #[serde(default)]
    body: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommentNode {
    author: Option<WireUser>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct PullCommitNode {
    commit: CommitNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommitNode {
    committed_date: Timestamp,
    status_check_rollup: Option<Rollup>,
}

#[derive(Deserialize)]
struct Rollup {
    state: String,
}

impl PullNode {
    fn observed(self) -> Observed {
        let mut events = Vec::new();
        let mut ci = CiState::None;
        if let Some(PullCommitNode { commit }) = self.commits.nodes.into_iter().flatten().last() {
            ci = match commit.status_check_rollup.as_ref().map(|rollup| rollup.state.as_str()) {
                Some("SUCCESS") => CiState::Passed,
                Some("PENDING") => CiState::Pending,
                // An expected check may be waiting for the reviewer to allow it.
                Some("EXPECTED") | None => CiState::None,
                Some(_) => CiState::Failed,
            };
            let kind = EventKind::Push { commits: vec![self.head_ref_oid], forced: false };
            events.push(Event { author: String::new(), at: commit.committed_date, kind, body: String::new() });
        }
        for review in self.latest_opinionated_reviews.nodes.into_iter().chain(self.reviews.nodes) {
            // A commit that a forced push removed is named no more, and is not the head.
            let commit = review.commit.map_or(Commit([0; 20]), |commit| commit.oid);
            if let Some((kind, at)) = EventKind::of_review(&review.state, Some(commit), false).zip(review.submitted_at)
            {
                events.push(Event { author: login(review.author), at, kind, body: review.body });
            }
        }
        for CommentNode { author, created_at: at } in self.comments.nodes {
            events.push(Event { author: login(author), at, kind: EventKind::Comment, body: String::new() });
        }
        events.sort_by_key(|event| event.at);
        Observed { events, ci }
    }
}
