use ratatui::style::Color;

use super::{Demo, Driver};
use crate::error::Error;
use crate::review::{JudgeChoice, Options};
use crate::tui::message::Effect;
use crate::tui::rows;

/// The queue's line for a plugin, with single spaces between its columns.
fn row(tui: &mut Driver<'_>, id: &str) -> String {
    let screen = tui.screen();
    let rows = screen.lines().filter_map(|line| line.split('┃').nth(1));
    let mut rows = rows.map(|row| row.trim_start_matches('▌').split_whitespace().collect::<Vec<_>>());
    rows.find(|words| words.get(1) == Some(&id)).unwrap().join(" ")
}

#[test]
fn the_first_mark_says_how_much_attention_a_row_needs_and_only_routine_is_green() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sized(120, 40);
    for (id, start) in [
        ("pear", "▲ pear bump may do more chore/bump-pear Sends the operator's pin"),
        ("quince", "▲ quince add new plugin"),
        ("plum", "✓ plum bump routine"),
        ("sloe", "✗ sloe bump refused"),
        ("press", "- press pin read-only 1 new commit Moved by the release train"),
    ] {
        assert!(row(&mut tui, id).starts_with(start), "{}", tui.screen());
    }
    let (frame, screen) = (tui.frame(), tui.screen());
    for (y, line) in (0..).zip(screen.lines()).filter(|(_, line)| line.starts_with('┃')) {
        let has_green = (0..120).any(|x| frame[(x, y)].fg == Color::Green);
        assert_eq!(has_green, line.contains(" routine "), "{line}");
    }
}

#[test]
fn columns_go_whole_as_the_width_shrinks() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let mut seen: Vec<String> = Vec::new();
    for width in (12..=120).rev() {
        let row = row(tui.sized(width, 40), "pear");
        // Only the last column, which is a sentence, may be cut.
        seen.push(row.split(" Sends").next().unwrap().to_owned());
    }
    seen.dedup();
    assert_eq!(
        seen,
        [
            "▲ pear bump may do more chore/bump-pear",
            "▲ pear may do more chore/bump-pear",
            "▲ pear may do more",
            "▲ pear",
        ]
    );
}

#[test]
fn the_help_explains_every_sign_on_the_demos_screens() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let help: String =
        rows::of_help(&tui.state.keymap).iter().flat_map(|row| [row.line.mark.sign, &row.line.text]).collect();
    tui.sized(120, 60).press("*");
    for place in 0..tui.state.list.shown.len() {
        for key in ["esc", "1", "2", "3", "4", "5", "6", "7", "8"] {
            tui.state.list.move_to(place);
            let screen = tui.press(key).screen();
            let is_drawing = |c: char| ('─'..='╿').contains(&c) || c == '▌';
            let unexplained = screen.chars().find(|&c| !c.is_ascii() && !is_drawing(c) && !help.contains(c));
            assert_eq!(unexplained, None, "{screen}");
        }
    }
}

#[test]
fn no_proof_is_ticked_when_the_pinned_judge_gives_no_verdict() {
    let mut demo = Demo::new();
    demo.workspace = Demo::workspace(&demo.home, Options { judge: JudgeChoice::Pinned, ..Options::default() });
    let mut tui = demo.open();
    tui.at("plum").sees("? schema").sees("? proofs").sees("? reach").lacks("✓ proofs");
    tui.sized(100, 40).press("5").sees("No proof has a verdict");
}

#[test]
fn a_notice_does_not_change_how_much_the_forge_is_asked() {
    use crate::review::queue::Source;
    let demo = Demo::new();
    let asked = |has_token: bool| {
        let mut tui = demo.open();
        tui.state.queue.has_token = has_token;
        tui.state.queue.notices.push(Error::undecided("something else"));
        tui.state.focus = crate::tui::state::Focus::Review;
        let row = tui.state.list.current_mut().unwrap();
        let mut pull = serde_json::json!({
                    "number": 7, "title": "", "description": "", "author": "", "created_at": "2026-01-01T00:00:00Z",
                    "state": "open", "draft": false, "head": row.item.source.head(), "head_branch": "", "from_fork": true,
                    "base_branch": "main", "url": "", "has_remarks": false,
        });
        let activity = serde_json::to_value(crate::forge::Activity::default()).unwrap();
        pull.as_object_mut().unwrap().extend(activity.as_object().unwrap().clone());
        row.item.source = Source::Pull(std::sync::Arc::new(serde_json::from_value(pull).unwrap()));
        crate::tui::update::settle(&mut tui.state);
        tui.state.take_effects().iter().any(|(_, effect)| matches!(effect, Effect::ReadThread(_)))
    };
    assert!(asked(true) && !asked(false));
}
