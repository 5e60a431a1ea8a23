//! GitHub's API for one repository, on loopback, as its documentation describes it.
//!
//! Each exchange is appended to the file that `LFREVIEW_TEST_EXCHANGES` names, for `.ci/github-api` to validate.

pub mod graphql;
mod merging;
mod pull;
pub mod shapes;
mod train;

use std::collections::BTreeMap;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use lfreview::catalogue::Commit;
use lfreview::forge::{Address, Credentials, Forge, JUDGE_WORKFLOW, Token};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use url::Url;

pub use self::merging::Rules;
pub use self::pull::{Kind, Pull, time};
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
    /// The errors that any check run with annotations has.
    pub annotations: Vec<&'static str>,
    pub rules: Rules,
    pub train: train::Train,
    /// The minute and new tip of each push to `main`, oldest first.
    pub pushes: Vec<(usize, Commit)>,
    anonymous_requests: u64,
    /// The repository that branches are pushed to. Without one, a new pull request gets a made-up head.
    pub git_dir: Option<PathBuf>,
    /// Likewise, for a head that names another owner.
    pub fork_git_dir: Option<PathBuf>,
    /// Every request so far, with the status of its answer.
    pub requests: Vec<(Request, u16)>,
    scripts: Vec<(&'static str, Script)>,
}

