use super::{Demo, Driver};
use crate::error::Error;
use crate::tui::message::{Answer, Effect, JobId};
use crate::user::Config;

fn last_install(tui: &Driver<'_>) -> JobId {
    tui.held.iter().rev().find(|(_, effect)| matches!(effect, Effect::Install { .. })).unwrap().0
}

fn was_cancelled(tui: &Driver<'_>) -> bool {
    matches!(tui.held.last(), Some((_, Effect::CancelInstall)))
}

#[test]
fn only_the_current_install_changes_the_configuration() {
    let demo = Demo::new();
    let enabled = || Config::load(&demo.workspace.dirs).unwrap().is_enabled("difftastic");
    let mut tui = demo.open();
    let first = last_install(tui.press("T j enter").sees("Installing difftastic").sees("cancel the install"));
    assert!(was_cancelled(tui.press("enter")));
    let second = last_install(tui.press("enter"));

    tui.answer(first, Answer::Installed);
    tui.answer(first, Answer::Failed(Error::undecided("it was cancelled")));
    tui.work().sees("Installing difftastic").lacks("it was cancelled");
    assert!(!enabled());
    tui.answer(second, Answer::Installed);
    tui.work().lacks("Installing");
    assert!(enabled());
    tui.press("d");
    assert!(!enabled());
}

#[test]
fn closing_the_panel_cancels_its_own_install_and_not_the_judges() {
    let demo = Demo::new();
    let mut tui = demo.open();
    assert!(was_cancelled(tui.press("T j enter esc")));
    assert!(!was_cancelled(
        tui.sees("press I to add lemonfiber").press("I T esc").sees("Installing lemonfiber 0.16.0")
    ));
    tui.at("plum").sees("Routine");
    assert!(was_cancelled(tui.press("I")));
}

#[test]
fn a_companion_that_is_not_enabled_is_not_launched() {
    let demo = Demo::new();
    let mut tui = demo.open();
    tui.at("plum").press("3 d").sees("is not enabled").press("x").sees("is not enabled");
    assert!(tui.held.is_empty());
}
