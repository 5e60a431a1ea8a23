//! The Conversation tab, and what the Summary says of the conversation.

use super::{Link, Row, markdown, section, signs};
use crate::actions::demo::CANNOT_SEND;
use crate::forge::{CiState, Event, EventKind, Stance};
use crate::report::Line;
use crate::report::marks::Mark;
use crate::text::{age, counted, listed};
use crate::tui::keys::Action;
use crate::tui::state::{QueueRow, State, draft_key};
use crate::user::{DraftKind, web_page};

/// The Summary shows this much of a description.
const DESCRIPTION_LINES: usize = 8;

pub(super) fn rows(state: &State, row: &QueueRow) -> Vec<Row> {
    if !state.has_conversation(&row.item) {
        return vec![Row::said(Mark::NOTE, "Only a pull request has a conversation")];
    }
    let mut rows = objections(state, row);
    if state.is_demo {
        let warning = format!("This conversation is invented. You can draft, but {CANNOT_SEND}.");
        rows.push(Row::said(Mark::WARNING, warning));
    }
    let conversation = state.conversations.get(&row.item.source.label());
    let failure = conversation.and_then(|conversation| conversation.failure.as_ref());
    rows.extend(failure.map(Row::new));
    match conversation.and_then(|conversation| Some((conversation, conversation.thread.as_ref()?))) {
        Some((_, thread)) if thread.events.is_empty() => {
            rows.push(Row::said(Mark::NOTE, "Nobody has written anything"))
        }
        Some((conversation, thread)) => {
            for event in &thread.events {
                let is_new = conversation.new_this_visit.contains(&event.digest());
                let who = if thread.viewer.as_ref() == Some(&event.author) { "You" } else { &event.author };
                rows.push(Row { heading: true, starts_here: is_new, ..Row::new(heading(who, event, is_new)) });
                rows.extend(body(&event.body));
            }
        }
        None if failure.is_none() => rows.push(Row::said(Mark::NOTE, "Asking the forge…")),
        None => {}
    }
    for (kinds, what, action) in [
        (&[DraftKind::Review, DraftKind::Notes][..], "review", Action::RequestChanges),
        (&[DraftKind::Reply], "reply", Action::Reply),
    ] {
        let drafts = kinds.iter().filter_map(|kind| state.drafts.get(&draft_key(&row.item, *kind)));
        let heading = format!("Your unsent {what}: press {} to send it", state.keymap.label(action));
        section(&mut rows, heading, drafts.flat_map(body));
    }
    rows
}

fn heading(who: &str, event: &Event, is_new: bool) -> Line {
    let mut asides = vec![format!("{} ago", age(event.at))];
    let (mark, what) = match &event.kind {
        EventKind::Description => (Mark::NOTE, "opened this".to_owned()),
        EventKind::Comment => (Mark::NOTE, "commented".to_owned()),
        EventKind::LineComment { path, line: Some(line) } => (Mark::NOTE, format!("commented on {path}:{line}")),
        EventKind::LineComment { path, line: None } => (Mark::NOTE, format!("commented on {path}")),
        EventKind::Push { commits, forced } => {
            let commits = listed(commits.iter().map(|commit| commit.short()), 3);
            (Mark::NOTE, format!("{} {commits}", if *forced { "force-pushed" } else { "pushed" }))
        }
        EventKind::Review { stance, commit, dismissed } => {
            asides.extend(commit.map(|commit| format!("at {}", commit.short())));
            let (mark, what) = match stance {
                Stance::Approve => (Mark::DONE, "approved"),
                Stance::RequestChanges => (Mark::REFUSED, "asked for changes"),
                Stance::Comment => (Mark::NOTE, "reviewed"),
            };
            if *dismissed {
                asides.push("no longer stands".to_owned());
            }
            (if *dismissed { Mark::NOTE } else { mark }, what.to_owned())
        }
    };
    if is_new {
        asides.push("new".to_owned());
    }
    Line::new(if is_new { signs::UNREAD } else { mark }, format!("{who} {what}")).aside(asides.join(", "))
}