type Script = Box<dyn FnOnce(&mut State) -> Option<Response> + Send>;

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

    /// Makes a change between such a request and the next one.
    pub fn after(&self, pattern: &'static str, change: impl FnOnce(&mut State) + Send + 'static) {
        let script: Script = Box::new(|state| {
            change(state);
            None
        });
        self.before(pattern, |state| state.scripts.insert(0, ("", script)));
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
        let is_scripted = scripted.is_some();
        let mut response = scripted.unwrap_or_else(|| self.route(request));
        log_exchange(request, if is_scripted { None } else { Some(&response) });
        if request.header("authorization").is_none() {
            self.anonymous_requests += 1;
            response = response.header("x-ratelimit-remaining", 60u64.saturating_sub(self.anonymous_requests));
        }
        self.requests.push((request.clone(), response.status));
        response
    }

    fn route(&mut self, request: &Request) -> Response {
        if request.header("user-agent").is_none() {
            return error(403, "Please make sure your request has a User-Agent header");
        }
        let url = Url::parse(&format!("http://{}{}", request.header("host").unwrap(), request.path)).unwrap();
        let login = request.header("authorization").map(|header| header.strip_prefix("Bearer token-of-"));
        match (url.path(), login.flatten()) {
            ("/graphql", Some(login)) => return self.graphql(login, &serde_json::from_slice(&request.body).unwrap()),
            ("/user", Some(login)) => return answer(200, &shapes::profile(login)),
            ("/graphql" | "/user", None) => return error(401, "Requires authentication"),
            _ => {}
        }
        let Some(path) = url.path().strip_prefix(&format!("/repos/{REPOSITORY}")) else { return not_found() };
        let path: Vec<&str> = path.split('/').skip(1).collect();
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
        let pull = |number: &str| self.pulls.get(&number.parse().ok()?);
        Some(match path {
            [] => answer(200, &shapes::repository(1)),
            ["pulls"] => {
                let head = parameter(url, "head");
                let wanted = |pull: &Pull| {
                    pull.open && head.as_ref().is_none_or(|head| *head == format!("{}:{}", pull.owner(), pull.branch))
                };
                let pulls = self.pulls.iter().rev().filter(|(_, pull)| wanted(pull));
                page_of(url, None, pulls.collect(), |(number, pull)| pull.json(**number))
            }
            ["pulls", number] => {
                let (number, pull) = self.pulls.get_key_value(&number.parse().ok()?)?;
                answer(200, &pull.whole_json(*number, self.merge_state(*number)))
            }
            ["pulls", number, "commits"] => page(url, None, pull(number)?.commits_json()),
            ["pulls", number, "reviews"] => {
                page(url, None, pull(number)?.entries_json(|kind| matches!(kind, Kind::Review(..))))
            }
            ["pulls", number, "comments"] => {
                page(url, None, pull(number)?.entries_json(|kind| matches!(kind, Kind::LineComment(_))))
            }
            ["issues", number, "timeline"] => page(url, None, pull(number)?.timeline_json()),
            ["rules", "branches", "main"] => page(url, None, self.rules.ruleset()),
            ["activity"] => page_of(url, None, self.pushes.iter().rev().collect(), |(minute, tip)| {
                json!({
                    "id": minute, "node_id": tip, "before": tip, "after": tip, "ref": "refs/heads/main",
                    "timestamp": time(*minute), "activity_type": "push", "actor": null,
                })
            }),
            ["check-runs", _, "annotations"] => {
                page_of(url, None, self.annotations.clone(), |message| shapes::annotation("failure", message))
            }
            ["commits", head, "check-runs"] => {
                let runs = self.check_runs.iter().filter(|run| run["head_sha"] == *head);
                page(url, Some("check_runs"), runs.map(shapes::check_run).collect())
            }
            ["commits", head, "status"] => {
                let on_head = self.statuses.iter().filter(|(commit, _)| commit.to_string() == *head);
                let states: Vec<&str> = on_head.map(|(_, state)| *state).collect();
                let state = match states.as_slice() {
                    _ if states.contains(&"failure") || states.contains(&"error") => "failure",
                    [_, ..] if !states.contains(&"pending") => "success",
                    _ => "pending",
                };
                let statuses: Vec<Value> = states.into_iter().map(shapes::status).collect();
                let combined = json!({
                    "state": state, "sha": head, "total_count": statuses.len(), "statuses": statuses,
                    "repository": shapes::repository(1),
                });
                answer(200, &shapes::with(shapes::resource("status", 1, "commit"), &combined))
            }
            ["actions", "runs"] => {
                let has = |run: &Value, key: &str| parameter(url, key).is_none_or(|wanted| run[key] == wanted);
                let runs = self.workflow_runs.iter().rev().filter(|run| has(run, "head_sha") && has(run, "event"));
                page(url, Some("workflow_runs"), runs.map(shapes::workflow_run).collect())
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
            ("PUT", ["pulls", _, "merge"]) => self.merge(number, body),
            ("PUT", ["pulls", _, "update-branch"]) => self.update_branch(number, &body),
            ("PUT", ["pulls", _, "reviews", id, "dismissals"]) => pull.dismiss(id.parse().ok()?)?,
            ("PATCH", ["pulls", _]) => {
                pull.open = body["state"] != "closed";
                answer(200, &pull.whole_json(number, "unknown"))
            }
            ("POST", ["issues", _, "comments"]) => {
                pull.comments.push(body["body"].as_str()?.to_owned());
                let id = pull.add(login, Kind::Comment, body["body"].as_str()?);
                answer(201, &pull.entry_json(id))
            }
            _ => return None,
        })
    }

    fn create(&mut self, login: &str, request: &Value) -> Response {
        let [branch, base, title, body] =
            ["head", "base", "title", "body"].map(|key| request[key].as_str().unwrap().to_owned());
        let (fork, branch) = match branch.split_once(':') {
            Some((owner, branch)) => (owner != "orchard", branch.to_owned()),
            None => (false, branch),
        };
        if self.pulls.values().any(|pull| pull.open && pull.fork == fork && pull.branch == branch && pull.base == base)
        {
            return invalid(
                &json!({"code": "custom", "message": format!("A pull request already exists for orchard:{branch}.")}),
            );
        }
        let Some(head) = self.tip(fork, &branch) else { return invalid(&json!({"field": "head", "code": "invalid"})) };
        let number = self.open(Pull { title, body, base, fork, author: login.to_owned(), ..Pull::new(&branch, head) });
        answer(201, &self.pulls[&number].whole_json(number, "unknown"))
    }

    fn tip(&self, fork: bool, branch: &str) -> Option<Commit> {
        let git_dir = if fork { &self.fork_git_dir } else { &self.git_dir };
        let Some(git_dir) = git_dir else { return Some(Commit([0xab; 20])) };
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

fn invalid(detail: &Value) -> Response {
    answer(422, &json!({"message": "Validation Failed", "errors": [detail], "documentation_url": ""}))
}

/// `response` is `None` where the test wrote the answer itself.
fn log_exchange(request: &Request, response: Option<&Response>) {
    static LOG: Mutex<()> = Mutex::new(());
    let Some(path) = std::env::var_os("LFREVIEW_TEST_EXCHANGES") else { return };
    let parsed = |body: &[u8]| serde_json::from_slice::<Value>(body).unwrap_or_default();
    let exchange = json!({
        "method": request.method, "path": request.path, "request": parsed(&request.body),
        "status": response.map(|response| response.status), "response": response.map(|response| parsed(&response.body)),
    });
    let line = format!("{exchange}\n");
    let _turn = LOG.lock().unwrap();
    std::fs::File::options().append(true).open(path).unwrap().write_all(line.as_bytes()).unwrap();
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

fn page(url: &Url, member: Option<&str>, items: Vec<Value>) -> Response {
    page_of(url, member, items, Value::clone)
}

/// One page of `items`, bare or as the `member` of an object, with links to its neighbours.
fn page_of<T>(url: &Url, member: Option<&str>, items: Vec<T>, describe: impl Fn(&T) -> Value) -> Response {
    let number = |name, default: usize| parameter(url, name).map_or(default, |value| value.parse().unwrap());
    let (size, current) = (number("per_page", 30).min(100), number("page", 1));
    let last = items.len().div_ceil(size);
    let shown: Vec<Value> = items.chunks(size).nth(current - 1).unwrap_or_default().iter().map(describe).collect();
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
