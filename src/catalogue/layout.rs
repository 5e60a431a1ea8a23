//! Which files make up a catalogue, and which have no place in one.

use super::bundle::{BUNDLE_FILE, COPIES_FOLDER};
use super::entry::ENTRIES_FOLDER;
use super::readme::README_FILE;
use super::{PluginId, TARGETS_FILE};
use crate::error::{Error, Result};
use crate::finding::{Finding, Stage};
use crate::limits::{self, MIB};
use crate::plugin::source::{File, Files, Kind, Source, spelled};
use crate::plugin::walk::{NOT_A_REGULAR_FILE, TOO_LARGE, folded, is_safe_name};

pub const BUNDLE_FOLDER: &str = "bundle";
/// The public half of the signing key, where a catalogue has committed one.
pub const PUBLIC_KEY_FILE: &str = "catalogue.pub";

/// Far beyond any real catalogue; they keep a made-up one from exhausting memory.
const MOST_FILES: usize = 200_000;
pub const MOST_BYTES: u64 = 512 * MIB;

crate::rules! {
    STRAY_FILE = Error in Catalogue, "stray-file",
        why: "Everything under `plugins/` and `bundle/` is reviewed as a diff, so only the files of their formats belong there.",
        fix: "Delete it. An entry is `plugins/<id>.toml`.";
}

/// What a path is to the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// With its file's stem, which need not be a valid id.
    Entry(&'a str),
    Targets,
    Bundle,
    /// A file under `bundle/plugins/`, with the name of its folder there.
    Copy(&'a str),
    /// The README at the root, which may have a row for each entry.
    Readme,
    /// A README or a `.gitkeep` among the entries or in the bundle.
    Note,
    Stray,
    Outside,
}

impl<'a> Part<'a> {
    pub fn of(path: &'a str) -> Self {
        let (folder, inside) = path.split_once('/').unwrap_or((path, ""));
        let copied = path.strip_prefix(COPIES_FOLDER).and_then(|rest| rest.strip_prefix('/'));
        match (folder, inside, copied) {
            (TARGETS_FILE, "", _) => Self::Targets,
            (README_FILE, "", _) => Self::Readme,
            (.., Some(copied)) => Self::Copy(copied.split('/').next().unwrap_or(copied)),
            _ if path == BUNDLE_FILE => Self::Bundle,
            (ENTRIES_FOLDER | BUNDLE_FOLDER, "README.md" | "README" | ".gitkeep", _) => Self::Note,
            (ENTRIES_FOLDER, name, _) => {
                name.strip_suffix(".toml").filter(|stem| !stem.contains('/')).map_or(Self::Stray, Self::Entry)
            }
            // `Plugins/` is `plugins/` on some file systems, and `./plugins/` is on all.
            _ if [ENTRIES_FOLDER, BUNDLE_FOLDER, TARGETS_FILE].contains(&folded(folder).as_str()) => Self::Stray,
            _ if folder != ".git" && !is_safe_name(folder) => Self::Stray,
            _ => Self::Outside,
        }
    }

    /// How much of such a file is read.
    pub fn limit(self) -> u64 {
        match self {
            Self::Bundle => limits::BUNDLE_FILE,
            Self::Copy(_) => limits::TREE_FILE,
            _ => limits::SMALL_FILE,
        }
    }
}

/// Whether only people read this file, so that it can affect no verdict and reach no secret.
/// Instructions to coding agents are not such files, since an agent may act on them.
pub fn is_documentation(path: &str) -> bool {
    let name = folded(path.rsplit('/').next().unwrap_or(path));
    let in_the_manual = path.starts_with("docs/") && path.ends_with(".md") && !path.contains("/.");
    [README_FILE, "CHANGELOG.md", "CONTRIBUTING.md"].contains(&path)
        || (in_the_manual && !["agents.", "claude.", "gemini."].iter().any(|start| name.starts_with(start)))
}

/// Every file of the catalogue in a commit or a work tree.
pub fn read_files<S: Source>(source: &S) -> Result<Files> {
    let mut files = Files::default();
    let mut pending = vec![(String::new(), source.root())];
    let (mut visited, mut bytes) = (0, 0);
    while let Some((prefix, folder)) = pending.pop() {
        for child in source.children(&folder)? {
            let path = format!("{prefix}{}", spelled(&child.name));
            let part = Part::of(&path);
            if part == Part::Outside {
                continue;
            }
            visited += 1 + path.len() / 256;
            if visited > MOST_FILES || bytes > MOST_BYTES {
                let message =
                    format!("the catalogue is over the limit of {MOST_FILES} files or {} MiB", MOST_BYTES / MIB);
                return Err(Error::refused(message).hint(format!("Look at what `{prefix}` holds.")));
            }
            let file = match child.kind {
                Kind::Folder => {
                    pending.push((path + "/", child.handle));
                    continue;
                }
                Kind::File => source.read(&child.handle, part.limit())?.map_or(File::TooLarge, File::Regular),
                kind => File::Irregular(kind),
            };
            bytes += file.bytes().map_or(0, |bytes| bytes.len() as u64);
            if files.0.insert(path.clone(), file).is_some() {
                let error = Error::refused(format!("`{path}` is listed twice"));
                return Err(error.hint("Make the commit again with git itself."));
            }
        }
    }
    Ok(files)
}

/// The content of a file of the catalogue's own formats, or why it is refused unread.
pub(super) fn readable<'a>(path: &str, file: &'a File) -> Result<&'a [u8], Finding> {
    let part = Part::of(path);
    let fault = match (file, part) {
        (File::Irregular(kind), _) => NOT_A_REGULAR_FILE.found(format!("`{path}` is {kind}")),
        (_, Part::Stray) => stray(path),
        (File::TooLarge, _) => {
            TOO_LARGE.found(format!("`{path}` is over the limit of {} MiB", part.limit() / MIB)).fix("Make it smaller.")
        }
        (File::Regular(bytes), Part::Note) if bytes.contains(&0) || str::from_utf8(bytes).is_err() => {
            STRAY_FILE.found(format!("`{path}` is not text"))
        }
        (File::Regular(bytes), _) => return Ok(bytes),
    };
    Err(fault.in_file(path).during(Stage::Catalogue))
}

fn stray(path: &str) -> Finding {
    let fault = STRAY_FILE.found(format!("`{path}` is not a file of the catalogue"));
    let lowercase = path.to_lowercase();
    let name = lowercase.strip_prefix("plugins/").and_then(|name| name.split_once('.'));
    match name.filter(|(_, extension)| ["toml", "toml.txt", "yaml", "yml", "json"].contains(extension)) {
        Some((stem, _)) if stem.parse::<PluginId>().is_ok() => {
            fault.fix(format!("An entry is TOML, in a file named `plugins/{stem}.toml`."))
        }
        _ => fault,
    }
}
