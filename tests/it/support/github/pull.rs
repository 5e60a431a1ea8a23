//! One pull request of the stand-in, and how REST describes it.

use jiff::{Timestamp, ToSpan as _};
use lfreview::catalogue::Commit;
use serde_json::{Value, json};

use super::shapes::{all_of, links, members, repository, resource, user, verification, with};
use super::{REPOSITORY, Response, answer};

/// The stand-in's clock. A pull request opens at minute 0, and each thing that happens to it takes a minute.
pub fn time(minute: usize) -> String {
    ("2026-01-02T03:04:05Z".parse::<Timestamp>().unwrap() + (minute as i64).minutes()).to_string()
}

#[derive(Clone, Debug)]
pub struct Pull {
    pub title: String,
    pub body: String,
    pub author: String,
    pub head: Commit,
    pub branch: String,
    pub base: String,
    pub fork: bool,
    pub draft: bool,
    pub open: bool,
    pub conflicts: bool,
    /// Each commit's id, message, and whether its signature is verified.
    pub commits: Vec<(Commit, String, bool)>,
    /// The body of each accepted request.
    pub reviews: Vec<Value>,
    pub merge: Option<Value>,
    pub comments: Vec<String>,
    /// Oldest first. An entry's place, counted from 1, is its id and its minute.
    pub timeline: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub login: String,
    pub body: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Comment,
    /// With its state and commit.
    Review(&'static str, Commit),
    /// With its review's id.
    LineComment(usize),
    /// A commit that claims to be from before the pull request opened.
    Push(Commit),
}

impl Pull {
    /// By `contributor`, into `main`, with one commit that is signed and signed off.
    pub fn new(branch: &str, head: Commit) -> Self {
        let title = format!("chore: {branch}");
        let message = format!("{title}\n\nSigned-off-by: contributor <contributor@forge.example>");
        Self {
            title,
            body: String::new(),
            author: "contributor".to_owned(),
            head,
            branch: branch.to_owned(),
            base: "main".to_owned(),
            fork: false,
            draft: false,
            open: true,
            conflicts: false,
            commits: vec![(head, message, true)],
            reviews: Vec::new(),
            merge: None,
            comments: Vec::new(),
            timeline: Vec::new(),
        }
    }

    /// Returns the entry's id.
    pub fn add(&mut self, login: &str, kind: Kind, body: &str) -> usize {
        self.timeline.push(Entry { login: login.to_owned(), body: body.to_owned(), kind });
        self.timeline.len()
    }

    /// `state` is `APPROVED`, `CHANGES_REQUESTED` or `COMMENTED`.
    pub fn add_review(&mut self, login: &str, state: &'static str, body: &str) -> usize {
        self.add(login, Kind::Review(state, self.head), body)
    }

    pub fn push(&mut self, head: Commit) {
        self.head = head;
        self.add(&self.author.clone(), Kind::Push(head), "");
    }

    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry)> {
        self.timeline.iter().enumerate().map(|(index, entry)| (index + 1, entry))
    }

    /// Each person's latest review that is more than a comment.
    pub(super) fn opinions(&self) -> Vec<(usize, &Entry)> {
        let mut latest: Vec<(usize, &Entry)> = Vec::new();
        for (id, entry) in self.entries() {
            if matches!(entry.kind, Kind::Review(state, _) if state != "COMMENTED") {
                latest.retain(|(_, earlier)| earlier.login != entry.login);
                latest.push((id, entry));
            }
        }
        latest
    }

    /// Of the repository that holds its branch.
    pub(super) fn owner(&self) -> &str {
        if self.fork { &self.author } else { "orchard" }
    }

    /// As a list gives it.
    pub(super) fn json(&self, number: u64) -> Value {
        let side = |name: &str, sha: Commit, id| json!({"label": name, "ref": name, "sha": sha, "repo": repository(id), "user": user("orchard")});
        let mut head = side(&self.branch, self.head, if self.fork { 2 } else { 1 });
        head["repo"]["owner"] = user(self.owner());
        let urls = "comments commits diff issue patch review_comment review_comments statuses";
        all_of([
            resource(&format!("{REPOSITORY}/pull/{number}"), number, urls),
            links("comments commits html issue review_comment review_comments self statuses"),
            members("assignee auto_merge closed_at merge_commit_sha milestone", Value::Null),
            json!({
                "number": number, "title": self.title, "body": self.body, "user": user(&self.author),
                "state": if self.open { "open" } else { "closed" }, "draft": self.draft, "locked": false,
                "labels": [], "author_association": "CONTRIBUTOR",
                "created_at": time(0), "updated_at": time(self.timeline.len()),
                "merged_at": self.merge.as_ref().map(|_| time(self.timeline.len())),
                "head": head,
                "base": side(&self.base, Commit([0xba; 20]), 1),
            }),
        ])
    }

