use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use tempfile::TempDir;

use super::*;

fn home(config: &str) -> (TempDir, Dirs) {
    let root = TempDir::new().unwrap();
    let dirs = Dirs::under(root.path());
    fs::create_dir_all(&dirs.config).unwrap();
    fs::write(Config::path(&dirs), config).unwrap();
    (root, dirs)
}

fn written(dirs: &Dirs) -> String {
    fs::read_to_string(Config::path(dirs)).unwrap()
}

#[test]
fn no_file_means_the_defaults_and_creates_nothing() {
    let root = TempDir::new().unwrap();
    let config = Config::load(&Dirs::under(root.path())).unwrap();
    assert!(config == Config::default() && config.mouse && !config.is_enabled("jnv"));
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
}

#[test]
fn every_setting_is_read() {
    let (_root, dirs) = home(
        "\u{feff}theme = 'light'\r\nside_by_side = true\nwrap = false\nmouse = false\nfuture = 1\n\
         [keys]\nquit = 'x'\ndown = ['j', 'ctrl-n']\n[plugins]\njnv = true\ndifftastic = false\nnew-one = true\n",
    );
    let config = Config::load(&dirs).unwrap();
    assert_eq!((config.theme, config.side_by_side, config.wrap, config.mouse), (Theme::Light, true, false, false));
    assert_eq!(config.keys[0].keys, ["x"]);
    assert_eq!(config.keys[1], Binding { action: "down".into(), keys: vec!["j".into(), "ctrl-n".into()], line: 8 });
    assert_eq!(["jnv", "difftastic", "new-one"].map(|key| config.is_enabled(key)), [true, false, true]);
    assert!(matches!(&config.warnings[..], [only] if only.ends_with(":5: `future` is not a setting, and is ignored")));
}

#[test]
fn a_mistake_is_named_and_the_file_is_left_alone() {
    for (text, message, hint) in [
        ("[plugins]\njnv = 'true'", ":2: `plugins.jnv` cannot be \"true\"", "true or false"),
        ("[plugins]\nother = 1", "`plugins.other` cannot be 1", "true or false"),
        ("[plugins.jnv]\nenabled = true", "`plugins.jnv` cannot be", "true or false"),
        ("[plugins]\nJNV = true", "`plugins.JNV` is not a lowercase key", "lowercase"),
        ("[plugins]\nwrap = true", "`wrap` is a setting", "above"),
        ("plugins = ['jnv']", "`plugins` cannot be", "[plugins]"),
        ("[plugin]\njnv = true", "`plugin` is not a setting", "`plugins`"),
        ("side-by-side = true", "`side-by-side` is not a setting", "`side_by_side`"),
        ("Theme = 'dark'", "`Theme` is not a setting", "`theme`"),
        ("theme = 'Dark'", "`theme` cannot be \"Dark\"", "\"dark\""),
        ("mouse = 0", "`mouse` cannot be 0", "true or false"),
        ("[keys]\nquit = ['q', 1]", "`keys.quit` cannot be", "quoted key"),
        ("wrap = true\nwrap = false", ":2: invalid TOML", "TOML"),
    ] {
        let (_root, dirs) = home(text);
        let error = Config::load(&dirs).unwrap_err();
        assert!(error.message.contains(message) && error.hint.as_ref().unwrap().contains(hint), "{text}: {error:?}");
        assert_eq!(Config::set_enabled(&dirs, "jnv", true), Err(error));
        assert_eq!(written(&dirs), text);
    }
}

#[test]
fn an_oversized_file_is_refused_and_not_cut() {
    let text = "#".repeat(2 << 20);
    let (_root, dirs) = home(&text);
    assert!(Config::set_enabled(&dirs, "jnv", true).unwrap_err().message.contains("over the limit"));
    assert_eq!(written(&dirs).len(), text.len());
}

#[test]
fn enabling_changes_only_its_own_bytes() {
    for (before, after) in [
        ("", "[plugins]\njnv = true\n"),
        ("wrap = true # mine", "wrap = true # mine\n\n[plugins]\njnv = true\n"),
        ("[keys]\r\nquit = 'x'\r\n", "[keys]\r\nquit = 'x'\r\n\r\n[plugins]\r\njnv = true\r\n"),
        ("\u{feff}[plugins]\r\n'jnv'\t=  false # no", "\u{feff}[plugins]\r\n'jnv'\t=  true # no"),
        ("[plugins] # none", "[plugins] # none\njnv = true\n"),
        (
            "[ plugins ]\r\nfig = true # a\r\n\r\n[keys]\r\n",
            "[ plugins ]\r\nfig = true # a\r\njnv = true\r\n\r\n[keys]\r\n",
        ),
        ("plugins.fig = true\nwrap = true\n", "plugins.fig = true\nplugins.jnv = true\nwrap = true\n"),
        ("plugins = { fig = true } # a", "plugins = { fig = true, jnv = true } # a"),
        ("plugins = {}", "plugins = {jnv = true}"),
    ] {
        let (_root, dirs) = home(before);
        Config::set_enabled(&dirs, "jnv", true).unwrap();
        assert_eq!(written(&dirs), after);
        assert!(Config::load(&dirs).unwrap().is_enabled("jnv"));
        Config::set_enabled(&dirs, "jnv", false).unwrap();
        assert_eq!(written(&dirs).replace("false", "true"), after);
        assert!(!Config::load(&dirs).unwrap().is_enabled("jnv"));
    }
}

#[test]
fn the_file_is_replaced_whole_and_is_private() {
    let (_root, dirs) = home("wrap = true\n");
    let reader = fs::File::open(Config::path(&dirs)).unwrap();
    Config::set_enabled(&dirs, "jnv", true).unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "wrap = true\n");
    assert_eq!(fs::metadata(Config::path(&dirs)).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(&dirs.config).unwrap().count(), 1);
}

#[test]
fn a_link_into_a_dotfiles_folder_stays_a_link() {
    let (root, dirs) = home("");
    fs::remove_file(Config::path(&dirs)).unwrap();
    symlink("../../dotfiles/lfreview.toml", Config::path(&dirs)).unwrap();
    for key in ["jnv", "fig"] {
        Config::set_enabled(&dirs, key, true).unwrap();
    }
    assert!(Config::path(&dirs).is_symlink());
    let target = fs::read_to_string(root.path().join("dotfiles/lfreview.toml")).unwrap();
    assert_eq!(target, "[plugins]\njnv = true\nfig = true\n");
}

#[test]
fn writers_at_once_lose_nothing() {
    let (_root, dirs) = home("");
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let dirs = &dirs;
            scope.spawn(move || Config::set_enabled(dirs, &format!("tool-{writer}"), true).unwrap());
        }
    });
    assert_eq!(Config::load(&dirs).unwrap().plugins.len(), 16);
}
