//! Writes an image layer, member by member.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

/// A tar archive in the making. Names are written as they are given, however odd.
#[derive(Clone, Default)]
pub struct Layer {
    bytes: Vec<u8>,
    modified: u64,
    owner: u64,
}

impl Layer {
    /// The time of the members that follow.
    pub fn dated(self, modified: u64) -> Self {
        Self { modified, ..self }
    }

    /// The user and group of the members that follow.
    pub fn owned_by(self, owner: u64) -> Self {
        Self { owner, ..self }
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.file_with_mode(path, 0o644, content)
    }

    pub fn file_with_mode(self, path: &str, mode: u32, content: impl AsRef<[u8]>) -> Self {
        self.member(EntryType::Regular, path.as_bytes(), mode, "", content.as_ref())
    }

    pub fn folder(self, path: &str, mode: u32) -> Self {
        self.member(EntryType::Directory, path.as_bytes(), mode, "", b"")
    }

    pub fn symlink(self, path: &str, target: &str) -> Self {
        self.member(EntryType::Symlink, path.as_bytes(), 0o777, target, b"")
    }

    pub fn hard_link(self, path: &str, mode: u32, target: &str) -> Self {
        self.member(EntryType::Link, path.as_bytes(), mode, target, b"")
    }

    /// A pax header, which describes the next member.
    pub fn pax(self, records: &[(&str, &[u8])]) -> Self {
        let mut content = Vec::new();
        for (key, value) in records {
            let rest = key.len() + value.len() + 3;
            let length = (rest..).find(|length| length.to_string().len() + rest == *length).unwrap();
            content.extend([format!("{length} {key}=").as_bytes(), value, b"\n"].concat());
        }
        self.member(EntryType::XHeader, b"pax", 0, "", &content)
    }

    pub fn member(mut self, kind: EntryType, name: &[u8], mode: u32, link: &str, content: &[u8]) -> Self {
        if name.len() > 100 {
            self = self.member(EntryType::GNULongName, b"././@LongLink", 0, "", &[name, b"\0"].concat());
        }
        self = self.header(kind, &name[..name.len().min(100)], mode, link, content.len() as u64);
        self.bytes.extend(content);
        self.bytes.resize(self.bytes.len().next_multiple_of(512), 0);
        self
    }

    /// A header alone, whatever size it announces.
    pub fn header(mut self, kind: EntryType, name: &[u8], mode: u32, link: &str, size: u64) -> Self {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name);
        header.set_link_name_literal(link).unwrap();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_uid(self.owner);
        header.set_gid(self.owner);
        header.set_mtime(self.modified);
        header.set_size(size);
        header.set_device_major(1).and_then(|()| header.set_device_minor(1)).unwrap();
        header.set_cksum();
        self.bytes.extend(header.as_bytes());
        self
    }

    pub fn plain(mut self) -> Vec<u8> {
        self.bytes.extend([0; 1024]);
        self.bytes
    }

    pub fn gzip(self) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
        encoder.write_all(&self.plain()).and_then(|()| encoder.finish()).unwrap()
    }

    pub fn zstd(self) -> Vec<u8> {
        zstd::encode_all(&self.plain()[..], 1).unwrap()
    }
}
