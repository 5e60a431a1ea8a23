//! What the reviewer has read or set aside. No verdict depends on it.

use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Dirs, file};
use crate::catalogue::{Commit, PluginId};
use crate::error::{Context, Error, Result};
use crate::limits::MIB;
use crate::plugin::Digest;

const FORMAT: u32 = 1;
/// Past these the oldest are forgotten.
const MOST_READ: usize = 50_000;
const MOST_SKIPPED: usize = 5_000;
const MOST_BYTES: u64 = 8 * MIB;

/// The marks as this run knows them. Each collection is in the order that it was marked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    read: IndexSet<Digest>,
    skipped: IndexMap<PluginId, Commit>,
    snoozed: IndexMap<Digest, Timestamp>,
    last_read: IndexMap<Digest, Commit>,
}

/// One change. Saving changes, not snapshots, is what lets two workstations share the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MarkChange {
    Read(Vec<Digest>),
    Unread(Digest),
    Skip(PluginId, Commit),
    Unskip(PluginId),
    /// A row of the queue as it is now, and until when. A time that is past wakes it.
    Snooze(Digest, Timestamp),
    /// A contribution, and the head that the reviewer has read. `None` once it has left the queue.
    LastRead(Digest, Option<Commit>),
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    format: u32,
    read: Vec<String>,
    skipped: Vec<(String, String)>,
    #[serde(default)]
    snoozed: Vec<(Digest, Timestamp)>,
    #[serde(default)]
    last_read: Vec<(Digest, Commit)>,
}

impl Marks {
    /// A file that cannot be understood holds no marks: the worst result is reading something twice.
    pub fn load(dirs: &Dirs) -> Self {
        file::read(&path(dirs), MOST_BYTES).ok().and_then(|bytes| Self::decode(&bytes)).unwrap_or_default()
    }

    pub fn is_read(&self, content: &Digest) -> bool {
        self.read.contains(content)
    }

    /// Only the very revision that was skipped is, so a plugin comes back when its origin moves.
    pub fn is_skipped(&self, id: &PluginId, revision: Commit) -> bool {
        self.skipped.get(id) == Some(&revision)
    }

    pub fn is_snoozed(&self, row: &Digest) -> bool {
        self.snoozed.get(row).is_some_and(|until| Timestamp::now() < *until)
    }

    pub fn last_read(&self, contribution: &Digest) -> Option<Commit> {
        self.last_read.get(contribution).copied()
    }

    /// Changes this run's copy only.
    pub fn apply(&mut self, change: &MarkChange) {
        match change {
            MarkChange::Read(contents) => self.read.extend(contents),
            MarkChange::Unread(content) => _ = self.read.shift_remove(content),
            MarkChange::Skip(id, revision) => {
                self.skipped.shift_remove(id);
                self.skipped.insert(id.clone(), *revision);
            }
            MarkChange::Unskip(id) => _ = self.skipped.shift_remove(id),
            MarkChange::Snooze(row, until) => {
                self.snoozed.insert(*row, *until);
                self.snoozed.retain(|_, until| Timestamp::now() < *until);
            }
            MarkChange::LastRead(contribution, head) => {
                self.last_read.shift_remove(contribution);
                self.last_read.extend(head.map(|head| (*contribution, head)));
            }
        }
    }

    /// Applies the changes, in order, to what the file holds now. A corrupt file starts afresh.
    pub fn save(dirs: &Dirs, changes: &[MarkChange]) -> Result<()> {
        let path = path(dirs);
        file::rewrite(&path, MOST_BYTES, |bytes| {
            if serde_json::from_slice::<Versioned>(bytes).is_ok_and(|file| file.format > FORMAT) {
                let error = Error::undecided(format!("{} was written by a newer lfreview", path.display()));
                return Err(error.hint("Upgrade, or delete the file to start again."));
            }
            let mut marks = Self::decode(bytes).unwrap_or_default();
            changes.iter().for_each(|change| marks.apply(change));
            serde_json::to_vec(&marks.stored()).could_not("encode the read marks")
        })
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let stored = serde_json::from_slice::<Stored>(bytes).ok().filter(|stored| stored.format == FORMAT)?;
        Some(Self {
            read: stored.read.iter().filter_map(|digest| digest.parse().ok()).collect(),
            skipped: stored.skipped.iter().filter_map(|(id, at)| id.parse().ok().zip(at.parse().ok())).collect(),
            snoozed: stored.snoozed.into_iter().collect(),
            last_read: stored.last_read.into_iter().collect(),
        })
    }

