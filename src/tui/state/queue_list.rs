//! The queue as it is shown: its rows, their order, and the cursor.

use std::collections::HashMap;

use super::QueueRow;
use crate::diff::Effect;
use crate::finding::Outcome;
use crate::review::SubjectKey;
use crate::review::queue::{Item, ItemKey, Source};
use crate::user::Marks;

/// How the rows of each group are sorted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    #[default]
    Arrival,
    Risk,
    Name,
}

/// Every row of the queue, and which of them are shown in what order.
///
/// After changing `rows`, the filter or the order, call [`arrange`](Self::arrange) before reading `shown`.
#[derive(Debug, Default)]
pub struct QueueList {
    /// The contributions as they were listed, then the origins as they answered.
    pub rows: Vec<QueueRow>,
    /// Indices into `rows`, filtered and sorted.
    pub shown: Vec<usize>,
    /// A place in `shown`.
    pub cursor: usize,
    /// The row under the cursor, which the cursor follows as rows come and go.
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

    pub fn is_current(&self, key: &ItemKey) -> bool {
        self.current.as_ref() == Some(key)
    }

    /// The row at a place in the queue as shown.
    pub fn shown_row(&self, place: usize) -> Option<&QueueRow> {
        self.rows.get(*self.shown.get(place)?)
    }

    fn position(&self, key: &ItemKey) -> Option<usize> {
        // The row asked for is nearly always the cursor's.
        if self.shown_row(self.cursor).is_some_and(|row| row.key == *key) {
            return Some(self.shown[self.cursor]);
        }
        self.rows.iter().position(|row| row.key == *key)
    }

    pub fn move_to(&mut self, place: usize) {
        self.cursor = place.min(self.shown.len().saturating_sub(1));
        self.current = self.shown_row(self.cursor).map(|row| row.key.clone());
    }

    /// Replaces the contributions. A row whose commit has not changed keeps its review.
    pub fn set_contributions(&mut self, items: &[Item]) {
        let mut origins = Vec::new();
        let mut earlier = HashMap::new();
        for row in self.rows.drain(..) {
            if row.item.source.is_origin() {
                origins.push(row);
            } else {
                earlier.insert(row.key.clone(), row);
            }
        }
        for item in items {
            self.rows.push(match earlier.remove(&item.key()) {
                Some(row) => row.following(item.clone()),
                None => QueueRow::new(item.clone()),
            });
        }
        self.rows.append(&mut origins);
    }

    /// Takes in what a scan found for one plugin. While the reviewer is `reading`, the current row is not removed.
    pub fn set_origin(&mut self, subject: SubjectKey, item: Option<Item>, reading: bool) {
        let key = ItemKey { source: String::new(), subject };
        let position = self.position(&key);
        if let Some(at) = position
            && self.rows[at].chosen
        {
            self.rows[at].item_to_restore = item;
        } else if let Some(item) = item {
            self.put(item);
        } else if let Some(at) = position
            && !(reading && self.is_current(&key))
        {
            self.rows.remove(at);
        }
    }

    /// Adds an item that the reviewer asked for, and moves to it. `chosen` says that they named its revision.
    pub fn show(&mut self, item: Item, chosen: bool) {
        self.current = Some(item.key());
        self.filter.clear();
        let item_to_restore = match self.current() {
            Some(row) if chosen && row.chosen => row.item_to_restore.clone(),
            Some(row) if chosen => Some(row.item.clone()),
            _ => None,
        };
        let row = self.put(item);
        row.chosen = chosen;
        row.item_to_restore = item_to_restore;
    }

    /// Updates the item's row, or adds one.
    fn put(&mut self, item: Item) -> &mut QueueRow {
        let (at, row) = match self.position(&item.key()) {
            Some(at) => (at, self.rows.remove(at).following(item)),
            None => (self.rows.len(), QueueRow::new(item)),
        };
        self.rows.insert(at, row);
        &mut self.rows[at]
    }

