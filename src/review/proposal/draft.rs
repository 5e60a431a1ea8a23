//! Turns a request, such as "bump pear", into the bytes that would change.

use std::sync::Arc;

use bytes::Bytes;
use jiff::civil::Date;

use super::actor::{moves_with_the_train, only_the_train_moves};
use super::{Actor, Listed, Proposal, SubjectKey, SubjectKind};
use crate::catalogue::bundle::{BUNDLE_FILE, FenceBuild, Pin, PinStage, Placement, parse_date};
use crate::catalogue::readme::{PluginTable, README_FILE};
use crate::catalogue::{Commit, Entry, FileChanges, Origin, PluginId, TARGETS_FILE, Target};
use crate::checks::bundle::{moves_by_train, release_for};
use crate::error::{Error, Result};
use crate::finding::Stage;
use crate::git::origins::{Holding, Mirror};
use crate::plugin::document::Document;
use crate::plugin::source::File;
use crate::plugin::{Digest, Plugin};
use crate::review::{Snapshot, Workspace};

/// Which commit of an origin is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revision {
    /// The tip of its default branch.
    Head,
    Commit(Commit),
    /// A branch, a tag or the start of a commit's id.
    Named(String),
}

impl Revision {
    /// What a person gave for `--to`, if anything.
    pub fn typed(text: Option<&str>) -> Self {
        let Some(text) = text else { return Self::Head };
        text.parse().map_or_else(|_| Self::Named(text.to_owned()), Self::Commit)
    }

    pub fn resolve(&self, mirror: &Mirror) -> Result<Commit> {
        match self {
            Self::Head => mirror.resolve("HEAD"),
            Self::Commit(commit) => Ok(*commit),
            Self::Named(name) => mirror.resolve(name),
        }
    }
}

/// One thing to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeRequest {
    Add { origin: Origin, to: Revision },
    Bump { id: String, to: Revision },
    Remove { id: String },
    Pin { id: PluginId, to: Revision, fields: PinFields },
    Unpin { id: String },
    Target(Target),
}

/// What to set on a pin besides its revision. Anything left out is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PinFields {
    pub origin: Option<Origin>,
    pub last_release: Option<Date>,
    pub stage: Option<PinStage>,
    pub fills: Option<Vec<String>>,
    pub profile: Option<String>,
    /// The bundle's fence, which is set in the same change.
    pub fence: Option<FenceBuild>,
}

/// [`PinFields`] as a person types them, in options or in a form.
#[derive(Clone, Debug, Default)]
pub struct TypedPinFields {
    pub origin: Option<String>,
    pub last_release: Option<String>,
    pub stage: Option<String>,
    /// Separated by commas.
    pub fills: Option<String>,
    pub profile: Option<String>,
    pub fence: Option<String>,
}

impl TypedPinFields {
    pub fn parse(self) -> Result<PinFields> {
        let date = |text: String| {
            parse_date(text.trim()).map_err(|why| Error::refused(format!("the last release `{text}` {why}")))
        };
        let stage = |text: String| {
            Error::parsing("the stage", &text).map_err(|error| error.hint("Use assembled or installed."))
        };
        let fence = |text: String| {
            Error::parsing("the fence", &text).map_err(|error| error.hint("Write it as 1.2.0@sha256:<64 hex digits>."))
        };
        let names = |text: String| text.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Ok(PinFields {
            origin: self.origin.as_deref().map(Origin::typed).transpose()?,
            last_release: self.last_release.map(date).transpose()?,
            stage: self.stage.map(stage).transpose()?,
            fills: self.fills.map(names),
            profile: self.profile.map(|text| text.trim().to_owned()),
            fence: self.fence.map(fence).transpose()?,
        })
    }
}

impl ChangeRequest {
    /// Moves an entry or a pin, whichever `listed` is.
    pub fn moving(listed: &Listed, to: Revision) -> Self {
        match listed {
            Listed::Entry(entry) => Self::Bump { id: entry.id.to_string(), to },
            Listed::Pin(pin) => Self::Pin { id: pin.id.clone(), to, fields: PinFields::default() },
        }
    }
}

/// What one request comes to. The bundle and the README are shared, so each is written once for all of them.
enum Drafted {
    Files(FileChanges),
    NewEntry(Box<NewEntry>),
    RemovedEntry(String),
    Pin(PluginId, Option<Box<(Pin, Plugin)>>),
}

struct NewEntry {
    id: PluginId,
    origin: Origin,
    revision: Commit,
    name: String,
    description: String,
}

