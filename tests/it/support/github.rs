//! GitHub's REST API for one repository, on loopback, as its documentation describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use lfreview::catalogue::Commit;
use lfreview::forge::{Address, Credentials, Forge, JUDGE_WORKFLOW, Token};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use url::Url;

use super::http::{Request, Response, Server};

pub const REPOSITORY: &str = "orchard/plugins";

/// The token that signs in as `login`.
pub fn token(login: &str) -> String {
    format!("token-of-{login}")
}

pub struct GitHub {
    server: Server,
    state: Arc<Mutex<State>>,
}

/// Tests read and change this freely, between requests.
#[derive(Default)]
pub struct State {
    pub pulls: BTreeMap<u64, Pull>,
    pub workflow_runs: Vec<Value>,
    pub check_runs: Vec<Value>,
    pub statuses: Vec<(Commit, &'static str)>,
    /// The repository that branches are pushed to. Without one, a new pull request gets a made-up head.
    pub git_dir: Option<PathBuf>,
    /// Every request so far, with the status of its answer.
    pub requests: Vec<(Request, u16)>,
    scripts: Vec<(&'static str, Script)>,
}

type Script = Box<dyn FnOnce(&mut State) -> Option<Response> + Send>;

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
        }
    }

    fn json(&self, number: u64) -> Value {
        let repository = |id: u8| json!({"id": id, "default_branch": "main"});
        json!({
            "number": number, "title": self.title, "body": self.body, "user": {"login": self.author},
            "state": if self.open { "open" } else { "closed" }, "draft": self.draft,
            "created_at": "2026-01-02T03:04:05Z", "merged_at": self.merge.as_ref().map(|_| "2026-01-03T00:00:00Z"),
            "head": {"ref": self.branch, "sha": self.head, "repo": repository(if self.fork { 2 } else { 1 })},
            "base": {"ref": self.base, "repo": repository(1)},
            "html_url": format!("https://forge.example/{REPOSITORY}/pull/{number}"),
        })
    }

    fn commits_json(&self) -> Vec<Value> {
        let author = json!({"name": self.author, "email": format!("{}@forge.example", self.author)});
        let listed = self.commits.iter().take(250).map(|(id, message, verified)| {
            json!({"sha": id, "commit": {"message": message, "author": author, "verification": {"verified": verified}}})
        });
        listed.collect()
    }

    fn review(&mut self, login: &str, review: Value) -> Response {
        if login == self.author && review["event"] != "COMMENT" {
            let verb = if review["event"] == "APPROVE" { "approve" } else { "request changes on" };
            let errors = [format!("Can not {verb} your own pull request")];
            return answer(422, &json!({"message": "Unprocessable Entity", "errors": errors}));
        }
        self.reviews.push(review);
        answer(200, &json!({"id": self.reviews.len()}))
    }

    fn merge(&mut self, merge: Value) -> Response {
        if merge.get("sha").is_some_and(|sha| *sha != json!(self.head)) {
            return error(409, "Head branch was modified. Review and try the merge again.");
        }
        if self.conflicts || self.draft || !self.open {
            return error(405, "Pull Request is not mergeable");
        }
        (self.open, self.merge) = (false, Some(merge));
        answer(200, &json!({"merged": true, "message": "Pull Request successfully merged"}))
    }
}

impl GitHub {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        Self { server: Server::start(move |request| shared.lock().unwrap().serve(request)), state }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn forge(&self, credentials: Credentials, cache_dir: &Path) -> Forge {
        Forge::new(Address::new(&self.url(), REPOSITORY).unwrap(), credentials, cache_dir)
    }

    pub fn forge_as(&self, login: &str, cache_dir: &Path) -> Forge {
        self.forge(Credentials::Token(Token::new(&token(login))), cache_dir)
    }