/// Behind a bar, so that what somebody wrote cannot pass for a heading, or for lfreview's own words.
fn body(text: &str) -> impl Iterator<Item = Row> + use<> {
    markdown::lines(text).into_iter().map(|line| Row::said(signs::QUOTED, line))
}

fn objections(state: &State, row: &QueueRow) -> Vec<Row> {
    let objections = row.item.source.pull().into_iter().flat_map(|pull| &pull.activity.objections);
    let rows = objections.map(|objection| {
        let dismiss = state.keymap.label(Action::Dismiss);
        let remedy = format!("It cannot be merged until they approve, or you press {dismiss} to dismiss that.");
        let line = Line::new(Mark::REFUSED, objection.to_string()).aside(format!("{} ago", age(objection.at)));
        Row::new(line.remedy(remedy))
    });
    rows.collect()
}

/// What leads the Summary: whatever stands in the way, and whatever is waiting to be read or sent.
pub(super) fn leading(state: &State, row: &QueueRow) -> Vec<Row> {
    let mut rows = objections(state, row);
    let key = |action| state.keymap.label(action);
    if row.item.source.pull().is_some_and(|pull| pull.activity.has_unanswered_remark) {
        let text = format!("There is a comment that you have not answered: press {}", key(Action::Conversation));
        rows.push(Row::said(signs::UNREAD, text));
    }
    if let Some(obstacle) = state.place_in_merges(&row.item).and_then(|at| state.merges[at].waiting_for.as_ref()) {
        let remedy = format!("Press {} to call that off. Quitting does too.", key(Action::Accept));
        let line = Line::new(CiState::Pending, "It will be merged when its checks pass").aside(obstacle.to_string());
        rows.push(Row::new(line.remedy(remedy)));
    }
    if state.has_unsent_review(&row.item) {
        rows.push(Row::said(Mark::WARNING, format!("You have unsent notes: press {}", key(Action::RequestChanges))));
    }
    rows
}

pub(super) fn failed_checks(row: &QueueRow) -> Vec<Row> {
    let failed = row.ci().into_iter().flat_map(|ci| ci.checks_that_are(CiState::Failed));
    let rows = failed.map(|check| {
        let page = check.url.as_deref().and_then(web_page);
        let line =
            Line::new(Mark::REFUSED, format!("In CI, {check}")).aside(page.as_ref().map_or("", |it| it.as_str()));
        Row { link: page.map(Link::Web), ..Row::new(line) }
    });
    rows.collect()
}

/// The start of the description, every box in it that is not ticked, and a sign that there is more.
pub(super) fn description(state: &State, row: &QueueRow) -> Vec<Row> {
    let Some(pull) = row.item.source.pull() else { return Vec::new() };
    let thread = state.conversations.get(&row.item.source.label()).and_then(|it| it.thread.as_ref());
    let whole = thread.and_then(|thread| thread.events.first()).map(|event| &event.body);
    let (mut rows, mut left_out) = (Vec::new(), 0);
    for line in markdown::lines(whole.unwrap_or(&pull.description)).into_iter().filter(|line| !line.is_empty()) {
        if line.trim_start().starts_with("• [ ]") && rows.len() < 2 * DESCRIPTION_LINES {
            rows.push(Row::said(Mark::WARNING, line));
        } else if rows.len() < DESCRIPTION_LINES && !line.starts_with("<!--") {
            rows.push(Row::said(signs::QUOTED, line));
        } else {
            left_out += 1;
        }
    }
    // The listing keeps only the start of a description.
    let is_cut = whole.is_none() && pull.description.ends_with('…');
    if is_cut || left_out > 0 {
        let more = if is_cut { "There is more".to_owned() } else { counted(left_out, "more line") };
        rows.push(Row::said(Mark::NOTE, format!("{more}: press {}", state.keymap.label(Action::Conversation))));
    }
    rows
}
