//! The demo's conversation, notes, drafts, snoozing and links.

use super::Demo;
use crate::tui::message::{Effect, Message};

#[test]
fn the_demo_shows_a_conversation_and_says_what_it_cannot_send() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sized(100, 30).at("pear").press("enter").sees("Conversation•").press("8").lacks("Conversation•");
    tui.sees("○ contributor commented").sees("✗ You asked for changes").sees("│ • [ ] Said where the PIN is sent");
    tui.press("C").type_in("Thanks.").sees("cannot send").press("y").sees("the demo has no forge");

    let mut again = demo.open();
    again
        .sized(100, 40)
        .at("pear")
        .press("8")
        .sees("· contributor commented")
        .sees("Your unsent reply")
        .sees("Thanks.");
}

#[test]
fn notes_quote_and_link_what_they_are_about_and_outlive_a_restart_even_half_typed() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("pear").press("2 /").type_in("\"lan\"").press("m").sees("A note on plugin.toml:20").type_in("Why the LAN?");
    tui.press("esc 1 /").type_in("sync.example.org").press("m").type_in("Who runs this?");
    tui.press("m h a l f");

    let mut again = demo.open();
    let revision = again.sized(140, 60).at("pear").state.list.current().unwrap().item.subject.to().unwrap();
    again.sees("unsent notes").press("m").sees("half").press("esc c").lacks("Before this can be merged");
    again.sees("Why the LAN?").sees("Who runs this?").sees("> bind          = \"lan\"").press("e");
    let Some((_, Effect::EditDraft { text, .. })) = again.held.pop() else { panic!() };
    assert!(text.contains(&format!("plugin-pear/blob/{revision}/plugin.toml#L20>)")), "{text}");
    again.press("esc c D c").sees("Nothing is written").press("y").sees("nothing to send");
}

#[test]
fn a_draft_starts_from_the_errors() {
    let demo = Demo::new();
    demo.open().sized(120, 40).at("sloe").press("c").sees("Before this can be merged").lacks("Please say why");
}

#[test]
fn a_snoozed_row_stays_away_after_a_restart_and_comes_back_with_a_push() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.sized(120, 40).at("plum").press("z ctrl-u").type_in("soon").sees("not a length of time");
    tui.press("ctrl-u").type_in("2 days").lacks("chore/bump-plum").at("fig").press("z enter").sees("2 snoozed");

    let mut again = demo.open();
    again.sized(120, 40).sees("2 snoozed").press("S").at("fig").press("z S").sees("1 snoozed");
    demo.commit_on("chore/bump-plum", &[("plugins/README.md", "More\n")]);
    again.send(Message::Poll);
    again.work().sees("chore/bump-plum").lacks("snoozed");
}

#[test]
fn a_poll_that_finds_nothing_new_gives_no_answer() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.send(Message::Poll);
    let (job_id, poll) = tui.state.take_effects().pop().unwrap();
    assert!(matches!(poll, Effect::Poll(_)) && tui.run(job_id, poll).is_empty());
}

#[test]
fn a_commit_picked_in_a_contributions_log_leaves_no_row_behind() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let rows = tui.state.list.rows.len();
    let contribution = tui.at("pear").state.list.current.clone();
    tui.press("6 G enter");
    assert_eq!(tui.state.list.rows.len(), rows + 1);
    tui.press("6 g enter esc");
    assert_eq!((tui.state.list.rows.len(), &tui.state.list.current), (rows, &contribution));
}

#[test]
fn the_log_shows_a_commits_body() {
    let demo = Demo::new();
    let origin = demo.workspace.checkout.root.join(".git/demo-origins/plugin-pear");
    let message = "feat: more\n\nBREAKING CHANGE: albums move.\n\nSigned-off-by: Test <test@forge.example>";
    super::git(&origin, &["commit", "-q", "--allow-empty", "-m", message]);
    demo.open().at("pear").press("6").sees("│ BREAKING CHANGE: albums move.").lacks("Signed-off-by");
}

#[test]
fn a_link_is_opened_or_copied() {
    let demo = Demo::new();
    let mut tui = demo.open();
    let revision = tui.at("pear").state.list.current().unwrap().item.subject.to().unwrap();
    tui.press("L").sees("The upstream project").press("enter L j c");
    let [(_, Effect::Browse(opened)), (_, Effect::Copy(copied))] = &tui.held[..] else { panic!("{:?}", tui.held) };
    assert_eq!(opened.as_str(), format!("https://forge.example/orchard/plugin-pear/tree/{revision}"));
    assert!(copied.starts_with("https://") && copied != opened.as_str());
    assert_eq!(["file:///etc/passwd", "javascript:x", "-a"].map(crate::user::web_page), [None, None, None]);
}
