//! Real git repositories, made and served by the real `git`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::http::{Request, Response};

/// `git` with a fixed identity, and none of the machine's configuration.
pub fn command() -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git.args(["-c", "user.name=Contributor", "-c", "user.email=contributor@forge.example", "-c", "gc.auto=0"]);
    git.args(["-c", "maintenance.auto=false", "-c", "core.fsync=none"]);
    git
}

fn output(git: &mut Command, input: &[u8]) -> std::process::Output {
    let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

#[derive(Clone, Debug)]
pub struct Repo(pub PathBuf);

impl Repo {
    pub fn init(path: impl Into<PathBuf>) -> Self {
        let repo = Self(path.into());
        std::fs::create_dir_all(&repo.0).unwrap();
        repo.git(&["init", "-q", "--template=", "-b", "main"]);
        repo
    }

    /// Its output, trimmed. Panics if git fails.
    pub fn git(&self, args: &[&str]) -> String {
        self.git_with_input(args, b"")
    }

    pub fn git_with_input(&self, args: &[&str], input: &[u8]) -> String {
        let output = output(command().arg("-C").arg(&self.0).args(args), input);
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.0.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.0.join(path)).unwrap()
    }

    /// Replaces text that must be there.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}");
        self.write(path, text.replace(old, new))
    }

    /// Lays a folder's files over the work tree.
    pub fn copy_in(&self, folder: &Path) -> &Self {
        let copied = Command::new("cp").arg("-R").arg(folder.join(".")).arg(&self.0).status().unwrap();
        let writable = Command::new("chmod").args(["-R", "u+w"]).arg(&self.0).status().unwrap();
        assert!(copied.success() && writable.success());
        self
    }

    /// Commits the whole work tree, signed off, and returns the commit.
    pub fn commit(&self, subject: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qs", "--allow-empty", "-m", subject]);
        self.rev("HEAD")
    }

    pub fn rev(&self, revision: &str) -> String {
        self.git(&["rev-parse", revision])
    }

    /// Makes a branch off `main` with one commit, and goes back to `main`.
    pub fn branch(&self, name: &str, change: impl FnOnce(&Self)) -> String {
        self.git(&["checkout", "-q", "-B", name, "main"]);
        change(self);
        let commit = self.commit(&format!("chore: {name}"));
        self.git(&["checkout", "-q", "main"]);
        commit
    }
}

/// Answers one request of git's smart HTTP protocol for the repositories under `root`.
pub fn smart_http(root: &Path, request: &Request) -> Response {
    let advertised = request.path.strip_suffix("/info/refs?service=git-upload-pack");
    let Some(name) = advertised.or(request.path.strip_suffix("/git-upload-pack")) else {
        return Response::new(404, "");
    };
    let repository = root.join(name.trim_matches('/').trim_end_matches(".git"));
    if !repository.is_dir() {
        return Response::new(404, "");
    }
    let mut git = command();
    git.args(["-c", "uploadpack.allowAnySHA1InWant=true", "upload-pack", "--stateless-rpc"]);
    git.args(advertised.map(|_| "--advertise-refs")).arg(repository);
    git.envs(request.header("git-protocol").map(|protocol| ("GIT_PROTOCOL", protocol)));
    let answer = output(&mut git, &request.body).stdout;
    match advertised {
        Some(_) => Response::new(200, [b"001e# service=git-upload-pack\n0000", &answer[..]].concat())
            .header("Content-Type", "application/x-git-upload-pack-advertisement"),
        None => Response::new(200, answer).header("Content-Type", "application/x-git-upload-pack-result"),
    }
}
