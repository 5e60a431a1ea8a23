//! Which files of a repository make up a plugin, and reading them within the limits.

use std::collections::{BTreeMap, BTreeSet};

use super::document::{Node, Value};
use super::json::holds_more_than;
use super::manifest::Parsed;
use super::source::{Kind, Source};
use super::walk::{Found, TOO_LARGE, UNSAFE_PATH, Walker, in_other_case, is_safe_name, over_the_limit};
use super::{MANIFEST_FILE, Plugin, PluginFile, Role};
use crate::error::Result;
use crate::finding::Finding;
use crate::limits::{self, MIB};

crate::rules! {
    NO_MANIFEST = Error in Fetch, "no-manifest",
        why: "A plugin is its manifest and the files that it names.",
        fix: "Put `plugin.toml` at the root of the plugin's repository or folder.";
    pub MISSING_RECORDING = Error in Fetch, "missing-recording",
        why: "Every recording that the manifest names is part of the plugin's tree.",
        fix: "Correct the path, in which letter case counts, or make the recording with `lemonfiber plugin record` and commit it.";
    LFS_POINTER = Error in Fetch, "lfs-pointer",
        why: "Git holds only a pointer to such a file. lemonfiber would get the pointer, and nobody can review the content.",
        fix: "Take the file out of `.gitattributes`, then run `git add --renormalize .` and commit.";
}

/// The file that lemonfiber opens for a `fixture`, or `None` where it would leave the plugin.
pub fn recording_path(written: &str) -> Option<String> {
    let names: Vec<_> = written.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if !names.is_empty() && names.iter().all(|name| is_safe_name(name)) { Some(names.join("/")) } else { None }
}

impl Plugin {
    /// Reads a plugin. What is wrong with it lands in `faults`; an error means the source failed.
    pub fn read<S: Source>(source: &S) -> Result<Self> {
        let mut reader = Reader {
            walker: Walker::new(source),
            files: BTreeMap::new(),
            tried: BTreeSet::new(),
            bytes: 0,
            full: false,
        };
        let parsed = reader.manifest()?;
        if let Some(Parsed { document, .. }) = &parsed {
            reader.starting_files(&document.root)?;
            for (path, handle) in reader.walker.files_under("conformance")? {
                reader.take(path, &handle, Role::Conformance, true)?;
            }
            reader.recordings(&document.root, "fixture", true)?;
            reader.recordings(&document.root, "fires_on", false)?;
        }
        reader.named("targets.toml", Role::Targets, false)?;
        let mut faults = std::mem::take(&mut reader.walker.faults);
        reader.named("Dockerfile", Role::Dockerfile, false)?;

        faults.sort_by(|a, b| (&a.path, a.line, &a.message).cmp(&(&b.path, b.line, &b.message)));
        faults.dedup();
        Ok(Self { files: reader.files, parsed, faults, unread_dockerfile: reader.walker.faults.pop() })
    }
}

/// The files read so far, and what they have used of the tree's limits.
struct Reader<'a, S: Source> {
    walker: Walker<'a, S>,
    files: BTreeMap<String, PluginFile>,
    /// Each path is read once, even if it was refused.
    tried: BTreeSet<String>,
    bytes: u64,
    /// The whole tree is over a limit, so nothing more is read.
    full: bool,
}

