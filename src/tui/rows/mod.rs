//! What the tabs and dialogs that are not text diffs say, row by row.

mod checks;
mod conversation;
mod help;
mod image;
mod image_files;
mod log;
mod markdown;
mod places;
mod preview;
pub mod signs;
mod summary;

pub use self::checks::STAGES;
pub use self::help::of_help;
pub use self::places::of_places;
pub use self::preview::of_preview;
use super::keys::Action;
use super::state::{QueueRow, State, Tab};
use crate::catalogue::Commit;
use crate::diff::text::Side;
use crate::report::marks::{Mark, Tone};
use crate::report::{Line, Place};
use crate::text::counted;

/// One row of a tab or a dialog. Its text is raw, and is wrapped and made safe when it is drawn.
#[derive(Clone, Debug)]
pub struct Row {
    /// A key's name, in a column of its own before the text.
    pub key: String,
    pub line: Line,
    pub heading: bool,
    pub link: Option<Link>,
    /// The cursor begins on this row.
    pub starts_here: bool,
}

/// Where Enter goes from a row.
#[derive(Clone, Debug)]
pub enum Link {
    File(Place),
    Commit(Commit),
    Web(url::Url),
}

impl Row {
    pub fn new(line: impl Into<Line>) -> Self {
        let mut line: Line = line.into();
        Self { key: String::new(), link: line.place.take().map(Link::File), line, heading: false, starts_here: false }
    }

    pub fn said(mark: impl Into<Mark>, text: impl Into<String>) -> Self {
        Self::new(Line::new(mark, text))
    }

    pub fn heading(text: impl Into<String>) -> Self {
        Self { heading: true, ..Self::plain(text) }
    }

    /// Text with no mark before it.
    pub fn plain(text: impl Into<String>) -> Self {
        Self::said(Mark::NONE, text)
    }

    fn keyed(key: impl Into<String>, text: &str) -> Self {
        Self { key: key.into(), ..Self::plain(text) }
    }

    /// A line that a change adds or removes.
    fn of_side(side: Side, text: &str) -> Self {
        let (sign, tone) = if side == Side::New { ("+", Tone::Good) } else { ("-", Tone::Danger) };
        Self::said(Mark { sign, tone }, text)
    }

    /// Everything that it shows, for searching and copying.
    pub fn text(&self) -> String {
        let Line { text, aside, remedy, .. } = &self.line;
        Vec::from_iter([text].into_iter().chain(aside).chain(remedy).map(String::as_str)).join("  ")
    }
}

/// A row for each line, or several where a line is too long to be sure of seeing its end.
fn in_parts(lines: impl IntoIterator<Item = Line>) -> impl Iterator<Item = Row> {
    lines.into_iter().flat_map(Line::in_parts).map(Row::new)
}

/// Adds a heading and its rows, unless there are none.
fn section(rows: &mut Vec<Row>, heading: impl Into<String>, body: impl IntoIterator<Item = Row>) {
    let mut body = body.into_iter().peekable();
    if body.peek().is_some() {
        rows.push(Row::heading(heading));
        rows.extend(body);
    }
}

pub fn of_pane(state: &State) -> Vec<Row> {
    let Some(queue_row) = state.list.current() else { return empty_queue(state) };
    match (state.pane.tab, &queue_row.review) {
        (Tab::Summary, _) => summary::rows(state, queue_row),
        (Tab::Conversation, _) => conversation::rows(state, queue_row),
        (Tab::Image, _) => [image_files::rows(state, queue_row), image::rows(queue_row)].concat(),
        _ if state.pane.file().is_some() => Vec::new(),
        (_, None) => vec![unready(queue_row)],
        (Tab::Checks, Some(review)) => checks::rows(queue_row, review),
        (Tab::Log, Some(review)) => log::rows(review),
        (tab, Some(_)) => vec![Row::said(Mark::NOTE, format!("This change has nothing under {tab}"))],
    }
}

/// What to say in place of a review that is not there.
fn unready(queue_row: &QueueRow) -> Row {
    queue_row.failure.as_ref().map_or_else(|| Row::said(Mark::NOTE, "Asking the origin…"), Row::new)
}

fn empty_queue(state: &State) -> Vec<Row> {
    let (queue, key) = (&state.queue, |action| state.keymap.label(action));
    let (entries, pins) = (queue.catalogue.entries.len(), queue.catalogue.bundle.pins().count());
    let held = format!("{} holds {} and {}", queue.base.name, counted(entries, "entry"), counted(pins, "bundle pin"));
    let lead = if !state.list.filter.is_empty() {
        Line::new(Mark::NOTE, format!("Nothing matches the filter; press {} to clear it", key(Action::Back)))
    } else if state.refresh.is_some() {
        Line::new(Mark::NOTE, "Looking for what has moved…")
    } else if !queue.gaps.is_empty() {
        Line::new(Mark::UNSURE, "Nothing is listed, but not everything could be asked")
    } else {
        Line::new(Mark::DONE, "Nothing waits for review")
    };
    let mut rows = vec![Row::new(lead.aside(held))];
    add_missing(&mut rows, state);
    let offers = [
        (Action::Add, "review a new plugin by its origin"),
        (Action::OpenPlugin, "open a listed plugin"),
        (Action::ShowSkipped, "show what is skipped"),
        (Action::Release, "preview the next release"),
        (Action::Refresh, "ask the forge and the origins again"),
    ];
    section(&mut rows, "From here", offers.map(|(action, what)| Row::keyed(key(action), what)));
    if entries + pins == 0 {
        rows.push(Row::heading("`lfreview demo` opens a sample catalogue to try."));
    }
    rows
}

/// What the queue lacks, and why.
fn add_missing(rows: &mut Vec<Row>, state: &State) {
    section(rows, "Missing from the queue", state.queue.gaps.iter().chain(&state.queue.notices).map(Row::new));
}
