//! The queue as it is shown: its dossiers, their order, and the cursor.

use std::collections::HashMap;

use super::Dossier;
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
pub struct Board {
    pub dossiers: Vec<Dossier>,
    /// Indices into `dossiers`, as [`arrange`](Self::arrange) last left them.
    pub shown: Vec<usize>,
    /// A place in `shown`.
    pub cursor: usize,
    /// The cursor follows this as rows come and go.
    pub current: Option<ItemKey>,
    pub filter: String,
    pub order: Order,
    pub show_skipped: bool,
}

impl Board {
    pub fn current(&self) -> Option<&Dossier> {
        self.dossiers.get(self.position(self.current.as_ref()?)?)
    }

    pub fn current_mut(&mut self) -> Option<&mut Dossier> {
        let position = self.position(self.current.as_ref()?)?;
        self.dossiers.get_mut(position)
    }

    fn position(&self, key: &ItemKey) -> Option<usize> {
        let at_cursor = self
            .shown
            .get(self.cursor)
            .copied()
            .filter(|&index| self.dossiers.get(index).is_some_and(|dossier| dossier.key == *key));
        at_cursor.or_else(|| self.dossiers.iter().position(|dossier| dossier.key == *key))
    }

    pub fn move_to(&mut self, place: usize) {
        self.cursor = place.min(self.shown.len().saturating_sub(1));
        self.current =
            self.shown.get(self.cursor).and_then(|&index| self.dossiers.get(index)).map(|dossier| dossier.key.clone());
    }

    pub fn set_contributions(&mut self, items: &[Item]) {
        let (origins, earlier): (Vec<_>, Vec<_>) =
            self.dossiers.drain(..).partition(|dossier| dossier.item.source.is_origin());
        let mut earlier: HashMap<ItemKey, Dossier> =
            earlier.into_iter().map(|dossier| (dossier.key.clone(), dossier)).collect();
        let follow = |item: &Item| match earlier.remove(&item.key()) {
            Some(dossier) => dossier.following(item.clone()),
            None => Dossier::new(item.clone()),
        };
        self.dossiers = items.iter().map(follow).chain(origins).collect();
    }

    /// Puts what a scan found for one plugin in place of what was there. What is `being_read` is not taken away.
    pub fn set_origin(&mut self, subject: SubjectKey, item: Option<Item>, being_read: bool) {
        let key = ItemKey { source: String::new(), subject };
        let being_read = being_read && self.current.as_ref() == Some(&key);
        match (self.position(&key), item) {
            (Some(at), item) if self.dossiers[at].chosen => self.dossiers[at].displaced = item,
            (Some(at), None) if !being_read => drop(self.dossiers.remove(at)),
            (_, Some(item)) => drop(self.put(item)),
            (_, None) => {}
        }
    }

    /// Adds an item that the reviewer asked for, and moves to it.
    pub fn show(&mut self, item: Item, chosen: bool) {
        self.current = Some(item.key());
        self.filter.clear();
        let news = |there: &Dossier| if there.chosen { there.displaced.clone() } else { Some(there.item.clone()) };
        let displaced = self.current().filter(|_| chosen).and_then(news);
        let dossier = self.put(item);
        (dossier.chosen, dossier.displaced) = (chosen, displaced);
    }

    fn put(&mut self, item: Item) -> &mut Dossier {
        let (at, dossier) = match self.position(&item.key()) {
            Some(at) => (at, self.dossiers.remove(at).following(item)),
            None => (self.dossiers.len(), Dossier::new(item)),
        };
        self.dossiers.insert(at, dossier);
        &mut self.dossiers[at]
    }

    pub fn judge_again(&mut self) {
        self.dossiers.iter_mut().for_each(Dossier::judge_again);
    }

    /// Filters and sorts. A review that is `being_read` stays, though it would be hidden.
    pub fn arrange(&mut self, marks: &Marks, being_read: bool) {
        self.restore_displaced(being_read);
        let words: Vec<String> = self.filter.split_whitespace().map(str::to_lowercase).collect();
        let wanted = |dossier: &Dossier| {
            let matches = || {
                let text = searchable(dossier);
                words.iter().all(|word| text.contains(word))
            };
            (being_read && self.current.as_ref() == Some(&dossier.key))
                || ((self.show_skipped || !dossier.is_skipped(marks)) && (words.is_empty() || matches()))
        };
        self.shown = (0..self.dossiers.len()).filter(|&index| wanted(&self.dossiers[index])).collect();
        self.shown.sort_by_key(|&index| {
            let dossier = &self.dossiers[index];
            let (from_origin, id) = (dossier.item.source.is_origin(), dossier.key.subject.id.as_str());
            let group = (from_origin, from_origin && dossier.key.subject.kind == SubjectKind::Pin);
            (
                group,
                (self.order == Order::Risk).then(|| risk(dossier)),
                (from_origin || self.order == Order::Name).then_some(id),
            )
        });
        let followed = self.shown.iter().position(|&index| self.current.as_ref() == Some(&self.dossiers[index].key));
        self.move_to(followed.unwrap_or(self.cursor));
    }

    fn restore_displaced(&mut self, being_read: bool) {
        let open = self.current.as_ref().filter(|_| being_read);
        let left = self.dossiers.iter_mut().filter(|dossier| open != Some(&dossier.key));
        for item in left.filter_map(|dossier| dossier.displaced.take()).collect::<Vec<_>>() {
            self.put(item).chosen = false;
        }
    }
}

/// Lowest for what most needs a person: a change that passes, and widens.
fn risk(dossier: &Dossier) -> (bool, bool, Effect) {
    let Some(review) = &dossier.review else { return (true, true, Effect::Neutral) };
    (dossier.routine, review.verdict.outcome != Outcome::Passed, review.comparison.worst().unwrap_or(Effect::Neutral))
}

fn searchable(dossier: &Dossier) -> String {
    let Item { subject, source, .. } = &dossier.item;
    let pull = if let Source::Pull(pull) = source { format!("{} {}", pull.author, pull.title) } else { String::new() };
    format!("{} {} {} {} {pull}", subject.key.id, subject.change, dossier.headline, source.label()).to_lowercase()
}
