//! What version 0.1.0 stored opens whole.

use std::fs;

use crate::support::git::Repo;
use crate::support::world::{MANIFEST, World};

/// Written by 0.1.0 after reading pear's manifest and skipping plum. Only plum's commit is filled in here.
const MARKS: &str = r#"{"format":1,"read":["sha256:20db49553314dac3a2a5088ae7ff37ef5424daa0aa017ef93723edb3db725c43"],"skipped":[["plum","COMMIT"]]}"#;

const SETTINGS: &str = "# mine\ntheme = \"light\"\nside_by_side = true\nwrap = false\nmouse = false\n\n\
    [plugins]\ndifftastic = false\njnv = false\n\n[keys]\n";

const ACTIONS: &str = "down up page_down page_up top bottom left right open back summary manifest recordings files checks \
    log next_tab previous_tab next previous next_file previous_file mark_read search raw side_by_side wrap expand copy \
    difftastic explore sort skip show_skipped select_routine open_plugin refresh accept bump request_changes close add \
    new_pin remove release install_judge tools suspend confirm publish edit disable repair cancel";

#[test]
fn a_file_that_was_read_and_a_revision_that_was_skipped_stay_so() {
    let world = World::new();
    let [_, plum] = ["pear", "plum"].map(|id| {
        world.registered(id).write("plugin.toml", MANIFEST.replace("pear", id).replace("1.0.0", "1.0.1")).commit("Next")
    });
    let marks = MARKS.replace("COMMIT", &plum);
    Repo(world.path("home")).write(".local/state/lfreview/marks.json", &marks);

    let mut tui = world.tui(&[]);
    tui.sees("1 skipped").sees("1 of 1").rests();
    assert!(!tui.screen().contains("plum"), "{}", tui.screen());
    assert_eq!(tui.press("q").exit_code(), 0);
    assert_eq!(fs::read_to_string(world.path("home/.local/state/lfreview/marks.json")).unwrap(), marks);
}

#[test]
fn every_setting_and_key_action_is_still_understood() {
    let world = World::new();
    world.registered("pear");
    let unbound: String = ACTIONS.split_whitespace().map(|action| format!("{action} = []\n")).collect();
    // `z` and `L` have since become the default keys of other actions.
    let config = format!("{SETTINGS}{unbound}help = \"L\"\nquit = [\"z\"]\n");
    Repo(world.path("home")).write(".config/lfreview/config.toml", &config);

    assert_eq!(world.tui(&[]).sees("L help").press("z").exit_code(), 0);
    world.run(&["tools", "disable", "jnv"]).exits(0);
    assert_eq!(fs::read_to_string(world.path("home/.config/lfreview/config.toml")).unwrap(), config);
}
