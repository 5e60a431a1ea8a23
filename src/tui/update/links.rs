//! The web pages that belong to a review: opening one, or copying its address.

use url::Url;

use super::{move_within, reading};
use crate::forge::CiState;
use crate::report::Line;
use crate::report::marks::Mark;
use crate::tui::keys::Action;
use crate::tui::message::Effect;
use crate::tui::rows::{Link, Row};
use crate::tui::state::{Dialog, QueueRow, State};
use crate::user::web_page;

pub(super) fn show(state: &mut State) {
    let mut rows = Vec::new();
    for (what, link) in state.list.current().map(links).unwrap_or_default() {
        if let Some(page) = web_page(&link) {
            let line = Line::new(Mark::NOTE, what).aside(page.as_str());
            rows.push(Row { link: Some(Link::Web(page)), ..Row::new(line) });
        }
    }
    if rows.is_empty() {
        return state.notify(Mark::NOTE, "This has no web page");
    }
    state.dialog = Some(Dialog::Links { rows, cursor: 0 });
}

fn links(row: &QueueRow) -> Vec<(String, String)> {
    let mut links = Vec::new();
    if let Some(pull) = row.item.source.pull() {
        links.push((format!("Pull request #{}", pull.number), pull.url.clone()));
    }
    if let Some(listed) = row.item.subject.new.as_ref().or(row.item.subject.old.as_ref()) {
        let page = listed.origin().link_to_tree(listed.revision());
        links.push((format!("The origin at {}", listed.revision().short()), page.into()));
    }
    let plugin = row.review.as_ref().and_then(|review| review.evidence.new.as_ref().or(review.evidence.old.as_ref()));
    if let Some(manifest) = plugin.and_then(|plugin| plugin.manifest()) {
        links.push(("The upstream project".to_owned(), manifest.plugin.upstream.clone()));
    }
    for check in row.ci().into_iter().flat_map(|ci| ci.checks_that_are(CiState::Failed)) {
        links.extend(check.url.clone().map(|url| (format!("The failed check {}", check.name), url)));
    }
    links
}

pub(super) fn in_dialog(state: &mut State, action: Action) {
    let Some(Dialog::Links { rows, cursor }) = &mut state.dialog else { return };
    move_within(rows.len(), cursor, action, 5);
    let Some(Link::Web(page)) = rows.get(*cursor).and_then(|row| row.link.clone()) else { return };
    match action {
        Action::Confirm => open(state, page),
        Action::CopyLink => reading::copy(state, page.into()),
        Action::Cancel => {}
        _ => return,
    }
    state.dialog = None;
}

pub(super) fn open(state: &mut State, page: Url) {
    state.notify(Mark::DONE, format!("Opening {page}"));
    state.start_untracked(Effect::Browse(page));
}
