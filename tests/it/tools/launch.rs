//! Running a companion.

use lfreview::tools::Input;

use super::*;

fn with_enabled(key: &str) -> Home {
    let home = Home::new();
    home.install(&Tool::Companion(companion(key))).unwrap();
    Config::set_enabled(&home.dirs, key, true).unwrap();
    home
}

fn explore(home: &Home, json: &'static str) -> Result<()> {
    home.toolbox().launch(companion("jnv"), &home.config(), &Input::Json(json.into()))
}

#[test]
fn a_change_is_shown_from_harmless_copies_that_are_then_removed() {
    let home = with_enabled("difftastic");
    home.write("tool", r#"echo "$@" > ~/argv; cat "$2" "$3" > ~/seen; env > ~/env; pwd > ~/pwd"#);
    let input =
        Input::Change { path: "a/--help $(id).toml".into(), old: "a\n".into(), new: "a\x1b[2J\u{202e}\n".into() };
    home.toolbox().launch(companion("difftastic"), &home.config(), &input).unwrap();

    assert_eq!(home.read("argv"), "-- old/--help___id_.toml new/--help___id_.toml\n");
    assert_eq!(home.read("seen"), "a\na\\u{1b}[2J\\u{202e}\n");
    home.assert_no_secret_in("env");
    assert!(!PathBuf::from(home.awaited("pwd")).exists());
}

#[test]
fn a_recording_is_safe_even_once_decoded() {
    let home = with_enabled("jnv");
    home.write("tool", r#"cat "$2" > ~/seen"#);
    explore(&home, r#"{"a": "\u001b[2J"}"#).unwrap();
    assert_eq!(home.read("seen"), r#"{"a": "\\u{1b}[2J"}"#);
}

#[test]
fn a_crash_is_only_an_error() {
    let home = with_enabled("jnv");
    home.write("tool", "kill -KILL $$");
    assert!(explore(&home, "{}").unwrap_err().message.starts_with("jnv ended with signal: 9"));
    assert!(!home.status(&jnv()).running);
}

#[test]
fn launching_installs_nothing_and_never_looks_on_the_path() {
    let home = Home::new();
    write_executable(&home.path("bin/jnv"), "#!/bin/sh\ntouch ~/ran");
    assert_eq!(explore(&home, "{}").unwrap_err().message, "jnv is disabled");
    Config::set_enabled(&home.dirs, "jnv", true).unwrap();
    assert_eq!(explore(&home, "{}").unwrap_err().message, "jnv 0.7.1 is not installed");
    assert_eq!(home.status(&jnv()), Status { managed: Managed::Absent, enabled: true, running: false });
    assert!(!home.path("ran").exists());
}

#[test]
fn disabling_a_running_tool_ends_nothing_and_deletes_nothing() {
    let home = with_enabled("jnv");
    home.write("tool", "echo started > ~/started; while [ -e ~/started ]; do sleep 0.02; done");
    std::thread::scope(|scope| {
        let run = scope.spawn(|| explore(&home, "{}"));
        home.awaited("started");
        Config::set_enabled(&home.dirs, "jnv", false).unwrap();
        // A new toolbox shares nothing with the first but the files, as one in another process would.
        let status = home.status(&jnv());
        fs::remove_file(home.path("started")).unwrap();
        assert_eq!(status, Status { managed: Managed::Yes, enabled: false, running: true });
        run.join().unwrap().unwrap();
    });
    assert_eq!(home.status(&jnv()), Status { managed: Managed::Yes, enabled: false, running: false });
}

#[test]
fn asking_at_once_does_not_look_like_running() {
    let home = with_enabled("jnv");
    explore(&home, "{}").unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!((0..200).all(|_| !home.status(&jnv()).running)));
        }
    });
}
