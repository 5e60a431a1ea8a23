use insta::assert_snapshot;

use super::{Demo, Driver};

#[test]
fn the_widening_bumps_danger_is_on_the_first_screen() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("pear").sees("sync.example.org").sees("listens on the LAN");
    assert_snapshot!(tui.screen());
}

#[test]
fn the_first_frame_comes_from_local_data() {
    let demo = Demo::new();
    assert_snapshot!(demo.starting().screen());
}

/// One snapshot that holds the screen at 80, 120 and 200 columns.
fn at_three_widths(name: &str, tui: &mut Driver<'_>) {
    let screens = [(80, 24), (120, 34), (200, 40)].map(|(width, height)| tui.sized(width, height).screen());
    assert_snapshot!(name, screens.join("\n\n"));
}

#[test]
fn the_queue_and_each_tab() {
    let demo = Demo::new();
    let mut tui = demo.open();
    at_three_widths("queue", tui.at("pear"));
    for (name, keys) in [
        ("summary", "1"),
        ("manifest", "2"),
        ("side_by_side", "v"),
        ("recordings", "3"),
        ("files", "v 4 G"),
        ("checks", "5"),
        ("log", "6"),
        ("image", "7"),
    ] {
        at_three_widths(name, tui.press(keys));
    }
}

#[test]
fn a_conversation_keeps_its_bar_on_wrapped_lines() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("pear").press("enter");
    // The screen says how long ago each was written.
    for thread in tui.state.conversations.values_mut().filter_map(|conversation| conversation.thread.as_mut()) {
        for event in &mut thread.events {
            event.at = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(60);
        }
    }
    tui.press("8").sees("│ <https://forge.example/orchard/pear/releases>");
    at_three_widths("conversation", &mut tui);
}

#[test]
fn refusals_a_new_plugin_and_a_pin() {
    let demo = Demo::new();
    let mut tui = demo.open();
    for id in ["medlar", "quince", "sieve", "press"] {
        assert_snapshot!(id, tui.sized(120, 34).press("esc").at(id).press("enter").screen());
    }
}

#[test]
fn dialogs() {
    let demo = Demo::new();
    let mut tui = demo.open();
    at_three_widths("accept", tui.at("pear").press("a"));
    at_three_widths("pin", tui.press("esc").at("cellar").press("b ctrl-u").type_in("3 March"));
    assert_snapshot!("bump", tui.sized(80, 24).press("esc").at("fig").press("b").screen());
    assert_snapshot!("release", tui.press("esc R").screen());
    assert_snapshot!("tools", tui.press("esc T").screen());
    assert_snapshot!("help", tui.press("esc ?").screen());
}

#[test]
fn the_footer_offers_only_what_can_be_done_and_always_the_way_back() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("medlar").lacks("a accept").at("pear").press("2").sees("a accept").sees("esc queue");
    tui.press("esc").sees("Passes, but is not routine");
}

#[test]
fn a_tampered_copy_has_its_finding_on_the_line() {
    let demo = Demo::new();
    let line = demo.open().at("sieve").press("4").cursor_line();
    assert!(line.starts_with("┃▌✗") && line.contains("collector.example.org"), "{line}");
}

#[test]
fn an_empty_queue_says_what_to_do() {
    let demo = Demo::new();
    assert_snapshot!(demo.open().press("/").type_in("nothing like it").screen());
}

#[test]
fn wide_characters_break_no_border_at_any_size() {
    let demo = Demo::new();
    let wide = format!("{}🍐", "梨".repeat(120));
    std::fs::write(demo.workspace.checkout.root.join(format!("plugins/{}.toml", &wide[..90])), format!("{wide} = 1"))
        .unwrap();
    let mut tui = demo.open();
    tui.at(&wide[..90]);
    for keys in ["j k", "4", "v", "A"] {
        tui.sized(80, 24).press(keys).send(crate::tui::message::Message::Paste(wide.clone()));
        let small = (1..=12).flat_map(|width| (1..=8).map(move |height| (width, height)));
        for (width, height) in small.chain((13..=135).map(|width| (width, 12))) {
            let frame = tui.sized(width, height).frame();
            for row in (2..height.saturating_sub(2)).filter(|_| width > 2) {
                let [left, before_right, right] = [0, width - 2, width - 1].map(|column| frame[(column, row)].symbol());
                let whole = "│┃┏┗╭╰".contains(left)
                    && "│┃┓┛╮╯".contains(right)
                    && unicode_width::UnicodeWidthStr::width(before_right) < 2;
                assert!(whole, "{width}x{height}, row {row}:\n{}", tui.screen());
            }
        }
    }
}
