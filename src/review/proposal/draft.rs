//! Turns a request, such as "bump pear", into the bytes that would change.

use std::sync::Arc;

use super::actor::{moves_with_the_train, only_the_train_moves};
pub use super::request::{ChangeRequest, PinFields, Revision, TypedPinFields};
use super::{Actor, Changeset, Listed, Proposal, SubjectKey, SubjectKind, readme_rows};
use crate::catalogue::bundle::{BUNDLE_FILE, COPIES_FOLDER, Pin, Placement};
use crate::catalogue::readme::{PluginTable, README_FILE};
use crate::catalogue::{Commit, Entry, FileChanges, Origin, PluginId, TARGETS_FILE};
use crate::checks::bundle::{moves_by_train, release_for};
use crate::error::{Error, Result};
use crate::finding::Stage;
use crate::git::origins::{Holding, Mirror};
use crate::plugin::document::Document;
use crate::plugin::source::File;
use crate::plugin::{Digest, Plugin};
use crate::review::{Snapshot, Workspace};

/// Nothing is judged here: a draft that would be refused is still worth reading.
pub fn draft(
    workspace: &Workspace,
    base: &Arc<Snapshot>,
    requests: &[ChangeRequest],
    actor: Actor,
) -> Result<Proposal> {
    if requests.len() > 1 {
        let origins: Vec<Origin> = requests.iter().filter_map(|request| request.origin(base)).cloned().collect();
        workspace.fetch_origins(&origins);
    }
    let mut draft = Draft { workspace, base, actor, files: FileChanges::new(), pins: None };
    for request in requests {
        draft.apply(request)?;
    }
    if let Some(pins) = &draft.pins {
        let mut text = base.bundle.with_pins(pins)?;
        for request in requests {
            if let ChangeRequest::Pin { fields: PinFields { fence: Some(fence), .. }, .. } = request {
                text = fence.written_into(&text)?;
            }
        }
        draft.write(BUNDLE_FILE, text);
    }
    draft.files.retain(|path, file| base.files.0.get(path) != file.as_ref());
    Ok(Proposal::new(Arc::clone(base), Changeset::from(draft.files)).by(actor))
}

/// What the requests so far come to.
struct Draft<'a> {
    workspace: &'a Workspace,
    base: &'a Snapshot,
    actor: Actor,
    files: FileChanges,
    /// Every pin, once one has changed. They share one file, which is written last.
    pins: Option<Vec<Pin>>,
}

impl Draft<'_> {
    fn apply(&mut self, request: &ChangeRequest) -> Result<()> {
        let (workspace, base) = (self.workspace, self.base);
        match request {
            ChangeRequest::Add { origin, to } => self.add(origin, to)?,
            ChangeRequest::Bump { id, to } => {
                let entry = entry_named(base, id, "pin")?;
                let revision = match to {
                    Revision::Commit(commit) => *commit,
                    _ => workspace.origins.visit(&entry.origin, |mirror| to.resolve(mirror))?,
                };
                self.write(&Entry::path_for(&entry.id), entry.bumped_to(revision));
            }
            ChangeRequest::Remove { id } => {
                // A malformed entry can be removed too.
                if !base.entries.contains_key(id) {
                    entry_named(base, id, "unpin")?;
                }
                if let Some(table) = self.readme_table() {
                    self.write(README_FILE, table.without(&[id]));
                }
                self.files.extend(SubjectKey::new(SubjectKind::Entry, id).file().map(|path| (path, None)));
            }
            ChangeRequest::Pin { id, to, fields } => {
                let (pin, plugin) = draft_pin(workspace, base, id, to, fields, self.actor)?;
                self.unpin(id);
                for (path, bytes) in plugin.tree() {
                    self.files.insert(format!("{}/{path}", pin.copy_folder()), Some(File::Regular(bytes.clone())));
                }
                self.pins.get_or_insert_default().push(pin);
            }
            ChangeRequest::Unpin { id } => self.unpin(&base.pin(id).ok_or_else(|| not_pinned(base, id, "remove"))?.id),
            ChangeRequest::Target(target) => {
                let text = base.files.0.get(TARGETS_FILE).and_then(File::bytes).cloned().unwrap_or_default();
                self.write(TARGETS_FILE, target.written_into(&Document::parse(TARGETS_FILE, &text, Stage::Catalogue)?));
            }
        }
        Ok(())
    }

    fn add(&mut self, origin: &Origin, to: &Revision) -> Result<()> {
        let (revision, plugin) = plugin_at(self.workspace, origin, to)?;
        let id = declared_id(&plugin)?;
        if self.base.entries.contains_key(id.as_str()) {
            let from = self.base.entry(id.as_str()).map(|entry| format!(", from {}", entry.origin)).unwrap_or_default();
            return Err(Error::refused(format!("{origin} is the plugin `{id}`, which is registered already{from}"))
                .hint(format!("Move it with `lfreview bump {id}`.")));
        }
        let mut text = Entry::render(&id, origin, revision);
        // Where there is a table, an entry's note and its row say the same.
        if let Some(table) = self.readme_table() {
            let [name, description] = ["name", "description"].map(|key| plugin.declared(key).unwrap_or_default());
            self.write(README_FILE, table.with(&id, origin, name, description));
            text.push_str(&Entry::render_note(description));
        }
        self.write(&Entry::path_for(&id), text);
        Ok(())
    }

    /// Takes a pin and its copy out, if the bundle has them.
    fn unpin(&mut self, id: &PluginId) {
        self.pins.get_or_insert_with(|| self.base.bundle.pins().cloned().collect()).retain(|pin| pin.id != *id);
        for (path, _) in self.base.files.under(&format!("{COPIES_FOLDER}/{id}/")) {
            self.files.insert(path.clone(), None);
        }
    }

    fn readme_table(&self) -> Option<PluginTable<'_>> {
        readme_rows::table_after(self.base, &self.files)
    }

    fn write(&mut self, path: &str, text: String) {
        self.files.insert(path.to_owned(), Some(File::Regular(text.into())));
    }
}

