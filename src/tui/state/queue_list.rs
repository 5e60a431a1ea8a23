//! The queue as it is shown: its rows, their order, and the cursor.

use std::collections::HashMap;

use super::QueueRow;
use crate::diff::Effect;
use crate::finding::Outcome;
use crate::review::queue::{Item, ItemKey, Source};
use crate::review::{SubjectKey, SubjectKind};
use crate::user::Marks;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    #[default]
    Arrival,
    Risk,
    Name,
}

#[derive(Debug, Default)]
pub struct QueueList {
    pub rows: Vec<QueueRow>,
    /// Indices into `rows`, as [`arrange`](Self::arrange) last left them.
    pub shown: Vec<usize>,
    /// A place in `shown`.
    pub cursor: usize,
    /// The cursor follows this as rows come and go.
    pub current: Option<ItemKey>,
    pub filter: String,
    pub order: Order,
    pub show_skipped: bool,
}

impl QueueList {
    pub fn current(&self) -> Option<&QueueRow> {
        self.rows.get(self.position(self.current.as_ref()?)?)
    }

    pub fn current_mut(&mut self) -> Option<&mut QueueRow> {
        let position = self.position(self.current.as_ref()?)?;
        self.rows.get_mut(position)
    }

    fn position(&self, key: &ItemKey) -> Option<usize> {
        let at_cursor = self
            .shown
            .get(self.cursor)
            .copied()
            .filter(|&index| self.rows.get(index).is_some_and(|row| row.key == *key));
        at_cursor.or_else(|| self.rows.iter().position(|row| row.key == *key))
    }

    pub fn move_to(&mut self, place: usize) {
        self.cursor = place.min(self.shown.len().saturating_sub(1));
        self.current = self.shown.get(self.cursor).and_then(|&index| self.rows.get(index)).map(|row| row.key.clone());
    }

    pub fn set_contributions(&mut self, items: &[Item]) {
        let (origins, earlier): (Vec<_>, Vec<_>) = self.rows.drain(..).partition(|row| row.item.source.is_origin());
        let mut earlier: HashMap<ItemKey, QueueRow> = earlier.into_iter().map(|row| (row.key.clone(), row)).collect();
        let follow = |item: &Item| match earlier.remove(&item.key()) {
            Some(row) => row.following(item.clone()),
            None => QueueRow::new(item.clone()),
        };
        self.rows = items.iter().map(follow).chain(origins).collect();
    }

    /// Puts what a scan found for one plugin in place of what was there. What is `being_read` is not taken away.
    pub fn set_origin(&mut self, subject: SubjectKey, item: Option<Item>, being_read: bool) {
        let key = ItemKey { source: String::new(), subject };
        let being_read = being_read && self.current.as_ref() == Some(&key);
        match (self.position(&key), item) {
            (Some(at), item) if self.rows[at].chosen => self.rows[at].displaced = item,
            (Some(at), None) if !being_read => drop(self.rows.remove(at)),
            (_, Some(item)) => drop(self.put(item)),
            (_, None) => {}
        }
    }

    /// Adds an item that the reviewer asked for, and moves to it.
    pub fn show(&mut self, item: Item, chosen: bool) {
        self.current = Some(item.key());
        self.filter.clear();
        let news = |there: &QueueRow| if there.chosen { there.displaced.clone() } else { Some(there.item.clone()) };
        let displaced = self.current().filter(|_| chosen).and_then(news);
        let row = self.put(item);
        (row.chosen, row.displaced) = (chosen, displaced);
    }

    fn put(&mut self, item: Item) -> &mut QueueRow {
        let (at, row) = match self.position(&item.key()) {
            Some(at) => (at, self.rows.remove(at).following(item)),
            None => (self.rows.len(), QueueRow::new(item)),
        };
        self.rows.insert(at, row);
        &mut self.rows[at]
    }

    pub fn judge_again(&mut self) {
        self.rows.iter_mut().for_each(QueueRow::judge_again);
    }

    /// Filters and sorts. A review that is `being_read` stays, though it would be hidden.
    pub fn arrange(&mut self, marks: &Marks, being_read: bool) {
        self.restore_displaced(being_read);
        let words: Vec<String> = self.filter.split_whitespace().map(str::to_lowercase).collect();
        let wanted = |row: &QueueRow| {
            let matches = || {
                let text = searchable(row);
                words.iter().all(|word| text.contains(word))
            };
            (being_read && self.current.as_ref() == Some(&row.key))
                || ((self.show_skipped || !row.is_skipped(marks)) && (words.is_empty() || matches()))
        };
        self.shown = (0..self.rows.len()).filter(|&index| wanted(&self.rows[index])).collect();
        self.shown.sort_by_key(|&index| {
            let row = &self.rows[index];
            let (from_origin, id) = (row.item.source.is_origin(), row.key.subject.id.as_str());
            let group = (from_origin, from_origin && row.key.subject.kind == SubjectKind::Pin);
            (
                group,
                (self.order == Order::Risk).then(|| risk(row)),
                (from_origin || self.order == Order::Name).then_some(id),
            )
        });
        let followed = self.shown.iter().position(|&index| self.current.as_ref() == Some(&self.rows[index].key));
        self.move_to(followed.unwrap_or(self.cursor));
    }

    fn restore_displaced(&mut self, being_read: bool) {
        let open = self.current.as_ref().filter(|_| being_read);
        let left = self.rows.iter_mut().filter(|row| open != Some(&row.key));
        for item in left.filter_map(|row| row.displaced.take()).collect::<Vec<_>>() {
            self.put(item).chosen = false;
        }
    }
}

/// Lowest for what most needs a person: a change that passes, and widens.
fn risk(row: &QueueRow) -> (bool, bool, Effect) {
    let Some(review) = &row.review else { return (true, true, Effect::Neutral) };
    (row.routine, review.verdict.outcome != Outcome::Passed, review.comparison.worst().unwrap_or(Effect::Neutral))
}

fn searchable(row: &QueueRow) -> String {
    let Item { subject, source, .. } = &row.item;
    let pull = if let Source::Pull(pull) = source { format!("{} {}", pull.author, pull.title) } else { String::new() };
    format!("{} {} {} {} {pull}", subject.key.id, subject.change, row.headline, source.label()).to_lowercase()
}
