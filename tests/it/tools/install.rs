//! Installing a companion, and each way for that to be cut short.

use std::process::Stdio;
use std::thread;

use lfreview::finding::Outcome;
use lfreview::text::is_hidden;
use lfreview::tools::Deadlines;

use super::*;

#[test]
fn cargo_gets_a_fixed_argv_and_no_secret_and_the_configuration_is_not_written() {
    let mut home = Home::new();
    home.variables
        .extend(["CARGO_HOME", "RUSTUP_HOME", "https_proxy", "SSL_CERT_FILE"].map(|name| (name, "kept".into())));
    home.cargo(&format!(r#"printf '%s\n' "$@" > ~/argv; env > ~/env; pwd > ~/pwd; {CARGO_INSTALLS}"#));
    assert_eq!(home.status(&jnv()), Status { managed: Managed::Absent, enabled: false, running: false });
    assert!(!home.dirs.data.exists());

    home.install(&jnv()).unwrap();

    let root = home.path("data/lfreview/tools/jnv-0.7.1");
    let argv = format!("install --root {} --locked --force --registry crates-io --version =0.7.1 jnv ", root.display());
    assert_eq!(home.read("argv"), argv.replace(' ', "\n"));
    home.assert_no_secret_in("env");
    assert_eq!(home.read("env").matches("=kept\n").count(), 4);
    assert_eq!(home.read("pwd"), "/\n");
    assert_eq!(home.status(&jnv()), Status { managed: Managed::Yes, enabled: false, running: false });
    assert!(!home.dirs.config.exists());
}

#[test]
fn the_deadlines_are_thirty_minutes_and_five_seconds() {
    let Deadlines { install, grace, .. } = Home::new().toolbox().deadlines;
    assert_eq!((install.as_secs(), grace.as_secs()), (1800, 5));
}

/// The registry is replaced by a folder that holds a tiny crate of the same name.
#[test]
fn what_the_real_cargo_installs_is_managed_despite_a_generous_umask_and_a_shared_target_folder() {
    let mut home = Home::new();
    home.use_real_cargo("umask 002");
    home.variables.insert("CARGO_TARGET_DIR", home.path("shared-target").into());
    let mirror = format!("[source]\ncrates-io.replace-with = 'local'\nlocal.directory = {:?}", home.path("vendor"));
    home.write("cargo-home/config.toml", &mirror);
    home.write("vendor/jnv/Cargo.toml", "[package]\nname = 'jnv'\nversion = '0.7.1'\nedition = '2021'");
    home.write("vendor/jnv/src/main.rs", "fn main() {}");
    home.write("vendor/jnv/.cargo-checksum.json", r#"{"files": {}}"#);

    home.install(&jnv()).unwrap();

    assert_eq!(home.managed(&jnv()), Managed::Yes);
}

#[test]
fn success_from_cargo_is_not_taken_on_trust() {
    let home = Home::new();
    home.cargo(&CARGO_INSTALLS.replace("$crate $version", "$crate 9.9.9"));
    assert!(home.install(&jnv()).unwrap_err().message.contains("does not name jnv 0.7.1"));
    assert_eq!(home.managed(&jnv()), Managed::Absent);
}

#[test]
fn a_missing_cargo_is_named() {
    let mut home = Home::new();
    home.variables.insert("PATH", home.path("nowhere").into());
    assert!(home.install(&jnv()).unwrap_err().message.starts_with("could not run cargo: "));
}

#[test]
fn a_flood_neither_blocks_the_build_nor_reaches_the_screen() {
    let home = Home::new();
    let flood = "echo error: long ago >&2; yes 'é noise' | head -c 20000000 >&2";
    for (last_words, shown) in [
        (r"printf 'error: no \033[2J linker\n%0500d' 0", r"jnv 0.7.1: error: no \u{1b}[2J linker 000"),
        (r"printf 'error: failed\n\nCaused by:\n  the disk is full\n'", "jnv 0.7.1: the disk is full"),
        ("echo gave up", "gave up"),
        ("echo gave up", "jnv 0.7.1: exit status: 101: …"),
    ] {
        home.cargo(&format!("{flood}; {last_words} >&2; exit 101"));
        let error = home.install(&jnv()).unwrap_err();
        assert_eq!(error.outcome, Outcome::Undecided);
        assert!(error.message.contains(shown), "{error}");
        assert!(error.message.chars().count() <= 180 && !error.message.chars().any(is_hidden), "{error}");
    }
}

#[test]
fn stdout_is_silenced() {
    let home = Home::new();
    home.cargo(&format!("[ -c /dev/fd/1 ] && [ ! -t 1 ] || exit 1; {CARGO_INSTALLS}"));
    home.install(&jnv()).unwrap();
}

/// Cancels an install as soon as its cargo has written `~/pids`, and expects those processes to end.
fn cancel_when_started(home: &Home, toolbox: &Toolbox) {
    let cancel = Cancel::default();
    thread::scope(|scope| {
        let install = scope.spawn(|| toolbox.install(&jnv(), &cancel));
        let pids = home.awaited("pids");
        assert_eq!(home.managed(&jnv()), Managed::Absent);
        cancel.cancel();
        assert!(install.join().unwrap().unwrap_err().message.ends_with("it was cancelled"));
        pids.split(' ').for_each(assert_ends);
    });
    assert!(!toolbox.path(&jnv()).exists());
}

#[test]
fn a_cancel_terminates_the_whole_group_and_lets_it_tidy_up() {
    let home = Home::new();
    let tidy = "trap 'sleep 0.1; echo terminated > ~/farewell; exit 0' TERM";
    home.cargo(&format!("{CARGO_INSTALLS} sleep 600 & {tidy}; echo $$ $! > ~/pids; wait"));
    cancel_when_started(&home, &home.toolbox());
    assert_eq!(home.read("farewell"), "terminated\n");
}

#[test]
fn a_group_that_ignores_sigterm_is_killed() {
    let home = Home::new();
    home.cargo("trap '' TERM; sleep 600 & echo $$ $! > ~/pids; yes >&2");
    let mut toolbox = home.toolbox();
    toolbox.deadlines.grace = Duration::from_millis(100);
    cancel_when_started(&home, &toolbox);
}

#[test]
fn the_deadline_ends_a_build() {
    let home = Home::new();
    home.cargo("sleep 600");
    let mut toolbox = home.toolbox();
    toolbox.deadlines.install = Duration::from_millis(100);
    let error = toolbox.install(&jnv(), &Cancel::default()).unwrap_err();
    assert_eq!(error.message, "could not install jnv 0.7.1: it took longer than 100ms");
}

#[test]
fn what_a_finished_build_left_running_is_ended() {
    let home = Home::new();
    home.cargo(&format!("sleep 600 & echo $! > ~/pid; {CARGO_INSTALLS}"));
    home.install(&jnv()).unwrap();
    assert_ends(&home.awaited("pid"));
}

#[test]
fn installs_at_once_build_once() {
    let home = Home::new();
    home.cargo(&format!("echo built >> ~/builds; sleep 0.2; {CARGO_INSTALLS}"));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| home.install(&jnv()).unwrap());
        }
    });
    assert_eq!((home.read("builds").as_str(), home.managed(&jnv())), ("built\n", Managed::Yes));
}

