//! A real Gitea on loopback, with one empty repository and two accounts that may write to it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt as _;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use lfreview::forge::{Address, Credentials, Forge, Token};
use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const OWNER: &str = "orchard";
pub const REVIEWER: &str = "reviewer";
pub const REPOSITORY: &str = "orchard/plugins";

/// Gitea refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// Killed when dropped.
pub struct Gitea {
    server: Child,
    port: u16,
    client: Client,
    tokens: [(&'static str, String); 2],
    home: TempDir,
}

impl Gitea {
    pub fn start() -> Self {
        let home = TempDir::new().unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let config = home.path().join("app.ini");
        fs::write(&config, settings(home.path(), port)).unwrap();
        if is_root() {
            for path in [home.path(), &config] {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        run(gitea(home.path()).arg("migrate"));
        let tokens = [OWNER, REVIEWER].map(|login| (login, create_account(home.path(), login)));

        let log = File::create(home.path().join("web.log")).unwrap();
        let server = gitea(home.path()).arg("web").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let client = Client::builder().no_proxy().build().unwrap();
        let gitea = Self { server, port, client, tokens, home };
        gitea.wait_for("Gitea to start", || gitea.client.get(gitea.api_url()).send().is_ok());
        gitea.api(Method::POST, "user/repos", &json!({"name": "plugins", "default_branch": "main"}));
        let collaborator = format!("repos/{REPOSITORY}/collaborators/{REVIEWER}");
        gitea.api(Method::PUT, &collaborator, &json!({"permission": "write"}));
        gitea
    }

    pub fn api_url(&self) -> String {
        format!("http://127.0.0.1:{}/api/v1", self.port)
    }

    /// A remote that git can fetch from and push to as `login`.
    pub fn remote_url(&self, login: &str) -> String {
        format!("http://{login}:{}@127.0.0.1:{}/{REPOSITORY}.git", self.token(login), self.port)
    }

    pub fn forge_as(&self, login: &str, cache_dir: &Path) -> Forge {
        let address = Address::new(&self.api_url(), REPOSITORY).unwrap();
        Forge::new(address, Credentials::Token(Token::new(self.token(login))), cache_dir)
    }

    /// What makes an `lfreview` process use this forge as `login`.
    pub fn env(&self, login: &str) -> [(&'static str, String); 3] {
        let token = self.token(login).to_owned();
        [("GITHUB_API_URL", self.api_url()), ("GITHUB_REPOSITORY", REPOSITORY.to_owned()), ("GH_TOKEN", token)]
    }

    /// Calls the API as the owner, and insists that it succeeds.
    pub fn api(&self, method: Method, path: &str, body: &Value) -> Value {
        let request = self.client.request(method, format!("{}/{path}", self.api_url()));
        let response = request.bearer_auth(self.token(OWNER)).json(body).send().unwrap();
        assert!(response.status().is_success(), "{path}: {:?}", response.text());
        response.json().unwrap_or_default()
    }

    /// Gitea digests a push in the background, so its effects are not there at once.
    pub fn wait_for(&self, what: &str, mut happened: impl FnMut() -> bool) {
        for _ in 0..1200 {
            if happened() {
                return;
            }
            thread::sleep(Duration::from_millis(100));
        }
        panic!("gave up waiting for {what}:\n{}", self.log());
    }

    fn token(&self, login: &str) -> &str {
        &self.tokens.iter().find(|(account, _)| *account == login).unwrap().1
    }

    fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("web.log")).unwrap()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn gitea(home: &Path) -> Command {
    let mut command = Command::new("gitea");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home).env("USER", "gitea");
    command.current_dir(home).stdin(Stdio::null());
    command.arg("--work-path").arg(home).arg("--config").arg(home.join("app.ini"));
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

fn run(command: &mut Command) -> String {
    let output = command.output().expect("gitea must be on PATH");
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Returns its token.
fn create_account(home: &Path, login: &str) -> String {
    let printed = run(gitea(home)
        .args(["admin", "user", "create", "--username", login, "--email", &format!("{login}@forge.example")])
        .args(["--random-password", "--must-change-password=false", "--access-token", "--access-token-scopes", "all"]));
    let line = printed.lines().find(|line| line.starts_with("Access token")).unwrap();
    line.rsplit(' ').next().unwrap().to_owned()
}

/// Nothing leaves the machine, and pages hold two items so that short lists are paged.
fn settings(home: &Path, port: u16) -> String {
    let home = home.display();
    format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
         LOCAL_ROOT_URL = http://127.0.0.1:{port}/\nOFFLINE_MODE = true\nDISABLE_SSH = true\n\
         [database]\nDB_TYPE = sqlite3\nPATH = {home}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
         [security]\nINSTALL_LOCK = true\n\
         [api]\nMAX_RESPONSE_ITEMS = 2\n\
         [cron.update_checker]\nENABLED = false\n\
         [actions]\nENABLED = false\n\
         [log]\nLEVEL = Warn\n"
    )
}
