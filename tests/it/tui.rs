//! The workstation in a real pseudo-terminal.

use std::io::Read;
use std::time::Duration;

use lfreview::text::is_hidden;
use rustix::process::Signal;

use crate::support::corpus;
use crate::support::judge::{Answer, StandIn, release_server};
use crate::support::terminal::Terminal;
use crate::support::world::{RECORDING, World};

/// pear, registered with the first of these bodies in its recording, and moved on to the second.
fn recording_changes(old: &str, new: &str) -> World {
    let world = World::new();
    let with_body =
        |body: &str| RECORDING.replace(r#"{"status": "UP"}"#, &format!(r#"{{"status": "UP", "rows": [{body}]}}"#));
    let origin = world.plugin("pear");
    let first = origin.write("fixtures/up.json", with_body(old)).commit("Record");
    world.catalogue.write("plugins/pear.toml", crate::support::world::entry("pear", &first)).commit("feat: add pear");
    origin.write("fixtures/up.json", with_body(new)).commit("Record again");
    world
}

fn quits(mut tui: Terminal) -> Vec<u8> {
    assert_eq!(tui.press("q").is_restored().exit_code(), 0);
    tui.output()
}

#[test]
fn the_demo_opens_and_a_moved_origin_is_bumped_in_three_keys() {
    let world = World::demo();
    let mut tui = world.tui(&["demo", "."]);
    tui.sees("11 open, 3 refused").rests().press("/fig\r").sees("Routine");
    tui.press("\r").press("b").sees("write the branch").press("y").sees("Wrote chore/bump-fig-");
    quits(tui);

    let branch = world.catalogue.git(&["branch", "--list", "chore/bump-fig-*"]);
    assert_eq!(world.catalogue.git(&["diff", "--numstat", "main", &branch]), "1\t1\tplugins/fig.toml");
    assert_eq!(world.catalogue.git(&["fsck", "--strict"]) + &world.catalogue.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_next_release_is_the_default_branchs_whatever_is_checked_out() {
    let world = World::new();
    world.registered("pear");
    let main = world.catalogue.rev("main");
    world.catalogue.git(&["checkout", "-qb", "side"]);
    world.registered("plum");
    let mut tui = world.tui(&[]);
    tui.rests()
        .press("R")
        .sees("with 1 plugin")
        .sees(&format!("Tag {} as v0.1.0", &main[..7]))
        .sees("pear 1.0.0 is new");
    tui.press("y").sees("git push origin v0.1.0");
    assert_eq!(world.catalogue.rev("v0.1.0^{commit}"), main);
    let message = world.catalogue.git(&["tag", "--list", "--format=%(contents)"]);
    assert!(
        message.starts_with("v0.1.0\n\n## 1 change in the first release") && message.contains("is new"),
        "{message}"
    );
    tui.press("R").sees("has its tag already");
}

#[test]
fn the_theme_follows_the_background_that_the_terminal_reports() {
    let world = World::demo();
    let cursor_is =
        |index| move |screen: &vt100::Screen| screen.cell(3, 4).unwrap().bgcolor() == vt100::Color::Idx(index);
    // Read as keys, these answers would filter the queue and open a dialog.
    for (answer, cursor) in
        [("rgb:fdfd/f6f6/e3e3\x1b\\", 254), ("rgba:FF/FF/FF/FF\x07", 254), ("rgb:1a/1b/26\x07", 237)]
    {
        let mut tui = world.tui(&[]);
        tui.rests().until("the dark theme", cursor_is(237));
        assert!(String::from_utf8_lossy(&tui.output()).contains("\x1b]11;?"));
        // Alt-] is how an answer starts, yet the key after it is still a key.
        tui.press("\x1b]T").sees("difftastic").press("n");
        tui.press(&format!("\x1b]11;{answer}")).until("the theme", cursor_is(cursor));
        tui.press("?").sees("Down a page");
    }
}

#[test]
fn an_empty_catalogue_says_what_to_do_next() {
    let world = World::new();
    world.tui(&[]).sees("Nothing waits for review").sees("lfreview demo");
    world.run(&[]).exits(2).says("needs a terminal");
}

#[test]
fn a_silent_origin_holds_up_neither_keys_nor_other_reviews() {
    let world = World::new();
    for id in ["pear", "plum"] {
        world.registered(id).edit("plugin.toml", "loopback", "lan").commit("Listen wider");
    }
    world.intercept(|request| {
        std::thread::sleep(Duration::from_secs(if request.path.contains("pear") { 100 } else { 0 }));
        None
    });
    let mut tui = world.tui(&[]);
    tui.sees("plum listens on the LAN").sees("asked 1 of 2 origins").press("?").sees("Down a page").press("n");
    quits(tui);
}

#[test]
fn a_strangers_text_is_shown_as_text() {
    let world = World::new();
    let origin = world.registered("pear");
    origin.edit("plugin.toml", "registry.example", "registry.\\u200Bexample\u{202e}");
    origin.write("config/pear/\x1b]0;title\x07.ini", "colour = \x1b[41mred\n").commit("Clear \x1b[2J the screen");
    world.catalogue.branch("bad", |catalogue| _ = catalogue.write("plugins/plum.toml", "\x1b[5m = 1"));

    let mut tui = world.tui(&[]);
    tui.sees("2 open").rests().press("4").sees(r"\u{1b}[5m = 1").press("h").press("j");
    tui.sees(r"registry.\u{200b}example\u{202e}").press("5").sees("hidden-character");
    tui.press("4")
        .sees(r"\u{1b}]0;title\u{7}.ini")
        .sees(r"\u{1b}[41mred")
        .press("6")
        .sees(r"Clear \u{1b}[2J the screen");
    let output = String::from_utf8(quits(tui)).unwrap();
    assert!(["\x1b]0;", "\x1b[41m", "\x1b[5m"].iter().all(|sequence| !output.contains(sequence)));
    assert!(output.chars().all(|c| matches!(c, '\x1b' | '\r' | '\n') || !is_hidden(c)));
}

#[test]
fn an_error_on_the_way_in_is_text_too() {
    let world = World::new();
    let mut tui = world.tui(&["open", "\x1b[41mpear"]);
    assert_eq!(tui.sees(r"no plugin `\u{1b}[41mpear`").is_restored().exit_code(), 1);
}

#[test]
fn wide_characters_break_no_border_in_a_real_terminal() {
    let world = World::new();
    world
        .registered("pear")
        .edit("plugin.toml", "Serves pears", &format!("{}🍐", "梨".repeat(120)))
        .commit("Translate");
    let mut tui = world.tui(&["open", "pear", "--file", "plugin.toml"]);
    tui.sees("梨🍐");
    for (columns, rows) in [(1, 1), (2, 40), (61, 20), (7, 3), (80, 24), (81, 24)] {
        tui.resize(columns, rows).press("v");
    }
    tui.until("whole borders", |screen| {
        let edge = |row, column| screen.cell(row, column).unwrap().contents() == "┃";
        screen.contents().contains("梨") && (2..22).all(|row| edge(row, 0) && edge(row, 80))
    });
}

#[test]
fn the_last_value_of_a_five_megabyte_line_is_shown_at_once() {
    let filler = format!("\"{}\",", "x".repeat(997)).repeat(5000);
    let world = recording_changes(&format!("{filler}\"before\""), &format!("{filler}\"after\""));
    world.tui(&["open", "pear", "--file", "fixtures/up.json"]).sees("\"before\"]").sees("\"after\"]");
}

#[test]
fn end_reaches_the_last_line_of_a_diff_of_seventy_thousand() {
    let lines = |word: &str| (0..35_000).map(|n| format!("\n\"{word} {n}\"")).collect::<Vec<_>>().join(",");
    let world = recording_changes(&lines("old"), &lines("new"));
    world.tui(&["open", "pear", "--file", "fixtures/up.json"]).sees("old 0").press("\x1b[F").sees("new 34999");
}

#[test]
fn the_terminal_is_restored_however_it_ends() {
    let world = World::new();
    let endings: [fn(&mut Terminal) -> &mut Terminal; 5] = [
        |tui| tui.press("\x03"),
        |tui| tui.press("A").sees("Origin").press("\x03"),
        |tui| tui.signal(Signal::TERM),
        |tui| tui.signal(Signal::INT),
        |tui| tui.signal(Signal::HUP),
    ];
    for end in endings {
        let mut tui = world.tui(&[]);
        end(tui.sees("Nothing waits")).is_restored().exit_code();
    }
}

#[test]
fn suspending_gives_the_terminal_back_until_it_is_resumed() {
    let world = World::new();
    let mut tui = world.tui(&[]);
    tui.sees("Nothing waits").press("\x1a").is_restored();
    // The stop follows the restoring, so a single SIGCONT could come too early.
    while !tui.signal(Signal::CONT).screen().contains("Nothing waits") {
        std::thread::sleep(Duration::from_millis(20));
    }
    quits(tui);
}

#[test]
fn the_configuration_rebinds_keys_and_no_color_is_obeyed() {
    let mut world = World::demo();
    world.set_env([("NO_COLOR", "1")]);
    let config = world.path("home/.config/lfreview");
    std::fs::create_dir_all(&config).unwrap();
    std::fs::write(config.join("config.toml"), "[keys]\nhelp = 'H'\nquit = 'Q'\n").unwrap();
    let mut tui = world.tui(&["open", "pear", "--file", "plugin.toml"]);
    tui.sees("H help").sees("+version").rests().until("no colour", |screen| {
        let cells = (0..40).flat_map(|row| (0..140).filter_map(move |column| screen.cell(row, column)));
        cells.flat_map(|cell| [cell.fgcolor(), cell.bgcolor()]).all(|colour| colour == vt100::Color::Default)
    });
    assert_eq!(tui.press("qQ").exit_code(), 0);

    std::fs::write(config.join("config.toml"), "[keys]\nhalp = 'H'\n").unwrap();
    assert_eq!(world.tui(&[]).sees("config.toml:2: there is no action `halp`").exit_code(), 1);
}

#[test]
fn one_key_installs_the_pinned_judge_whose_verdict_then_follows() {
    let mut world = World::new();
    world.registered("pear").edit("plugin.toml", "1.0.0", "1.0.1").commit("Release");
    let gate = world.path("gate");
    let waits = format!("until [ -e {} ]; do sleep 0.02; done; report failed", gate.display());
    let releases = release_server(&[StandIn::new("0.16.0")
        .with_schema(r#"{"properties": {"plugin": {}}}"#)
        .answering(Answer::Script(waits))]);
    world.set_env([("LFREVIEW_RELEASES_URL", releases.url())]);

    let mut tui = world.tui(&[]);
    tui.sees("press I to install lemonfiber 0.16.0")
        .sees("Routine")
        .press("I")
        .sees("Checked by lemonfiber 0.16.0")
        .sees("pinned judge")
        .sees("proofs 1/1");
    std::fs::write(gate, "").unwrap();
    tui.sees("Refused").sees("proofs 0/1").sees("judges-disagree");
}

#[test]
#[ignore = "needs the corpus"]
fn komga_is_read_and_bumped_and_plex_is_added() {
    let world = World::new();
    let [komga, plex] = ["komga", "plex"].map(|id| world.repository_at(&crate::support::world::origin_of(id)));
    let old = komga
        .copy_in(&corpus::path("registered/komga/old"))
        .write("targets.toml", "lemonfiber = \"0.16.0\"\n")
        .commit("Old");
    komga.git(&["rm", "-qr", "."]);
    let new = komga.copy_in(&corpus::path("registered/komga/new")).commit("New");
    let added = plex.copy_in(&corpus::path("registered/plex/new")).commit("First");
    let entry = crate::support::world::entry("komga", &old);
    world.catalogue.write("plugins/komga.toml", &entry).commit("feat: add komga");

    let mut tui = world.tui(&[]);
    tui.sees("1 new commit").sees("proofs 6/7, 1 failing as declared").sees("Weakens its evidence");
    tui.press("2")
        .sees("#:schema")
        .press("3")
        .sees("/isClaimed is false (was true)")
        .press("5")
        .sees("komga.library-is-guarded");
    tui.press("b").sees("write the branch").press("y").sees("Wrote chore/bump-komga");
    tui.press("Ahttps://forge.example/orchard/plugin-plex\r").sees("What it runs").sees("proofs 2/2");
    tui.press("b").sees("write the branch").press("y").sees("Wrote feat/add-plex");
    quits(tui);

    let catalogue = &world.catalogue;
    let (bump, add) = (format!("chore/bump-komga-{}", &new[..7]), format!("feat/add-plex-{}", &added[..7]));
    assert_eq!(catalogue.git(&["show", &format!("{bump}:plugins/komga.toml")]), entry.replace(&old, &new).trim());
    assert_eq!(catalogue.git(&["diff", "--name-status", "main", &bump]), "M\tplugins/komga.toml");
    assert_eq!(catalogue.git(&["diff", "--name-status", "main", &add]), "A\tplugins/plex.toml");
    assert_eq!(catalogue.git(&["fsck", "--strict"]), "");
}

#[test]
fn a_key_that_arrives_with_a_resize_is_answered() {
    let world = World::new();
    let mut tui = world.tui(&[]);
    tui.sees("Nothing waits").press("A").sees("Origin");
    // The two race, so it takes many tries to land both in one wake-up.
    for round in 0..500 {
        tui.resize(100 + round % 2, 30).press(&format!("\x15<{round}>")).sees(&format!("<{round}>"));
    }
}

#[test]
fn it_ends_when_its_terminal_closes_without_a_hangup_signal() {
    let world = World::new();
    let pty = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let mut command = world.tui_command(&[]);
    // The kernel signals only the processes that the terminal controls.
    command.set_controlling_tty(false);
    let mut child = pty.slave.spawn_command(command).unwrap();

    let mut output = pty.master.try_clone_reader().unwrap();
    let mut screen = vt100::Parser::default();
    while !screen.screen().contents().contains("Nothing waits") {
        let mut buffer = [0; 4096];
        let count = output.read(&mut buffer).unwrap();
        screen.process(&buffer[..count]);
    }
    drop((output, pty));

    for _ in 0..3000 {
        if let Some(status) = child.try_wait().unwrap() {
            return assert_ne!(status.exit_code(), 101, "it panicked");
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(child.process_id().unwrap() as i32).unwrap(),
        Signal::KILL,
    )
    .unwrap();
    panic!("it outlived its terminal");
}
