//! The row of tabs. A name is shown whole or not at all.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::{DrawContext, ScreenMap, list};
use crate::tui::message::Target;
use crate::tui::rows::signs;
use crate::tui::state::{QueueRow, Tab, is_unread};

pub fn draw(context: DrawContext<'_>, row: &QueueRow, area: Rect, buffer: &mut Buffer, screen_map: &mut ScreenMap) {
    let DrawContext { state, palette } = context;
    let names: Vec<String> = Tab::ALL.iter().map(Tab::to_string).collect();
    let labels = labels(&names, state.pane.tab as usize, area.width.into());
    let conversation = state.conversations.get(&row.item.source.label());
    let mut free = area;
    for (&tab, label) in Tab::ALL.iter().zip(labels) {
        let has_unread = match conversation {
            Some(conversation) if tab == Tab::Conversation => conversation.unread(&state.marks).next().is_some(),
            _ => row.documents.iter().any(|file| Tab::of(file) == tab && is_unread(file, &state.marks)),
        };
        let label = format!(" {label}{}", if has_unread { signs::TAB_HAS_UNREAD.sign } else { " " });
        let label =
            context.text(&label, if tab == state.pane.tab { palette.accent.bold().reversed() } else { Style::new() });
        let taken = Rect { width: free.width.min(label.width() as u16), ..free };
        list::paint(&[label.line()], taken, buffer);
        screen_map.targets.push((taken, Target::Tab(tab)));
        free = Rect { x: taken.right(), width: free.width - taken.width, ..free };
    }
}

/// Numbers and names where both fit; then only names; then only numbers, but for the current tab.
fn labels(names: &[String], current: usize, width: usize) -> Vec<String> {
    let numbered: Vec<String> = (1..).zip(names).map(|(number, name)| format!("{number} {name}")).collect();
    for labels in [&numbered[..], names] {
        // Each has a column of padding on either side.
        if labels.iter().map(|label| label.width() + 2).sum::<usize>() <= width {
            return labels.to_vec();
        }
    }
    let mut labels: Vec<String> = (1..=names.len()).map(|number| number.to_string()).collect();
    labels[current].clone_from(&numbered[current]);
    labels
}

#[cfg(test)]
mod tests {
    use super::labels;

    #[test]
    fn eight_whole_names_fit_in_eighty_columns() {
        let names = ["Summary", "Manifest", "Recordings", "Files", "Checks", "Log", "Conversation", "Image"];
        let names = names.map(str::to_owned);
        assert_eq!(labels(&names, 0, 118)[6], "7 Conversation");
        assert_eq!(labels(&names, 0, 78), names);
        assert_eq!(labels(&names, 2, 50), ["1", "2", "3 Recordings", "4", "5", "6", "7", "8"]);
    }
}