    pub(super) fn whole_json(&self, number: u64, merge_state: &str) -> Value {
        all_of([
            self.json(number),
            members("additions changed_files comments commits deletions review_comments", 1),
            json!({
                "mergeable": !self.conflicts, "mergeable_state": merge_state, "merged": self.merge.is_some(),
                "merged_by": null, "maintainer_can_modify": true,
            }),
        ])
    }

    fn git_commit(&self, id: Commit, message: &str, verified: bool) -> Value {
        let person = json!({"name": self.author, "email": format!("{}@forge.example", self.author), "date": time(0)});
        let url = format!("https://forge.example/{REPOSITORY}/commit/{id}");
        json!({
            "sha": id, "node_id": id, "url": url, "html_url": url, "tree": {"sha": id, "url": url}, "parents": [],
            "author": person, "committer": person, "message": message, "comment_count": 0,
            "verification": verification(verified),
        })
    }

    pub(super) fn commits_json(&self) -> Vec<Value> {
        let listed = self.commits.iter().take(250).map(|(id, message, verified)| {
            let details = json!({"sha": id, "commit": self.git_commit(*id, message, *verified), "parents": []});
            all_of([resource("commit", 1, "comments"), members("author committer", Value::Null), details])
        });
        listed.collect()
    }

    /// An entry, as its own list gives it.
    pub(super) fn entry_json(&self, id: usize) -> Value {
        let Entry { login, body, kind } = &self.timeline[id - 1];
        let particular = match kind {
            Kind::Push(commit) => return self.git_commit(*commit, "More", true),
            Kind::Comment => json!({}),
            Kind::Review(state, commit) => json!({"state": state, "commit_id": commit, "submitted_at": time(id)}),
            Kind::LineComment(review) => json!({
                "pull_request_review_id": review, "path": "plugins/pear.toml", "original_line": 6, "position": 2,
                "diff_hunk": "", "commit_id": self.head, "original_commit_id": self.head,
            }),
        };
        all_of([
            resource("entry", id as u64, "issue pull_request"),
            links("html pull_request self"),
            members("created_at updated_at", time(id)),
            json!({"user": user(login), "body": body, "author_association": "NONE"}),
            particular,
        ])
    }

    pub(super) fn entries_json(&self, wanted: fn(&Kind) -> bool) -> Vec<Value> {
        self.entries().filter(|(_, entry)| wanted(&entry.kind)).map(|(id, _)| self.entry_json(id)).collect()
    }

    pub(super) fn timeline_json(&self) -> Vec<Value> {
        let entries = self.entries().filter_map(|(id, entry)| {
            let event = match entry.kind {
                Kind::Comment => json!({"event": "commented", "actor": user(&entry.login)}),
                Kind::Review(state, _) => json!({"event": "reviewed", "state": state.to_lowercase()}),
                Kind::Push(_) => json!({"event": "committed"}),
                Kind::LineComment(_) => return None,
            };
            Some(with(self.entry_json(id), &event))
        });
        entries.collect()
    }

    pub(super) fn review(&mut self, login: &str, review: Value) -> Response {
        let (state, verb) = match review["event"].as_str() {
            Some("APPROVE") => ("APPROVED", "approve"),
            Some("REQUEST_CHANGES") => ("CHANGES_REQUESTED", "request changes on"),
            _ => ("COMMENTED", "comment on"),
        };
        if login == self.author && state != "COMMENTED" {
            return super::invalid(&json!(format!("Can not {verb} your own pull request")));
        }
        let commit = review["commit_id"].as_str().map_or(self.head, |commit| commit.parse().unwrap());
        let id = self.add(login, Kind::Review(state, commit), review["body"].as_str().unwrap_or_default());
        self.reviews.push(review);
        answer(200, &self.entry_json(id))
    }

    pub(super) fn dismiss(&mut self, id: usize) -> Option<Response> {
        let Kind::Review(state, _) = &mut self.timeline.get_mut(id - 1)?.kind else { return None };
        *state = "DISMISSED";
        Some(answer(200, &self.entry_json(id)))
    }
}
