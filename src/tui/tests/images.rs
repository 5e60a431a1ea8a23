use super::Demo;
use crate::review::Options;
use crate::tui::message::Effect;

#[test]
fn a_takeover_is_on_the_first_screen_and_a_rebuild_is_routine() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sees("yew's image now runs as root").at("yew").sees("another source");
    tui.at("damson").sees("Routine").sees("a rebuild").sees("✓ image");
}

#[test]
fn the_image_tab_sets_old_facts_against_new() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sized(100, 60).at("yew").press("7").sees("How it runs · linux/amd64, linux/arm64");
    tui.sees("- user        app").sees("+ user        root").sees("· volume      /config").sees("+ added       socat");
    tui.press("esc").at("damson").press("7").sees("upgraded    libssl3 3.3.3-r0 → 3.3.4-r0").lacks("- user");
    tui.press("esc").at("quince").press("7").sees("· user        app").sees("musl 1.2.5-r9");
    tui.press("esc").at("sloe").press("7").sees("Unchanged: sha256:");
}

#[test]
fn without_images_a_rebuild_needs_a_reader_and_the_tab_says_why() {
    let mut demo = Demo::new();
    demo.workspace = Demo::workspace(&demo.home, Options { images: Some(false), ..Options::default() });
    let mut tui = demo.open();
    tui.sized(120, 40).at("damson").sees("its registry was not asked").lacks("✓ image");
    tui.press("7").sees("Images are left out");
}

#[test]
fn waiting_for_a_registry_is_not_shown_as_waiting_for_the_pinned_judge() {
    let demo = Demo::new();
    let mut tui = demo.starting();
    for (job_id, effect) in tui.state.take_effects() {
        if matches!(effect, Effect::Review { .. }) {
            let mut answers = tui.run(job_id, effect);
            answers.pop();
            answers.into_iter().for_each(|answer| tui.send(answer));
        }
    }
    tui.sized(140, 40).at("damson").sees("its registry has not answered yet").lacks("pinned judge");
}

#[test]
fn the_origins_other_files_can_be_read() {
    let demo = Demo::new();
    demo.commit_at_origin(".git/demo-origins/plugin-fig", &[("docs/notes.md", "Only in the origin\n")]);
    demo.open().sized(100, 40).at("fig").press("4").sees("README.md").press("]").sees("Only in the origin");
}