#[test]
fn a_failed_repair_puts_the_tool_back() {
    let home = Home::new();
    home.install(&jnv()).unwrap();
    home.cargo("exit 1");
    assert!(home.toolbox().repair(&jnv(), &Cancel::default()).is_err());
    assert_eq!(home.managed(&jnv()), Managed::Yes);
}

/// The process that gets killed is this test, run again with `ROLE` set.
#[test]
fn a_killed_install_is_not_trusted_and_the_next_one_succeeds() {
    const ROLE: &str = "INSTALL_UNTIL_KILLED";
    if std::env::var_os(ROLE).is_some() {
        return Toolbox::from_env(&Dirs::from_env().unwrap()).install(&jnv(), &Cancel::default()).unwrap();
    }
    let home = Home::new();
    home.cargo(&format!(r#"{CARGO_INSTALLS} rm "$CARGO_TARGET_DIR/$bin"; kill -KILL $PPID"#));
    let mut installer = Command::new(std::env::current_exe().unwrap());
    installer.args(["--exact", thread::current().name().unwrap()]).stdout(Stdio::null());
    installer.env_clear().envs(&home.variables).env(ROLE, "1");
    assert_eq!(installer.status().unwrap().code(), None);

    // With no XDG_DATA_HOME, that process chose this folder.
    let home = Home { dirs: Dirs { data: home.path(".local/share/lfreview"), ..home.dirs.clone() }, ..home };
    assert!(home.toolbox().path(&jnv()).join(".crates2.json").exists());
    assert_eq!(home.managed(&jnv()), Managed::Absent);

    home.cargo(CARGO_INSTALLS);
    home.install(&jnv()).unwrap();
    assert_eq!(home.managed(&jnv()), Managed::Yes);
    assert_eq!(home.shell("ls -A .local/share/lfreview/tools | sort"), ".jnv-0.7.1.installing\njnv-0.7.1");
}
