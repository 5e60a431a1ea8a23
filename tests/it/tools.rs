//! Managed executables, with real processes and files.

mod commit;
mod install;
mod judge;
mod launch;
mod release;
mod tampering;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use lfreview::error::Result;
use lfreview::plugin::Plugin;
use lfreview::plugin::source::Files;
use lfreview::tools::{Cancel, Companion, Managed, Status, Tool, Toolbox};
use lfreview::user::{Config, Dirs};
use tempfile::TempDir;

use crate::support::judge::write_executable;

const SECRETS: [&str; 8] = [
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "CATALOGUE_SIGNING_KEY",
    "COSIGN_PASSWORD",
    "ACTIONS_ID_TOKEN_REQUEST_URL",
    "CARGO_REGISTRY_TOKEN",
    "CARGO_REGISTRIES_ORCHARD_SECRET_KEY",
    "SOMETHING_UNHEARD_OF",
];

/// What `cargo install` leaves behind. The executable that it installs runs `~/tool`.
const CARGO_INSTALLS: &str = r#"
root=$3 version=${9#=} crate=${10} bin=${10}
[ $crate != difftastic ] || bin=difft
printf '#!/bin/sh\n. "$HOME/tool"\n' > "$CARGO_TARGET_DIR/$bin"
chmod +x "$CARGO_TARGET_DIR/$bin"
ln "$CARGO_TARGET_DIR/$bin" "$root/bin/$bin"
cat > "$root/.crates2.json" <<RECEIPT
{"installs":{"$crate $version (registry+https://github.com/rust-lang/crates.io-index)":{"version_req":"=$version",
"bins":["$bin"],"features":[],"all_features":false,"no_default_features":false,"profile":"release"}}}
RECEIPT
"#;

/// A user whose environment is full of secrets, and whose `cargo` is a script.
struct Home {
    folder: TempDir,
    dirs: Dirs,
    variables: BTreeMap<&'static str, OsString>,
}

impl Home {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let mut variables: BTreeMap<_, _> = SECRETS.map(|name| (name, "hunter2".into())).into();
        variables.insert("HOME", folder.path().into());
        variables.insert("PATH", format!("{}/bin:{}", folder.path().display(), std::env::var("PATH").unwrap()).into());
        variables.insert("LFREVIEW_RELEASES_URL", "http://127.0.0.1:1".into());
        let home = Self { dirs: Dirs::under(folder.path()), folder, variables };
        home.cargo(CARGO_INSTALLS);
        home.write("tool", "");
        home
    }

    fn toolbox(&self) -> Toolbox {
        Toolbox::new(&self.dirs, self.variables.iter().map(|(name, value)| (name.into(), value.clone())))
    }

    fn cargo(&self, commands: &str) {
        write_executable(&self.path("bin/cargo"), &format!("#!/bin/sh\n{commands}\n"));
    }

    /// The cargo that built this test, and the rustc beside it: rustup's proxies would look in the new home.
    fn use_real_cargo(&mut self, first: &str) {
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
        self.cargo(&format!("{first}\nPATH='{toolchain}':$PATH\nexec cargo \"$@\""));
        self.variables.extend([("CARGO_HOME", self.path("cargo-home").into()), ("CARGO_NET_OFFLINE", "true".into())]);
    }

    fn install(&self, tool: &Tool) -> Result<()> {
        self.toolbox().install(tool, &Cancel::default())
    }

    fn config(&self) -> Config {
        Config::load(&self.dirs).unwrap()
    }

    fn status(&self, tool: &Tool) -> Status {
        self.toolbox().status(tool, &self.config())
    }

    fn managed(&self, tool: &Tool) -> Managed {
        self.status(tool).managed
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Waits for a child to write a whole line there.
    fn awaited(&self, name: &str) -> String {
        eventually(name, || self.read(name).ends_with('\n'));
        self.read(name).trim().to_owned()
    }

    /// Runs the test's own shell commands, from the home folder.
    fn shell(&self, commands: &str) -> String {
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-ec", commands]).current_dir(self.path("")).env_clear().envs(&self.variables).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{commands}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Expects the file to be a child's `env` output.
    fn assert_no_secret_in(&self, name: &str) {
        let seen = self.read(name);
        assert!(seen.contains("PATH=") && !seen.contains("hunter2"), "{seen}");
    }
}

fn companion(key: &str) -> &'static Companion {
    Companion::find(key).unwrap()
}

fn jnv() -> Tool {
    Tool::Companion(companion("jnv"))
}

fn plugin(manifest: &str) -> Plugin {
    let files = [("plugin.toml", manifest), ("up.json", "{}"), ("targets.toml", ""), ("Dockerfile", "FROM scratch")];
    Plugin::read(&files.map(|(path, text)| (path, text.to_owned())).into_iter().collect::<Files>()).unwrap()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An orphan stays a zombie in a container whose first process reaps nothing.
fn assert_ends(pid: &str) {
    eventually("a process to end", || {
        let state = match fs::read_to_string(format!("/proc/{pid}/stat")) {
            Ok(stat) => stat.rsplit(") ").next().unwrap().to_owned(),
            Err(_) if cfg!(target_os = "linux") => String::new(),
            Err(_) => {
                String::from_utf8(Command::new("ps").args(["-ostat=", "-p", pid]).output().unwrap().stdout).unwrap()
            }
        };
        state.trim().is_empty() || state.starts_with('Z')
    });
}
