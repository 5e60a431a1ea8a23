//! The help: every key, and every sign.

use strum::IntoEnumIterator;

use super::{Row, section, signs};
use crate::report::Attention;
use crate::tui::keys::{Action, Keymap, TABLE};

pub fn of_help(keymap: &Keymap) -> Vec<Row> {
    let mut rows =
        vec![Row::plain(format!("The signs follow the keys. {} scrolls a page.", keymap.label(Action::PageDown)))];
    for group in TABLE.chunk_by(|a, b| a.0 == b.0) {
        let keys = group.iter().map(|(_, action, _, help)| Row::keyed(keymap.labels(*action).join(" "), help));
        section(&mut rows, group[0].0.to_string(), keys);
    }
    let attentions = Attention::iter().map(|it| Row::said(it.mark(), format!("{:18} {}", it.label(), it.meaning())));
    section(&mut rows, "How much attention a row of the queue needs", attentions);
    for (heading, signs) in signs::legend() {
        section(&mut rows, heading, signs.into_iter().map(|(mark, meaning)| Row::said(mark, meaning)));
    }
    rows
}