    pub fn judge_again(&mut self) {
        for row in &mut self.rows {
            row.judge_again();
        }
    }

    /// The row with this key, and the other rows of its contribution.
    pub fn rows_with(&mut self, key: &ItemKey) -> impl Iterator<Item = &mut QueueRow> {
        self.rows.iter_mut().filter(|row| row.goes_with(key))
    }

    /// A contribution is accepted whole, so all of its rows must be fit for it.
    pub fn can_be_batched(&self, row: &QueueRow) -> bool {
        row.can_be_batched() && self.rows.iter().filter(|other| other.goes_with(&row.key)).all(QueueRow::can_be_batched)
    }

    pub fn clear_selection(&mut self) {
        for row in &mut self.rows {
            row.selected = false;
        }
    }

    /// Filters and sorts. While the reviewer is `reading`, the current row stays, though it would be hidden.
    pub fn arrange(&mut self, marks: &Marks, reading: bool) {
        self.restore_chosen_rows(reading);
        let words: Vec<String> = self.filter.split_whitespace().map(str::to_lowercase).collect();
        self.shown.clear();
        for (index, row) in self.rows.iter().enumerate() {
            let passes_filter = (self.show_skipped || !row.is_skipped(marks)) && has_every_word(row, &words);
            if passes_filter || (reading && self.is_current(&row.key)) {
                self.shown.push(index);
            }
        }
        self.shown.sort_by_key(|&index| sort_key(&self.rows[index], self.order));
        let followed = self.shown.iter().position(|&index| self.is_current(&self.rows[index].key));
        self.move_to(followed.unwrap_or(self.cursor));
    }

    /// Once the reviewer leaves a commit picked from the log, its row shows the origin's latest commit again.
    fn restore_chosen_rows(&mut self, reading: bool) {
        let being_read = if reading { self.current.clone() } else { None };
        if !reading && let Some(contribution) = self.current().and_then(|row| row.picked_from.clone()) {
            self.current = Some(contribution);
        }
        self.rows.retain(|row| {
            row.picked_from.is_none() || row.item_to_restore.is_some() || being_read.as_ref() == Some(&row.key)
        });
        let mut to_restore = Vec::new();
        for row in &mut self.rows {
            if being_read.as_ref() != Some(&row.key) {
                to_restore.extend(row.item_to_restore.take());
            }
        }
        for item in to_restore {
            let row = self.put(item);
            (row.chosen, row.picked_from) = (false, None);
        }
    }
}

/// The group comes first. Origins answer in no useful order, so their ties go by name.
fn sort_key(row: &QueueRow, order: Order) -> impl Ord {
    let from_origin = row.item.source.is_origin();
    let risk = if order == Order::Risk { Some(risk(row)) } else { None };
    let name = if from_origin || order == Order::Name { row.key.subject.id.as_str() } else { "" };
    (row.group(), risk, name)
}

/// Lowest for what most needs a person: a change that passes, and widens.
fn risk(row: &QueueRow) -> (bool, bool, Effect) {
    let Some(review) = &row.review else { return (true, true, Effect::Neutral) };
    (row.routine, review.verdict.outcome != Outcome::Passed, review.comparison.worst().unwrap_or(Effect::Neutral))
}

fn has_every_word(row: &QueueRow, words: &[String]) -> bool {
    if words.is_empty() {
        return true;
    }
    let Item { subject, source, .. } = &row.item;
    let mut text = format!("{} {} {}", subject.key.id, row.item.verb(), source.label());
    if let Some(triage) = &row.triage {
        text += &format!(" {} {} {}", triage.attention.label(), triage.headline, triage.reason);
    }
    if let Source::Pull(pull) = source {
        text += &format!(" {} {}", pull.author, pull.title);
    }
    let text = text.to_lowercase();
    words.iter().all(|word| text.contains(word))
}
