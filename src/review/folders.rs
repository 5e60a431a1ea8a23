//! Reviews of plugins in folders, which no catalogue lists.

use std::path::Path;
use std::sync::Arc;

use super::{Evidence, JudgeName, Review, Snapshot, Subject, SubjectKey, SubjectKind, Verdict, Workspace};
use crate::catalogue::{TARGETS_FILE, Target};
use crate::checks::PluginRole;
use crate::diff;
use crate::error::Result;
use crate::git::Folder;
use crate::plugin::Plugin;

/// Judges an author's folder, against this catalogue where there is one.
pub fn check(workspace: &Workspace, folder: &Path) -> Result<Review> {
    let plugin = Plugin::read(&Folder::open(folder)?)?;
    let mut catalogue = workspace.work_tree()?;
    if catalogue.target.is_none() {
        let own = plugin.bytes(TARGETS_FILE).filter(|bytes| Target::read(bytes).is_ok());
        catalogue = Arc::new(Snapshot::of(own.map(|bytes| (TARGETS_FILE, bytes.clone())).into_iter().collect()));
    }
    let (judges, target) = (&workspace.judges, catalogue.target.as_ref());
    let mut verdict = Verdict::new(key_of(folder, &plugin));
    verdict.add_plugin(judges, &plugin, PluginRole::Folder, &catalogue, judges.decider(target));
    Ok(Review {
        subject: Subject::unchanged(verdict.key.clone(), None),
        evidence: Evidence { new: Some(Arc::new(plugin)), ..Evidence::default() },
        comparison: Arc::default(),
        verdict,
        inherited: Vec::new(),
        judge: judges.name(target),
    })
}

/// Compares two folders, judging neither. The verdict holds only what the comparison warns of.
pub fn compare(old_folder: &Path, new_folder: &Path) -> Result<Review> {
    let (old, new) = (read_plugin(old_folder)?, read_plugin(new_folder)?);
    let mut other_files = Folder::open(old_folder)?.differences(&Folder::open(new_folder)?)?;
    other_files.retain(|path| !old.files.contains_key(path) && !new.files.contains_key(path));
    let mut comparison = diff::compare(Some(&old), Some(&new));
    for change in diff::other_files(&other_files, Some(&old), Some(&new)) {
        comparison.add(change);
    }
    let mut verdict = Verdict::new(key_of(new_folder, &new));
    verdict.add(comparison.warnings.iter().cloned());
    Ok(Review {
        subject: Subject::unchanged(verdict.key.clone(), None),
        evidence: Evidence { old: Some(Arc::new(old)), new: Some(Arc::new(new)), other_files, ..Evidence::default() },
        comparison: Arc::new(comparison),
        verdict,
        inherited: Vec::new(),
        judge: JudgeName::BuiltIn,
    })
}

fn read_plugin(folder: &Path) -> Result<Plugin> {
    let plugin = Plugin::read(&Folder::open(folder)?)?;
    match plugin.faults.first() {
        Some(fault) if plugin.files.is_empty() => Err(fault.clone().in_file(folder.display().to_string()).into()),
        _ => Ok(plugin),
    }
}

fn key_of(folder: &Path, plugin: &Plugin) -> SubjectKey {
    match plugin.document().and_then(|document| document.root.get("plugin")?.get("id")?.as_str()) {
        Some(id) => SubjectKey::new(SubjectKind::Plugin, id),
        None => SubjectKey::new(SubjectKind::Plugin, folder.display()),
    }
}