    /// What makes an `lfreview` process use this forge as `login`.
    pub fn env(&self, login: &str) -> [(&'static str, String); 3] {
        [("GITHUB_API_URL", self.url()), ("GITHUB_REPOSITORY", REPOSITORY.to_owned()), ("GH_TOKEN", token(login))]
    }

    /// Returns its number.
    pub fn open(&self, pull: Pull) -> u64 {
        self.state().open(pull)
    }

    pub fn pull(&self, number: u64) -> Pull {
        self.state().pulls[&number].clone()
    }

    /// Finishes a run of the contributions workflow, such as with `success` or `failure`.
    pub fn judge(&self, head: Commit, conclusion: &str) {
        let runs = &mut self.state().workflow_runs;
        runs.push(json!({
            "id": runs.len() + 1, "path": JUDGE_WORKFLOW, "event": "pull_request", "head_sha": head,
            "status": "completed", "conclusion": conclusion,
        }));
    }

    /// Gives `response` to the next request whose "METHOD /path?query" contains `pattern`.
    pub fn answer_once(&self, pattern: &'static str, response: Response) {
        self.state().scripts.push((pattern, Box::new(|_| Some(response))));
    }

    /// Makes a change just before such a request is served, as a rival would.
    pub fn before(&self, pattern: &'static str, change: impl FnOnce(&mut State) + Send + 'static) {
        let script = |state: &mut State| {
            change(state);
            None
        };
        self.state().scripts.push((pattern, Box::new(script)));
    }

    /// The statuses answered since the last call.
    pub fn take_statuses(&self) -> Vec<u16> {
        self.state().requests.drain(..).map(|(_, status)| status).collect()
    }
}

impl State {
    pub fn open(&mut self, pull: Pull) -> u64 {
        let number = self.pulls.last_key_value().map_or(1, |(last, _)| last + 1);
        self.pulls.insert(number, pull);
        number
    }

    pub fn pull(&mut self, number: u64) -> &mut Pull {
        self.pulls.get_mut(&number).unwrap()
    }

    fn serve(&mut self, request: &Request) -> Response {
        let line = format!("{} {}", request.method, request.path);
        let script = self.scripts.iter().position(|(pattern, _)| line.contains(pattern));
        let scripted = script.and_then(|index| self.scripts.remove(index).1(self));
        let response = scripted.unwrap_or_else(|| self.route(request));
        self.requests.push((request.clone(), response.status));
        response
    }

    fn route(&mut self, request: &Request) -> Response {
        if request.header("user-agent").is_none() {
            return error(403, "Please make sure your request has a User-Agent header");
        }
        let url = Url::parse(&format!("http://{}{}", request.header("host").unwrap(), request.path)).unwrap();
        let Some(path) = url.path().strip_prefix(&format!("/repos/{REPOSITORY}")) else { return not_found() };
        let path: Vec<&str> = path.split('/').skip(1).collect();
        let login = request.header("authorization").map(|header| header.strip_prefix("Bearer token-of-"));
        match (request.method.as_str(), login) {
            (_, Some(None)) => error(401, "Bad credentials"),
            ("GET", _) => self.read(&path, &url).map_or_else(not_found, |fresh| conditional(request, fresh)),
            (method, Some(Some(login))) => {
                let body = serde_json::from_slice(&request.body).unwrap();
                self.write(method, &path, login, body).unwrap_or_else(not_found)
            }
            (_, None) => error(401, "Requires authentication"),
        }
    }

    fn read(&self, path: &[&str], url: &Url) -> Option<Response> {
        Some(match path {
            [] => answer(200, &json!({"id": 1, "default_branch": "main"})),
            ["pulls"] => {
                let head = parameter(url, "head");
                let wanted = |pull: &Pull| {
                    pull.open
                        && head.as_ref().is_none_or(|head| !pull.fork && *head == format!("orchard:{}", pull.branch))
                };
                let pulls = self.pulls.iter().rev().filter(|(_, pull)| wanted(pull));
                page(url, None, pulls.map(|(number, pull)| pull.json(*number)).collect())
            }
            ["pulls", number] => {
                let (number, pull) = self.pulls.get_key_value(&number.parse().ok()?)?;
                answer(200, &pull.json(*number))
            }
            ["pulls", number, "commits"] => page(url, None, self.pulls.get(&number.parse().ok()?)?.commits_json()),
            ["commits", head, "check-runs"] => {
                let runs = self.check_runs.iter().filter(|run| run["head_sha"] == *head);
                page(url, Some("check_runs"), runs.cloned().collect())
            }
            ["commits", head, "status"] => {
                let on_head = self.statuses.iter().filter(|(commit, _)| commit.to_string() == *head);
                let states: Vec<&str> = on_head.map(|(_, state)| *state).collect();
                let state = match states.as_slice() {
                    _ if states.contains(&"failure") || states.contains(&"error") => "failure",
                    [_, ..] if !states.contains(&"pending") => "success",
                    _ => "pending",
                };
                answer(200, &json!({"state": state, "total_count": states.len()}))
            }
            ["actions", "runs"] => {
                let has = |run: &Value, key: &str| parameter(url, key).is_none_or(|wanted| run[key] == wanted);
                let runs = self.workflow_runs.iter().rev().filter(|run| has(run, "head_sha") && has(run, "event"));
                page(url, Some("workflow_runs"), runs.cloned().collect())
            }
            _ => return None,
        })
    }