fn draft_pin(
    workspace: &Workspace,
    base: &Snapshot,
    id: &PluginId,
    to: &Revision,
    fields: &PinFields,
    actor: Actor,
) -> Result<(Pin, Plugin)> {
    let old = base.bundle.pin(id);
    let Some(origin) = fields.origin.as_ref().or(old.map(|pin| &pin.origin)) else {
        return Err(not_pinned(base, id.as_str(), "bump"));
    };
    // The same repository under another spelling is no change.
    let origin = old.map(|pin| &pin.origin).filter(|pinned| pinned.identity() == origin.identity()).unwrap_or(origin);
    // A person may set the fields of the train's pin, but its revision stays.
    let only_fields = actor == Actor::Person && *fields != PinFields::default() && base.moves_by_train(id);
    let to = match old {
        Some(pin) if only_fields && *to == Revision::Head => &Revision::Commit(pin.revision),
        _ => to,
    };
    let (revision, plugin) = plugin_at(workspace, origin, to)?;

    if actor == Actor::Person
        && let Some(old) = old
        && old.revision != revision
        && only_the_train_moves(base, id, plugin.manifest().is_some_and(|manifest| moves_by_train(old, manifest)))
    {
        return Err(moves_with_the_train(id).into());
    }

    let needs = |option: &str| {
        Error::refused(format!("`{id}` has no {} to keep", option.trim_start_matches('-').replace('-', "_")))
            .hint(format!("Give it with {option}.{}", if old.is_none() { NEW_PIN_NEEDS } else { "" }))
    };
    let placement = match (old.map(|pin| &pin.placement), fields.stage.or(old.and_then(Pin::stage))) {
        (Some(Placement::Offered), None) if fields.fills.is_none() => Placement::Offered,
        (_, stage) => Placement::Default {
            fills: fields.fills.clone().or(old.map(|pin| pin.fills().to_vec())).unwrap_or_default(),
            stage: stage.ok_or_else(|| needs("--stage"))?,
        },
    };
    let pin = Pin {
        id: id.clone(),
        origin: origin.clone(),
        release: match (actor, plugin.manifest()) {
            (Actor::ReleaseTrain, Some(manifest)) => release_for(manifest)?,
            _ => old.and_then(|pin| pin.release.clone()),
        },
        revision,
        manifest: plugin.manifest_digest().unwrap_or(Digest::of(b"")),
        tree: Digest::of_listing(plugin.tree().map(|(path, bytes)| (path, bytes.as_ref()))),
        placement,
        profile: fields.profile.clone().or(old.map(|pin| pin.profile.clone())).ok_or_else(|| needs("--profile"))?,
        last_release: fields.last_release.or(old.map(|pin| pin.last_release)).ok_or_else(|| needs("--last-release"))?,
    };
    Ok((pin, plugin))
}

/// The plugin at a revision that a branch of its origin holds.
pub(in crate::review) fn plugin_at(
    workspace: &Workspace,
    origin: &Origin,
    revision: &Revision,
) -> Result<(Commit, Plugin)> {
    let read = |mirror: &Mirror| {
        let commit = revision.resolve(mirror)?;
        if mirror.holding(commit)? == Holding::NoBranch {
            return Err(Error::refused(format!("no branch holds {commit}"))
                .hint("Push it to a branch of the origin, or choose another revision with --to."));
        }
        Ok((commit, mirror.plugin(commit)?))
    };
    Ok(workspace.origins.visit(origin, read)?)
}

pub(in crate::review) fn declared_id(plugin: &Plugin) -> Result<PluginId> {
    let Some(id) = plugin.declared("id") else {
        let no_id = Error::refused("the manifest has no `[plugin].id`");
        return Err(match plugin.faults.first() {
            Some(fault) => fault.clone().into(),
            None => no_id.hint("Run `lfreview check` on the plugin's folder."),
        });
    };
    id.parse().map_err(|why| Error::refused(format!("the manifest's id `{id}` {why}")).hint("Correct `[plugin].id`."))
}

/// `instead` is the command that does the same for a pin.
fn entry_named(base: &Snapshot, id: &str, instead: &str) -> Result<Arc<Entry>> {
    match Listed::named(base, id)? {
        Listed::Entry(entry) => Ok(entry),
        Listed::Pin(_) => Err(Error::refused(format!("`{id}` is a bundle pin, not an entry"))
            .hint(format!("Use `lfreview {instead} {id}`."))),
    }
}

const NEW_PIN_NEEDS: &str = " A new pin needs --origin, --stage, --profile and --last-release.";

/// `instead` is the command that does the same for an entry.
fn not_pinned(base: &Snapshot, id: &str, instead: &str) -> Error {
    match Listed::named(base, id) {
        Ok(_) => Error::refused(format!("`{id}` is an entry, not a bundle pin"))
            .hint(format!("Use `lfreview {instead} {id}`.")),
        Err(error) if base.bundle.names(id) || instead == "remove" => error,
        Err(error) => Error { hint: error.hint.map(|hint| hint + NEW_PIN_NEEDS), ..error },
    }
}
