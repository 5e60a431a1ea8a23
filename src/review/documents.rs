//! The files that a reviewer reads for one subject.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;

use super::{Evidence, ImageFiles, Listed, Proposal, Subject, SubjectKey, SubjectKind, Workspace};
use crate::catalogue::Commit;
use crate::catalogue::layout::Part;
use crate::diff::{self, FileChange, FileStatus, Structure};
use crate::git::{Difference, Objects};
use crate::limits;
use crate::plugin::source::File;
use crate::plugin::{Digest, Plugin, Role};

/// More than anyone reads in a terminal. The summary still names every one.
const MOST_OUTSIDE_FILES: usize = 200;

/// One file that a review shows, with its old and its new content.
#[derive(Clone, Debug)]
pub struct Document {
    pub file: FileChange,
    /// A file of the catalogue's own repository, and not of the plugin.
    pub in_catalogue: bool,
    /// For the source of an image: the commits that the old and the new image were built from.
    pub built: Option<(Commit, Commit)>,
    /// What a read mark is keyed by. `None` where there is nothing new to read.
    pub mark: Option<Digest>,
    old: Option<Arc<Plugin>>,
    new: Option<Arc<Plugin>>,
}

impl Document {
    /// The plugin's files, without marks.
    pub fn of_plugin(evidence: &Evidence) -> Vec<Self> {
        let Evidence { old, new, .. } = evidence;
        let document =
            |file| Self { file, in_catalogue: false, built: None, mark: None, old: old.clone(), new: new.clone() };
        diff::files(old.as_deref(), new.as_deref()).into_iter().map(document).collect()
    }

    /// The changed text files inside images. They have no marks, since reading them is never required.
    pub fn of_images(images: &[ImageFiles]) -> Vec<Self> {
        let mut documents = Vec::new();
        for image in images {
            for file in &image.comparison.files {
                let Some((old, new)) = file.texts() else { continue };
                let old = file.old.as_ref().map(|_| File::Regular(old));
                let new = file.new.as_ref().map(|_| File::Regular(new));
                let document = Self::of_catalogue(&image.name_of(file), old.as_ref(), new.as_ref());
                documents.push(Self { in_catalogue: false, ..document });
            }
        }
        documents
    }

    pub fn is_changed(&self) -> bool {
        self.file.status != FileStatus::Unchanged
    }

    pub fn is_recording(&self) -> bool {
        !self.in_catalogue && self.file.role.is_recording()
    }

    pub fn structure(&self) -> Structure {
        diff::structure(&self.file, self.old.as_deref(), self.new.as_deref())
    }

    fn of_catalogue(path: &str, old: Option<&File>, new: Option<&File>) -> Self {
        let content = |file: &File| match file {
            File::Regular(bytes) => bytes.clone(),
            File::Irregular(kind) => Bytes::from(format!("({kind}, which is not read)\n")),
            File::TooLarge => Bytes::from("(a file that is too large to read)\n"),
        };
        let status = match (old, new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Removed,
            _ => FileStatus::Changed,
        };
        let file = FileChange {
            path: path.to_owned(),
            old_path: None,
            role: Role::Starting,
            status,
            old: old.map(content),
            new: new.map(content),
        };
        Self { file, in_catalogue: true, built: None, mark: None, old: None, new: None }
    }

    /// A file that git says has changed, in the catalogue's repository.
    fn of_difference(objects: &Objects, change: &Difference) -> Self {
        // Two files that are not read must still differ, on screen and in their read marks.
        let read = |blob| match objects.file(blob, limits::SMALL_FILE) {
            Ok(file @ File::Regular(_)) => file,
            _ => File::Regular(format!("(not read: {blob})\n").into()),
        };
        let [old, new] = [change.old, change.new].map(|blob| blob.map(read));
        Self::of_catalogue(&change.path, old.as_ref(), new.as_ref())
    }

    /// Both sides count, since what was read is the difference between them.
    fn marked(mut self, subject: &Subject) -> Self {
        let name = format!("{} {} {}", subject.key.id, self.file.path, self.file.status);
        let sides = [&self.file.old, &self.file.new].map(|side| (name.as_str(), side.as_deref().unwrap_or_default()));
        self.mark = self.is_changed().then(|| Digest::of_listing(sides));
        self
    }

    /// The plugin's files, its origin's other changed files and its images' source, then the catalogue's own.
    pub fn all(workspace: &Workspace, proposal: &Proposal, subject: &Subject, evidence: &Evidence) -> Vec<Document> {
        let mut documents: Vec<Document> =
            Document::of_plugin(evidence).into_iter().map(|document| document.marked(subject)).collect();
        add_origins_files(&mut documents, workspace, subject, evidence);
        let copies = subject.new.iter().chain(&subject.old).find_map(Listed::pin).map(|pin| pin.copy_folder() + "/");
        for path in proposal.paths_of(&subject.key) {
            let new = proposal.files.get(path).and_then(Option::as_ref);
            let document = Document::of_catalogue(path, proposal.before.files.0.get(path), new);
            // A faithful copy repeats the plugin's own file, and the summary says all that a listing changes.
            let in_plugin = copies.as_ref().and_then(|folder| path.strip_prefix(folder.as_str()));
            let at_origin = in_plugin.map(|path| evidence.new.as_ref().and_then(|plugin| plugin.bytes(path)));
            match Part::of(path) {
                Part::Copy(_) if at_origin == Some(document.file.new.as_ref()) => {}
                Part::Entry(_) | Part::Bundle if subject.key.kind != SubjectKind::Catalogue => documents.push(document),
                _ => documents.push(document.marked(subject)),
            }
        }
        // Accepting any subject merges these too, so each shows them, under one set of marks.
        if let (Some(whole), Ok(repository)) =
            (proposal.subject(&SubjectKey::catalogue()), workspace.checkout.repository())
        {
            let objects = repository.objects();
            for change in proposal.outside.iter().take(MOST_OUTSIDE_FILES) {
                documents.push(Document::of_difference(&objects, change).marked(whole));
            }
        }
        documents
    }
}

/// Adds what else changed between the two revisions, and then between the commits that the images were built from.
fn add_origins_files(documents: &mut Vec<Document>, workspace: &Workspace, subject: &Subject, evidence: &Evidence) {
    let Some(listed) = &subject.new else { return };
    let mut add = |(from, to): (Commit, Commit), paths: &[String], is_built: bool| {
        let wanted: HashSet<&String> = paths.iter().take(MOST_OUTSIDE_FILES).collect();
        let read = workspace.origins.visit_cached(listed.origin(), |mirror| {
            let mut changed = mirror.objects.differences(Some(from), to)?;
            changed.retain(|change| wanted.contains(&change.path));
            Ok(changed.iter().map(|change| Document::of_difference(&mirror.objects, change)).collect::<Vec<_>>())
        });
        for document in read.unwrap_or_default() {
            let built = is_built.then_some((from, to));
            let document = Document { in_catalogue: false, built, ..document }.marked(subject);
            // The same change to the same file is read once.
            if !documents.iter().any(|listed| listed.mark == document.mark) {
                documents.push(document);
            }
        }
    };
    if let Some(from) = subject.from()
        && !evidence.other_files.is_empty()
    {
        add((from, listed.revision()), &evidence.other_files, false);
    }
    for source in &evidence.images.sources {
        add((source.from, source.to), &source.paths, true);
    }
}