impl<S: Source> Reader<'_, S> {
    fn refuse(&mut self, fault: Finding) {
        self.walker.faults.push(fault);
    }

    fn manifest(&mut self) -> Result<Option<Parsed>> {
        if !self.named(MANIFEST_FILE, Role::Manifest, true)? {
            self.refuse(NO_MANIFEST.found("there is no plugin.toml").in_file(MANIFEST_FILE));
        }
        let parsed = self.files.get(MANIFEST_FILE).map(|file| Parsed::read(&file.bytes));
        Ok(parsed.and_then(|parsed| parsed.map_err(|fault| self.refuse(fault)).ok()))
    }

    fn starting_files(&mut self, manifest: &Node) -> Result<()> {
        let services = manifest.get("service").and_then(Node::as_array).unwrap_or_default();
        let mut seen = BTreeSet::new();
        for node in services.iter().filter_map(|service| service.get("id")) {
            let Some(id) = node.as_str().filter(|id| seen.insert(*id)) else { continue };
            if !is_safe_name(id) {
                let message = format!("service id {node} cannot name a folder");
                self.refuse(UNSAFE_PATH.found(message).at(MANIFEST_FILE, node.line));
                continue;
            }
            let folder = format!("config/{id}");
            let files = self.walker.files_under(&folder)?;
            let (count, before) = (files.len(), self.bytes);
            for (path, handle) in files.into_iter().take(limits::STARTING_FILES) {
                self.take(path, &handle, Role::Starting, true)?;
            }
            if count > limits::STARTING_FILES || self.bytes - before > limits::STARTING_BYTES {
                let most = format!("{} files or {} MiB", limits::STARTING_FILES, limits::STARTING_BYTES / MIB);
                let fault = TOO_LARGE.found(format!("the starting files in `{folder}` are over the limit of {most}"));
                self.refuse(fault.in_file(folder).fix("Keep only the files that the service cannot start without."));
            }
        }
        Ok(())
    }

    fn recordings(&mut self, manifest: &Node, key: &str, in_tree: bool) -> Result<()> {
        let mut named = Vec::new();
        strings_under_key(manifest, key, &mut named);
        for (written, line) in named {
            let path = recording_path(written);
            if path.as_deref() != Some(written) {
                let message = format!("`{written}` is not a plain path inside the plugin");
                let fault = UNSAFE_PATH.found(message).at(MANIFEST_FILE, line);
                self.refuse(match &path {
                    Some(path) => fault.fix(format!("Write {key} = \"{path}\".")),
                    None => fault,
                });
            }
            if let Some(path) = path
                && !self.named(&path, Role::Recording, in_tree)?
            {
                let message = format!("the recording `{path}` does not exist");
                self.refuse(MISSING_RECORDING.found(message).at(MANIFEST_FILE, line));
            }
        }
        Ok(())
    }

    /// Reads one file, and answers whether anything stands at that path.
    fn named(&mut self, path: &str, role: Role, in_tree: bool) -> Result<bool> {
        match self.walker.find(path, Kind::File)? {
            Found::Here(handle) => self.take(path.to_owned(), &handle, role, in_tree).map(|()| true),
            Found::Refused => Ok(true),
            // A builder on a disk that ignores case would use it.
            Found::InOtherCase(written) if role == Role::Dockerfile => {
                self.refuse(in_other_case(&written, path));
                Ok(true)
            }
            Found::InOtherCase(_) | Found::Missing => Ok(false),
        }
    }

    fn take(&mut self, path: String, handle: &S::Handle, role: Role, in_tree: bool) -> Result<()> {
        // There is one of each of these, so they need no room within the tree's limits.
        let is_counted = !matches!(role, Role::Targets | Role::Dockerfile);
        if (self.full && is_counted) || !self.tried.insert(path.clone()) {
            return Ok(());
        }
        let limit = if role.is_recording() { limits::TREE_FILE } else { limits::SMALL_FILE };
        let bytes = self.walker.source.read(handle, limit)?;
        if is_counted {
            // Finding that a file is too large can cost as much as reading one that is not.
            self.bytes += bytes.as_ref().map_or(limit, |bytes| bytes.len() as u64);
            self.full = self.tried.len() > limits::TREE_FILES || self.bytes > limits::TREE_BYTES;
        }
        if self.full && is_counted {
            let most = format!("{} files or {} MiB", limits::TREE_FILES, limits::TREE_BYTES / MIB);
            self.refuse(TOO_LARGE.found(format!("the plugin's tree is over the limit of {most}")).in_file(path));
        } else if bytes.as_deref().is_some_and(is_lfs_pointer) {
            self.refuse(LFS_POINTER.found(format!("`{path}` is a Git LFS pointer, not the file itself")).at(path, 1));
        } else if role.is_recording() && bytes.as_ref().is_some_and(|it| holds_more_than(it, limits::RECORDING_VALUES))
        {
            self.refuse(over_the_limit(&path, &format!("{} JSON values and keys", limits::RECORDING_VALUES)));
        } else if let Some(bytes) = bytes {
            self.files.insert(path, PluginFile { bytes, role, in_tree });
        } else {
            self.refuse(over_the_limit(&path, &format!("{} MiB", limit / MIB)));
        }
        Ok(())
    }
}

/// The second address is that of the format's earliest version, which Git LFS still reads.
fn is_lfs_pointer(bytes: &[u8]) -> bool {
    let versions = ["version https://git-lfs.github.com/spec/", "version https://hawser.github.com/spec/"];
    versions.iter().any(|version| bytes.starts_with(version.as_bytes()))
}

/// Every string that is the value of `key`, at any depth, with its line.
fn strings_under_key<'a>(node: &'a Node, key: &str, found: &mut Vec<(&'a str, u32)>) {
    match &node.value {
        Value::Array(items) => items.iter().for_each(|item| strings_under_key(item, key, found)),
        Value::Table(table) => {
            for (name, value) in table {
                match value.as_str() {
                    Some(text) if name == key => found.push((text, value.line)),
                    _ => strings_under_key(value, key, found),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests;
