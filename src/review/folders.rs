//! Reviews of plugins that no catalogue lists: in folders, or where they are published.

use std::path::Path;
use std::sync::Arc;

use super::draft::{Revision, plugin_at};
use super::snapshot::parse;
use super::{Evidence, JudgeName, Review, Snapshot, SubjectKey, SubjectKind, Verdict, Workspace};
use crate::catalogue::{Origin, TARGETS_FILE, Target};
use crate::checks::PluginRole;
use crate::diff::{self, Comparison};
use crate::error::Result;
use crate::git::Folder;
use crate::plugin::Plugin;
use crate::plugin::source::File;

/// Judges an author's folder, against this catalogue where there is one.
///
/// With `own_target`, or outside a catalogue, the plugin's own `targets.toml` names the judge.
pub fn check(workspace: &Workspace, folder: &Path, own_target: bool) -> Result<Review> {
    let plugin = Plugin::read(&Folder::open(folder)?)?;
    let review = check_plugin(workspace, key_of(folder.display(), &plugin), plugin, own_target)?;
    Ok(review.with_images_from(workspace.was_told_to_ask_registries().then_some(workspace)))
}

/// [`check`] for a revision that a branch of `origin` holds.
pub fn check_origin(workspace: &Workspace, origin: &Origin, to: &Revision, own_target: bool) -> Result<Review> {
    let (revision, plugin) = plugin_at(workspace, origin, to)?;
    let mut review = check_plugin(workspace, key_of(origin, &plugin), plugin, own_target)?;
    (review.verdict.origin, review.verdict.revision) = (Some(origin.clone()), Some(revision));
    Ok(review.with_images_from(workspace.asks_registries().then_some(workspace)))
}

fn check_plugin(workspace: &Workspace, key: SubjectKey, plugin: Plugin, own_target: bool) -> Result<Review> {
    let mut catalogue = workspace.work_tree()?;
    if own_target {
        let own = plugin.bytes(TARGETS_FILE).cloned().map(File::Regular);
        catalogue = Arc::new(catalogue.with(&parse(&[(TARGETS_FILE.to_owned(), own)].into())));
    } else if catalogue.target.is_none() {
        let own = plugin.bytes(TARGETS_FILE).filter(|bytes| Target::read(bytes).is_ok());
        catalogue = Arc::new(Snapshot::of(own.map(|bytes| (TARGETS_FILE, bytes.clone())).into_iter().collect()));
    }
    let (judges, judge) = (&workspace.judges, workspace.judges.decider(catalogue.target.as_ref()));
    let mut verdict = Verdict::new(key);
    verdict.add_plugin(judges, &plugin, PluginRole::Folder, &catalogue, judge);
    let evidence = Evidence { new: Some(Arc::new(plugin)), ..Evidence::default() };
    Ok(Review::unproposed(None, evidence, Comparison::default(), verdict, judges.name_of(judge, &catalogue)))
}

/// Compares two folders, judging neither. The verdict holds only what the comparison warns of.
///
/// Their images are looked up only with a workspace for `asking`.
pub fn compare(old_folder: &Path, new_folder: &Path, asking: Option<&Workspace>) -> Result<Review> {
    let (old, new) = (read_plugin(old_folder)?, read_plugin(new_folder)?);
    let mut other_files = Folder::open(old_folder)?.differences(&Folder::open(new_folder)?)?;
    other_files.retain(|path| !old.files.contains_key(path) && !new.files.contains_key(path));
    let mut comparison = diff::compare(Some(&old), Some(&new));
    let has_dockerfile = !other_files.is_empty() && diff::has_dockerfile(&Folder::open(new_folder)?);
    if let Some(change) = diff::other_files(&other_files, has_dockerfile, Some(&old), Some(&new)) {
        comparison.add(change);
    }
    let mut verdict = Verdict::new(key_of(new_folder.display(), &new));
    verdict.add(comparison.warnings.iter().cloned());
    let evidence = Evidence { old: Some(Arc::new(old)), new: Some(Arc::new(new)), other_files, ..Evidence::default() };
    Ok(Review::unproposed(None, evidence, comparison, verdict, JudgeName::BuiltIn).with_images_from(asking))
}

fn read_plugin(folder: &Path) -> Result<Plugin> {
    let plugin = Plugin::read(&Folder::open(folder)?)?;
    match plugin.faults.first() {
        Some(fault) if plugin.files.is_empty() => Err(fault.clone().in_file(folder.display().to_string()).into()),
        _ => Ok(plugin),
    }
}

fn key_of(place: impl ToString, plugin: &Plugin) -> SubjectKey {
    SubjectKey::new(SubjectKind::Plugin, plugin.declared("id").unwrap_or(&place.to_string()))
}