    fn write(&mut self, method: &str, path: &[&str], login: &str, body: Value) -> Option<Response> {
        if (method, path) == ("POST", &["pulls"]) {
            return Some(self.create(login, &body));
        }
        let number = path.get(1)?.parse().ok()?;
        let pull = self.pulls.get_mut(&number)?;
        Some(match (method, path) {
            ("POST", ["pulls", _, "reviews"]) => pull.review(login, body),
            ("PUT", ["pulls", _, "merge"]) => pull.merge(body),
            ("PATCH", ["pulls", _]) => {
                pull.open = body["state"] != "closed";
                answer(200, &pull.json(number))
            }
            ("POST", ["issues", _, "comments"]) => {
                pull.comments.push(body["body"].as_str()?.to_owned());
                answer(201, &body)
            }
            _ => return None,
        })
    }

    fn create(&mut self, login: &str, request: &Value) -> Response {
        let [branch, base, title, body] =
            ["head", "base", "title", "body"].map(|key| request[key].as_str().unwrap().to_owned());
        let invalid = |detail: Value| answer(422, &json!({"message": "Validation Failed", "errors": [detail]}));
        if self.pulls.values().any(|pull| pull.open && !pull.fork && pull.branch == branch && pull.base == base) {
            return invalid(json!({"message": format!("A pull request already exists for orchard:{branch}.")}));
        }
        let Some(head) = self.tip(&branch) else { return invalid(json!({"field": "head", "code": "invalid"})) };
        let number = self.open(Pull { title, body, base, author: login.to_owned(), ..Pull::new(&branch, head) });
        answer(201, &self.pulls[&number].json(number))
    }

    fn tip(&self, branch: &str) -> Option<Commit> {
        let Some(git_dir) = &self.git_dir else { return Some(Commit([0xab; 20])) };
        let name = format!("refs/heads/{branch}");
        let found = Command::new("git").current_dir(git_dir).args(["rev-parse", "--verify", &name]).output().unwrap();
        String::from_utf8(found.stdout).unwrap().trim().parse().ok()
    }
}

pub fn error(status: u16, message: &str) -> Response {
    answer(status, &json!({"message": message}))
}

/// The hour's requests are used up until `reset`, in seconds since the epoch.
pub fn primary_limit(status: u16, reset: i64) -> Response {
    error(status, "API rate limit exceeded").header("x-ratelimit-remaining", 0).header("x-ratelimit-reset", reset)
}

pub fn secondary_limit(status: u16) -> Response {
    error(status, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
}

fn not_found() -> Response {
    error(404, "Not Found")
}

fn answer(status: u16, body: &Value) -> Response {
    Response::new(status, body.to_string()).header("content-type", "application/json; charset=utf-8")
}

fn conditional(request: &Request, fresh: Response) -> Response {
    let etag = format!("W/\"{}\"", hex::encode(Sha256::digest(&fresh.body)));
    let unchanged = request.header("if-none-match") == Some(&etag);
    if unchanged { Response::new(304, "") } else { fresh }.header("etag", etag)
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// One page of `items`, bare or as the `member` of an object, with links to its neighbours.
fn page(url: &Url, member: Option<&str>, items: Vec<Value>) -> Response {
    let number = |name, default: usize| parameter(url, name).map_or(default, |value| value.parse().unwrap());
    let (size, current) = (number("per_page", 30).min(100), number("page", 1));
    let last = items.len().div_ceil(size);
    let shown = items.chunks(size).nth(current - 1).unwrap_or_default();
    let body = member.map_or_else(|| json!(shown), |member| json!({"total_count": items.len(), member: shown}));
    let links = [("prev", current - 1), ("next", current + 1), ("last", last), ("first", 1)];
    let links = links.into_iter().filter(|(_, page)| *page != current && (1..=last).contains(page));
    let links = links.map(|(relation, page)| {
        let mut link = url.clone();
        let others = url.query_pairs().filter(|(key, _)| key != "page");
        link.query_pairs_mut().clear().extend_pairs(others).append_pair("page", &page.to_string());
        format!("<{link}>; rel=\"{relation}\"")
    });
    match links.collect::<Vec<_>>().join(", ") {
        links if links.is_empty() => answer(200, &body),
        links => answer(200, &body).header("link", links),
    }
}
