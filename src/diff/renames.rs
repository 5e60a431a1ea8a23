//! Pairs what only the old revision has with what only the new one has.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use indexmap::IndexMap;

use super::Both;

/// Paths of files or of assertions. Each is in one pair at most.
#[derive(Default)]
pub struct Renames<'a> {
    /// From a new path to its old one, in the order that they were found.
    pub sources: IndexMap<&'a str, &'a str>,
    moved: HashSet<&'a str>,
}

impl<'a> Renames<'a> {
    /// Pairs, in order, the paths still unpaired that have an equal key.
    pub fn follow<K: Hash + Eq>(&mut self, keyed: Both<impl Iterator<Item = (K, &'a str)>>) {
        let mut waiting: HashMap<K, VecDeque<&str>> = HashMap::new();
        for (key, path) in keyed.old {
            waiting.entry(key).or_default().push_back(path);
        }
        for (key, path) in keyed.new {
            if !self.sources.contains_key(path)
                && let Some(paths) = waiting.get_mut(&key)
                && let Some(source) = std::iter::from_fn(|| paths.pop_front()).find(|source| self.moved.insert(source))
            {
                self.sources.insert(path, source);
            }
        }
    }

    /// Whether a path of either revision is in a pair.
    pub fn pairs(&self, path: &str) -> bool {
        self.moved.contains(path) || self.sources.contains_key(path)
    }
}