/// Nothing is judged here: a draft that would be refused is still worth reading.
pub fn draft(
    workspace: &Workspace,
    base: &Arc<Snapshot>,
    requests: &[ChangeRequest],
    actor: Actor,
) -> Result<Proposal> {
    let mut files = FileChanges::new();
    let mut pins = None;
    let mut readme = base.files.0.get(README_FILE).cloned();
    for drafted in workspace.for_each("fetching", requests, |request| draft_one(workspace, base, request, actor)) {
        match drafted? {
            Drafted::Files(changes) => files.extend(changes),
            Drafted::NewEntry(entry) => {
                let NewEntry { id, origin, revision, name, description } = *entry;
                let mut text = Entry::render(&id, &origin, revision);
                // Where there is a table, an entry's note and its row say the same.
                if let Some(table) = PluginTable::in_file(readme.as_ref()) {
                    readme = Some(File::Regular(table.with(&id, &origin, &name, &description).into()));
                    text.push_str(&Entry::render_note(&description));
                }
                files.extend(written(&Entry::path_for(&id), text));
            }
            Drafted::RemovedEntry(id) => {
                if let Some(table) = PluginTable::in_file(readme.as_ref()) {
                    readme = Some(File::Regular(table.without(&[&id]).into()));
                }
                files.extend(SubjectKey::new(SubjectKind::Entry, id).file().map(|path| (path, None)));
            }
            Drafted::Pin(id, new) => {
                let pins: &mut Vec<Pin> = pins.get_or_insert_with(|| base.bundle.pins().cloned().collect());
                pins.retain(|pin| pin.id != id);
                let folder = format!("{}/{id}/", crate::catalogue::bundle::COPIES_FOLDER);
                files.extend(base.files.under(&folder).map(|(stale, _)| (stale.clone(), None)));
                if let Some((pin, plugin)) = new.map(|new| *new) {
                    files.extend(
                        plugin
                            .tree()
                            .map(|(path, bytes)| (format!("{folder}{path}"), Some(File::Regular(bytes.clone())))),
                    );
                    pins.push(pin);
                }
            }
        }
    }
    if let Some(pins) = pins {
        let mut text = base.bundle.with_pins(&pins)?;
        for request in requests {
            if let ChangeRequest::Pin { fields: PinFields { fence: Some(fence), .. }, .. } = request {
                text = fence.written_into(&text)?;
            }
        }
        files.extend(written(BUNDLE_FILE, text));
    }
    files.insert(README_FILE.to_owned(), readme);
    files.retain(|path, file| base.files.0.get(path) != file.as_ref());
    Ok(Proposal::of_files(Arc::clone(base), files).by(actor))
}

fn draft_one(workspace: &Workspace, base: &Snapshot, request: &ChangeRequest, actor: Actor) -> Result<Drafted> {
    match request {
        ChangeRequest::Add { origin, to } => {
            let (revision, plugin) = plugin_at(workspace, origin, to)?;
            let id = declared_id(&plugin)?;
            if base.entries.contains_key(id.as_str()) {
                let from = base.entry(id.as_str()).map(|entry| format!(", from {}", entry.origin)).unwrap_or_default();
                return Err(Error::refused(format!(
                    "{origin} is the plugin `{id}`, which is registered already{from}"
                ))
                .hint(format!("Move it with `lfreview bump {id}`.")));
            }
            let [name, description] =
                ["name", "description"].map(|key| plugin.declared(key).unwrap_or_default().to_owned());
            Ok(Drafted::NewEntry(Box::new(NewEntry { id, origin: origin.clone(), revision, name, description })))
        }
        ChangeRequest::Bump { id, to } => {
            let entry = entry_named(base, id, "pin")?;
            let revision = match to {
                Revision::Commit(commit) => *commit,
                _ => workspace.origins.visit(&entry.origin, |mirror| to.resolve(mirror))?,
            };
            Ok(Drafted::Files(written(&Entry::path_for(&entry.id), entry.bumped_to(revision))))
        }
        ChangeRequest::Remove { id } => {
            // A malformed entry can be removed too.
            if !base.entries.contains_key(id) {
                entry_named(base, id, "unpin")?;
            }
            Ok(Drafted::RemovedEntry(id.clone()))
        }
        ChangeRequest::Pin { id, to, fields } => draft_pin(workspace, base, id, to, fields, actor),
        ChangeRequest::Unpin { id } => match base.pin(id) {
            Some(pin) => Ok(Drafted::Pin(pin.id.clone(), None)),
            None => Err(not_pinned(base, id, "remove")),
        },
        ChangeRequest::Target(target) => {
            let text = base.files.0.get(TARGETS_FILE).and_then(File::bytes).cloned().unwrap_or_default();
            Ok(Drafted::Files(written(
                TARGETS_FILE,
                target.written_into(&Document::parse(TARGETS_FILE, &text, Stage::Catalogue)?),
            )))
        }
    }
}

fn draft_pin(
    workspace: &Workspace,
    base: &Snapshot,
    id: &PluginId,
    to: &Revision,
    fields: &PinFields,
    actor: Actor,
) -> Result<Drafted> {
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
    Ok(Drafted::Pin(id.clone(), Some(Box::new((pin, plugin)))))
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

fn written(path: &str, text: String) -> FileChanges {
    [(path.to_owned(), Some(File::Regular(Bytes::from(text))))].into()
}

pub(in crate::review) fn declared_id(plugin: &Plugin) -> Result<PluginId> {
    match (plugin.declared("id"), plugin.faults.first()) {
        (Some(id), _) => id
            .parse()
            .map_err(|why| Error::refused(format!("the manifest's id `{id}` {why}")).hint("Correct `[plugin].id`.")),
        (None, Some(fault)) => Err(fault.clone().into()),
        (None, None) => {
            Err(Error::refused("the manifest has no `[plugin].id`")
                .hint("Run `lfreview check` on the plugin's folder."))
        }
    }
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
