//! Random keys, clicks, resizes and late answers.

use std::collections::VecDeque;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

use super::{Demo, Driver};
use crate::review::Options;
use crate::tui::keys::{Action, Key, TABLE};
use crate::tui::message::{Effect, Message, Target};
use crate::tui::state::{Dialog, Focus, Tab};

#[derive(Clone, Debug)]
enum Event {
    Key(&'static str),
    Click(Target),
    Wheel(isize),
    Resize(u16, u16),
    /// The next answers of one of the jobs under way.
    Answers(usize, usize),
}

fn event() -> impl Strategy<Value = Event> {
    let keys: Vec<&str> = TABLE
        .iter()
        .flat_map(|(_, _, keys, _)| keys.iter().copied())
        .chain(["esc"; 6])
        .chain(["backspace", "日"])
        .collect();
    let target = prop_oneof![
        (0..12usize).prop_map(Target::Item),
        (0..12usize).prop_map(Target::Document),
        (0..40usize).prop_map(Target::Row),
        prop::sample::select(Tab::ALL).prop_map(Target::Tab)
    ];
    prop_oneof![
        12 => prop::sample::select(keys).prop_map(Event::Key),
        2 => target.prop_map(Event::Click),
        1 => (-3..=3isize).prop_map(Event::Wheel),
        1 => (0..150u16, 0..45u16).prop_map(|(width, height)| Event::Resize(width, height)),
        10 => (0..32usize, 1..6usize).prop_map(|(job, count)| Event::Answers(job, count)),
    ]
}

fn play(mut tui: Driver<'_>, events: Vec<Event>) {
    let mut jobs: Vec<VecDeque<Message>> = Vec::new();
    for event in events {
        let could_confirm = matches!(tui.state.dialog, Some(Dialog::Sheet { decision: Some(_), .. }));
        let mut confirmed = false;
        match event {
            Event::Key(key) => {
                let key = Key::parse(key).unwrap();
                confirmed = could_confirm
                    && matches!(
                        tui.state.keymap.action(key, true),
                        Some(Action::Confirm | Action::Publish | Action::SendAsComment)
                    );
                tui.send(Message::Key(key));
            }
            Event::Click(target) => tui.send(Message::Click(target)),
            Event::Wheel(rows) => {
                tui.send(Message::Wheel { over: if rows % 2 == 0 { Focus::Queue } else { Focus::Review }, rows })
            }
            Event::Resize(width, height) => drop(tui.sized(width, height)),
            Event::Answers(job, count) => {
                let at = job % jobs.len().max(1);
                let answers: Vec<Message> =
                    jobs.get_mut(at).into_iter().flat_map(|job| job.drain(..count.min(job.len()))).collect();
                answers.into_iter().for_each(|answer| tui.send(answer));
            }
        }
        for (job_id, effect) in tui.state.take_effects() {
            assert!(confirmed || !matches!(effect, Effect::Act(_)), "acted without a confirmation");
            // Marks and settings are not saved, so that each case starts from the same state.
            if !matches!(effect, Effect::Act(_) | Effect::SaveMark(_) | Effect::SaveDraft(..) | Effect::SetEnabled(..))
            {
                jobs.push(tui.run(job_id, effect).into());
            }
        }
        jobs.retain(|job| !job.is_empty());

        for row in &tui.state.list.rows {
            assert!(
                row.review.as_ref().is_none_or(|review| review.subject == row.item.subject),
                "a review is shown for another subject"
            );
        }
        if let (Some(row), Some(file)) = (tui.state.list.current(), tui.state.pane.file()) {
            assert!(
                row.documents.iter().any(|document| document.file == file.file),
                "a file of another review is shown"
            );
        }
        tui.frame();
    }
}

#[test]
fn nothing_panics_shows_the_wrong_review_or_acts_unconfirmed() {
    let mut demo = Demo::new();
    demo.open();
    // Offline, nothing that is typed into a form can reach an origin.
    demo.workspace = Demo::workspace(&demo.home, Options { offline: true, ..Options::default() });
    let config = crate::testing::seeded();
    let mut runner = TestRunner::new(Config { cases: config.cases / 16, max_shrink_iters: 200, ..config });
    let result = runner.run(&prop::collection::vec(event(), 150), |events| {
        play(demo.starting(), events);
        Ok(())
    });
    result.unwrap();
}
