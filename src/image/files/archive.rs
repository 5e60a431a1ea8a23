//! The members of a layer's tar archive, named and sized as a container runtime would take them.
//!
//! The `tar` crate reads the blocks. Extension headers are read here, because that crate reads them without a
//! bound and splits them at newlines, which the bytes of a file capability can hold. An archive that two readers
//! could take differently is refused, or it could show a reviewer one set of files and run another.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Read};

use tar::EntryType;

use super::file::{File, Kind};
use crate::plugin::Digest;

/// What Go's reader, and so every runtime, allows an extension header.
const LONGEST_EXTENSION: u64 = 1 << 20;
const LONGEST_PATH: usize = 4096;

/// What one member does to the files below it.
#[derive(Debug)]
pub(super) enum Action {
    Write(File),
    /// Gives a second name to the file at `target`. `header` has the link's own mode, owner and attributes.
    HardLink {
        target: Box<str>,
        header: File,
    },
    /// A whiteout: removes the path from lower layers.
    Remove,
    /// An opaque folder: removes what lower layers have in it.
    Empty,
}

/// One entry of a layer.
#[derive(Debug)]
pub(super) struct Member {
    /// From the root, with no `/` at either end, and no `.` or `..`.
    pub path: Box<str>,
    pub action: Action,
}

impl Member {
    /// The size and digest of the regular file that it writes, if it writes one.
    pub fn content(&self) -> Option<(u64, Option<Digest>)> {
        match self.action {
            Action::Write(File { kind: Kind::Regular { size, digest }, .. }) => Some((size, digest)),
            _ => None,
        }
    }

    /// About how much memory its names and attributes take.
    pub fn header_bytes(&self) -> u64 {
        let (file, linked) = match &self.action {
            Action::Write(file) => (file, file.link_target().map_or(0, str::len)),
            Action::HardLink { target, header } => (header, target.len()),
            Action::Remove | Action::Empty => return self.path.len() as u64,
        };
        let attributes = file.attributes.iter().map(|pair| size_of_val(pair) + pair.0.len() + pair.1.len());
        (self.path.len() + linked + attributes.sum::<usize>()) as u64
    }
}

/// What the headers before a member say about it.
#[derive(Default)]
struct Extensions {
    long_name: Option<Vec<u8>>,
    long_link: Option<Vec<u8>>,
    pax: BTreeMap<String, Vec<u8>>,
}

