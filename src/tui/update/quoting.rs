//! What a note is about: the line, change or finding under the cursor.

use crate::diff::text::Side;
use crate::report::Place;
use crate::report::message::Quotation;
use crate::review::Document;
use crate::tui::rows::Link;
use crate::tui::state::{Body, Focus, QueueRow, State, line_on};

pub(super) fn under_cursor(state: &State) -> Option<Quotation> {
    let (row, pane) = (state.list.current()?, &state.pane);
    if state.focus != Focus::Review {
        return None;
    }
    let on_screen = pane.document(&row.documents).map(|(_, document)| document);
    match pane.body() {
        Body::Text(view) if view.is_empty() => None,
        Body::Text(view) => {
            Some(of_place(row, on_screen?, line_on(view, pane.cursor()).map(|it| (it.side, it.number))))
        }
        Body::Rows(rows) => {
            let shown = rows.get(pane.cursor()).filter(|shown| !shown.heading && !shown.line.text.is_empty())?;
            let mut quotation = Quotation::default();
            if let Some(Link::File(Place { path, line })) = &shown.link
                && let Some(document) = on_screen.into_iter().chain(&row.documents).find(|it| row.path_means(path, it))
            {
                quotation = of_place(row, document, *line);
            }
            Some(Quotation { sentence: Some(shown.line.text.clone()), ..quotation })
        }
        Body::Loading => None,
    }
}

/// A line that was removed is linked at the old revision. The catalogue's own files are in the pull request itself.
fn of_place(row: &QueueRow, document: &Document, line: Option<(Side, u32)>) -> Quotation {
    let (file, subject) = (&document.file, &row.item.subject);
    let is_old = line.map_or(file.new.is_none(), |(side, _)| side == Side::Old);
    let (path, bytes, listed) = match is_old {
        true => (file.old_path.as_ref().unwrap_or(&file.path), &file.old, &subject.old),
        false => (&file.path, &file.new, &subject.new),
    };
    let number = line.map(|(_, number)| number);
    let mut quotation = Quotation { path: Some(path.clone()), line: number, ..Quotation::default() };
    if let (Some(bytes), Some(number)) = (bytes, number) {
        let text = bytes.split(|byte| *byte == b'\n').nth(number.saturating_sub(1) as usize);
        quotation.text = text.map(|text| String::from_utf8_lossy(text).trim_end().to_owned());
    }
    if let Some(listed) = listed
        && !document.in_catalogue
    {
        quotation.link = Some(listed.origin().link_to(listed.revision(), path, number));
    }
    quotation
}
