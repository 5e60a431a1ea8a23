//! The files that a container would see, once each layer is laid over those below it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Bound::{Excluded, Included};

use super::archive::{Action, Member};
use super::file::{File, Kind};
use crate::error::{Error, Result};

/// A file, and where it came from. It borrows from the layers' listings, so that a tree costs little beside them.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    /// The member that holds its content. None for a folder that no layer lists.
    pub source: Option<&'a File>,
    /// The header of the hard link that gave it this name, if one did.
    link: Option<&'a File>,
    /// The place of the layer that wrote it, from the bottom.
    pub layer: usize,
}

impl<'a> Placed<'a> {
    pub fn file(&self) -> Cow<'a, File> {
        match (self.source, self.link) {
            (None, _) => Cow::Owned(File::implied_folder()),
            (Some(source), None) => Cow::Borrowed(source),
            // Runtimes differ on whose header counts for a hard link, so it has whatever either grants.
            (Some(source), Some(link)) => {
                let attributes = BTreeMap::from_iter(source.attributes.iter().chain(&link.attributes).cloned());
                let (kind, mode) = (source.kind.clone(), source.mode | link.mode);
                let attributes = attributes.into_iter().collect();
                Cow::Owned(File { kind, mode, attributes, is_text: source.is_text, ..*link })
            }
        }
    }

    fn is_folder(&self) -> bool {
        self.source.is_none_or(|file| file.kind == Kind::Folder)
    }
}

/// Every folder above a file is in it too.
pub(super) struct Tree<'a>(pub BTreeMap<&'a str, Placed<'a>>);

impl<'a> Tree<'a> {
    /// `layers` go from the bottom up. Implied folders count towards `most_files`.
    pub fn of(layers: impl IntoIterator<Item = &'a [Member]>, most_files: usize) -> Result<Self> {
        let mut tree = Self(BTreeMap::from([("", Placed { source: None, link: None, layer: 0 })]));
        for (layer, members) in layers.into_iter().enumerate() {
            // A whiteout hides only what is in lower layers, wherever it stands in its own.
            for member in members {
                match member.action {
                    Action::Remove => {
                        tree.0.remove(&*member.path);
                        tree.empty(&member.path);
                    }
                    Action::Empty => tree.empty(&member.path),
                    Action::Write(_) | Action::HardLink { .. } => {}
                }
            }
            for member in members {
                tree.add(member, layer)?;
                if tree.0.len() > most_files {
                    return Err(super::too_many_files(most_files));
                }
            }
        }
        Ok(tree)
    }

    fn add(&mut self, member: &'a Member, layer: usize) -> Result<()> {
        let path = &*member.path;
        self.imply_folder(if matches!(member.action, Action::Empty) { path } else { parent(path) }, layer);
        let placed = match &member.action {
            Action::Remove | Action::Empty => return Ok(()),
            Action::Write(file) => Placed { source: Some(file), link: None, layer },
            Action::HardLink { target, header } => match self.0.get(&**target) {
                Some(linked) if !linked.is_folder() => Placed { source: linked.source, link: Some(header), layer },
                _ => return Err(Error::refused(format!("/{path} is a hard link to /{target}, which is not a file"))),
            },
        };
        if self.0.insert(path, placed).is_some_and(|replaced| replaced.is_folder()) && !placed.is_folder() {
            self.empty(path);
        }
        Ok(())
    }

    /// As in an overlay file system, a folder replaces a lower file or link of its name, and no link is followed.
    fn imply_folder(&mut self, mut folder: &'a str, layer: usize) {
        while !self.0.get(folder).is_some_and(Placed::is_folder) {
            self.0.insert(folder, Placed { source: None, link: None, layer });
            folder = parent(folder);
        }
    }

    fn empty(&mut self, folder: &str) {
        if folder.is_empty() {
            return self.0.retain(|path, _| path.is_empty());
        }
        for path in self.inside(folder).map(|(path, _)| path).collect::<Vec<_>>() {
            self.0.remove(path);
        }
    }

    /// Everything under a folder other than the root.
    pub fn inside(&self, folder: &str) -> impl Iterator<Item = (&'a str, Placed<'a>)> {
        // `0` is the character after `/`.
        let (first, end) = (format!("{folder}/"), format!("{folder}0"));
        self.0.range::<str, _>((Included(&*first), Excluded(&*end))).map(|(path, placed)| (*path, *placed))
    }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether a hard link names a file outside its own layer, which brings a lower file into view under a new name.
pub(super) fn links_downwards(layer: &[Member]) -> bool {
    let mut written = HashSet::new();
    for Member { path, action } in layer {
        match action {
            Action::HardLink { target, .. } if !written.contains(target) => return true,
            Action::Write(_) | Action::HardLink { .. } => drop(written.insert(path)),
            Action::Remove | Action::Empty => {}
        }
    }
    false
}

/// What a member hides of the layers below it.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Cover {
    /// The folder itself, but not what is in it.
    Folder,
    Contents,
    Whole,
}

/// Two stacks of layers that cover the same leave the same parts of any base in view.
pub(super) fn covered<'a>(layers: &[&'a [Member]]) -> HashSet<(&'a str, Cover)> {
    let cover = |action: &Action| match action {
        Action::Write(File { kind: Kind::Folder, .. }) => Cover::Folder,
        Action::Empty => Cover::Contents,
        Action::Write(_) | Action::HardLink { .. } | Action::Remove => Cover::Whole,
    };
    layers.iter().copied().flatten().map(|member| (&*member.path, cover(&member.action))).collect()
}