/// Calls `visit` with each member and its content, in order.
pub(super) fn read(
    archive: impl Read,
    mut visit: impl FnMut(Member, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let mut extensions = Extensions::default();
    for entry in tar::Archive::new(archive).entries()?.raw(true) {
        let mut entry = entry?;
        match entry.header().entry_type() {
            EntryType::GNULongName => extensions.long_name = Some(long_name(&mut entry)?),
            EntryType::GNULongLink => extensions.long_link = Some(long_name(&mut entry)?),
            EntryType::XHeader => {
                extensions.pax = pax_records(&extension(&mut entry)?).ok_or_else(|| fault("a malformed pax header"))?;
            }
            // Runtimes skip it, and with it whatever was said of the next member.
            EntryType::XGlobalHeader => {
                extension(&mut entry)?;
                extensions = Extensions::default();
            }
            _ => visit(member(entry.header(), std::mem::take(&mut extensions))?, &mut entry)?,
        }
    }
    Ok(())
}

fn member(header: &tar::Header, extensions: Extensions) -> io::Result<Member> {
    let Extensions { long_name, long_link, pax } = extensions;
    let written = |long: Option<Vec<u8>>, key| long.into_iter().chain(pax.get(key).cloned()).find(|it| !it.is_empty());
    let name = written(long_name, "path").unwrap_or_else(|| header.path_bytes().into_owned());
    let link = written(long_link, "linkpath").or_else(|| Some(header.link_name_bytes()?.into_owned()));
    let link = link.unwrap_or_default();
    if name.len().max(link.len()) > LONGEST_PATH {
        return Err(fault(format!("a path longer than the limit of {LONGEST_PATH} bytes")));
    }
    let path = clean(&name);

    let size = header.entry_size()?;
    let number = |key| str::from_utf8(pax.get(key)?).ok()?.parse::<u64>().ok();
    if header.entry_type().is_gnu_sparse() || pax.keys().any(|key| key.starts_with("GNU.sparse.")) {
        return Err(fault(format!("/{path} as a sparse file, which is not supported")));
    }
    if pax.contains_key("size") && number("size") != Some(size) {
        return Err(fault(format!("two sizes for /{path}, or one over the limit of 8 GiB")));
    }
    let device = || Ok::<_, io::Error>((header.device_major()?.unwrap_or(0), header.device_minor()?.unwrap_or(0)));
    let kind = match header.entry_type() {
        // Before tar had a type for folders, a closing slash marked one.
        EntryType::Regular if header.as_old().linkflag == [0] && name.ends_with(b"/") => Kind::Folder,
        EntryType::Regular | EntryType::Continuous | EntryType::Link => Kind::Regular { size, digest: None },
        EntryType::Directory => Kind::Folder,
        EntryType::Symlink => Kind::Symlink { target: escaped(&link).into() },
        EntryType::Char => device().map(|(major, minor)| Kind::Device { block: false, major, minor })?,
        EntryType::Block => device().map(|(major, minor)| Kind::Device { block: true, major, minor })?,
        EntryType::Fifo => Kind::Pipe,
        _ => return Err(fault(format!("/{path} as an unknown type of file"))),
    };
    // A runtime would read these bytes as further members.
    if size > 0 && (header.entry_type().is_hard_link() || !matches!(kind, Kind::Regular { .. })) {
        return Err(fault(format!("content for /{path}, which is not a regular file")));
    }
    if path.is_empty() && kind != Kind::Folder {
        return Err(fault("a root that is not a folder"));
    }

    let attributes = pax.iter().filter_map(|(key, value)| Some((key.strip_prefix("SCHILY.xattr.")?, value)));
    let file = File {
        kind,
        mode: header.mode()? & 0o7777,
        // Some writers leave these blank, which runtimes read as 0.
        uid: number("uid").or(header.uid().ok()).unwrap_or(0),
        gid: number("gid").or(header.gid().ok()).unwrap_or(0),
        modified: header.mtime().unwrap_or(0),
        is_text: false,
        attributes: attributes.map(|(name, value)| (name.to_owned(), value.clone())).collect(),
    };

    let (folder, base) = path.rsplit_once('/').unwrap_or(("", &path));
    let (path, action) = match base.strip_prefix(".wh.") {
        Some(".wh..opq") => (folder.into(), Action::Empty),
        Some("" | "." | "..") => return Err(fault(format!("/{path}, a whiteout that names nothing"))),
        Some(removed) => (format!("{folder}/{removed}").trim_start_matches('/').into(), Action::Remove),
        None if header.entry_type().is_hard_link() => {
            (path.into(), Action::HardLink { target: clean(&link).into(), header: file })
        }
        None => (path.into(), Action::Write(file)),
    };
    Ok(Member { path, action })
}

fn extension(entry: &mut tar::Entry<'_, impl Read>) -> io::Result<Vec<u8>> {
    if entry.size() > LONGEST_EXTENSION {
        return Err(fault("a tar header larger than the limit of 1 MiB"));
    }
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn long_name(entry: &mut tar::Entry<'_, impl Read>) -> io::Result<Vec<u8>> {
    let mut name = extension(entry)?;
    name.truncate(memchr::memchr(0, &name).unwrap_or(name.len()));
    Ok(name)
}

/// Each record is `<its own length> <key>=<value>\n`. The last of a key wins.
fn pax_records(mut bytes: &[u8]) -> Option<BTreeMap<String, Vec<u8>>> {
    let mut records = BTreeMap::new();
    while !bytes.is_empty() {
        let space = memchr::memchr(b' ', bytes)?;
        let length = str::from_utf8(&bytes[..space]).ok()?.parse().ok()?;
        let (record, rest) = bytes.split_at_checked(length)?;
        let record = record.get(space + 1..)?.strip_suffix(b"\n")?;
        let equals = memchr::memchr(b'=', record)?;
        records.insert(escaped(&record[..equals]), record[equals + 1..].to_vec());
        bytes = rest;
    }
    Some(records)
}

/// The path that a name leads to. As in a runtime, `..` stops at the root.
pub(super) fn clean(name: &[u8]) -> String {
    let name = escaped(name);
    let mut segments = Vec::new();
    for segment in name.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

/// Any bytes as text, such that different bytes stay different.
fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace('\\', r"\\"));
        for byte in chunk.invalid() {
            let _ = write!(text, r"\x{byte:02x}");
        }
    }
    text
}

/// `what` completes "it holds …".
fn fault(what: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("it holds {what}"))
}