    fn stored(&self) -> Stored {
        let read = self.read.iter().skip(self.read.len().saturating_sub(MOST_READ));
        let skipped = self.skipped.iter().skip(self.skipped.len().saturating_sub(MOST_SKIPPED));
        let last_read = self.last_read.iter().skip(self.last_read.len().saturating_sub(MOST_SKIPPED));
        Stored {
            format: FORMAT,
            read: read.map(Digest::to_string).collect(),
            skipped: skipped.map(|(id, commit)| (id.to_string(), commit.to_string())).collect(),
            snoozed: self.snoozed.iter().map(|(row, until)| (*row, *until)).collect(),
            last_read: last_read.map(|(contribution, head)| (*contribution, *head)).collect(),
        }
    }
}

fn path(dirs: &Dirs) -> PathBuf {
    dirs.state.join("marks.json")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    fn home() -> (TempDir, Dirs) {
        let root = TempDir::new().unwrap();
        let dirs = Dirs::under(root.path());
        (root, dirs)
    }

    fn content(number: usize) -> Digest {
        Digest::of(&number.to_le_bytes())
    }

    #[test]
    fn marks_survive_a_restart_and_a_skip_ends_when_the_origin_moves() {
        let (_root, dirs) = home();
        let pear: PluginId = "pear".parse().unwrap();
        let (skipped, next) = (Commit([1; 20]), Commit([2; 20]));
        Marks::save(
            &dirs,
            &[
                MarkChange::Read(vec![content(1)]),
                MarkChange::Read(vec![content(2)]),
                MarkChange::Skip(pear.clone(), skipped),
            ],
        )
        .unwrap();
        Marks::save(&dirs, &[MarkChange::Unread(content(2))]).unwrap();

        let marks = Marks::load(&dirs);
        assert!(marks.is_read(&content(1)) && !marks.is_read(&content(2)));
        assert!(marks.is_skipped(&pear, skipped) && !marks.is_skipped(&pear, next));
        let mut later = marks.clone();
        later.apply(&MarkChange::Unskip(pear.clone()));
        assert!(marks.is_skipped(&pear, skipped) && !later.is_skipped(&pear, skipped));
    }

    #[test]
    fn a_file_of_the_first_release_keeps_its_marks_beside_the_newer_kinds() {
        let (_root, dirs) = home();
        let (pear, head): (PluginId, _) = ("pear".parse().unwrap(), Commit([1; 20]));
        fs::create_dir_all(&dirs.state).unwrap();
        let first = format!(r#"{{"format":1,"read":["{}"],"skipped":[["pear","{head}"]]}}"#, content(1));
        fs::write(path(&dirs), first).unwrap();
        let snoozes =
            [MarkChange::Snooze(content(2), Timestamp::MAX), MarkChange::Snooze(content(3), Timestamp::UNIX_EPOCH)];
        Marks::save(&dirs, &snoozes).unwrap();
        Marks::save(&dirs, &[MarkChange::LastRead(content(4), Some(head))]).unwrap();

        let marks = Marks::load(&dirs);
        assert!(marks.is_read(&content(1)) && marks.is_skipped(&pear, head));
        assert!(marks.is_snoozed(&content(2)) && !marks.is_snoozed(&content(3)));
        assert_eq!(marks.last_read(&content(4)), Some(head));
    }

    #[test]
    fn writers_at_once_lose_nothing() {
        let (_root, dirs) = home();
        std::thread::scope(|scope| {
            for writer in 0..16 {
                let dirs = &dirs;
                scope.spawn(move || Marks::save(dirs, &[MarkChange::Read(vec![content(writer)])]).unwrap());
            }
        });
        assert_eq!(Marks::load(&dirs).read.len(), 16);
    }

    #[test]
    fn a_corrupt_file_mends_itself_and_a_newer_one_is_kept() {
        let (_root, dirs) = home();
        fs::create_dir_all(&dirs.state).unwrap();
        for (text, is_replaced) in [(r#"{"format":1,"read":["sha"#, true), ("\0\0", true), (r#"{"format":2}"#, false)] {
            fs::write(path(&dirs), text).unwrap();
            assert_eq!(Marks::load(&dirs), Marks::default());
            assert_eq!(Marks::save(&dirs, &[MarkChange::Read(vec![content(1)])]).is_ok(), is_replaced);
            assert_eq!(Marks::load(&dirs).is_read(&content(1)), is_replaced);
        }
        assert_eq!(fs::read_to_string(path(&dirs)).unwrap(), r#"{"format":2}"#);
    }

    #[test]
    fn the_oldest_marks_are_forgotten() {
        let (_root, dirs) = home();
        let changes: Vec<_> = (0..=MOST_READ).map(|number| MarkChange::Read(vec![content(number)])).collect();
        Marks::save(&dirs, &changes).unwrap();
        let marks = Marks::load(&dirs);
        assert_eq!([0, 1, MOST_READ].map(|number| marks.is_read(&content(number))), [false, true, true]);
    }
}
