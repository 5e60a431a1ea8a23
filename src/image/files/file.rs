//! One file of an image, without its content.

use serde::{Serialize, Serializer};

use crate::plugin::Digest;

const CAPABILITIES: &str = "security.capability";

/// Linux's capabilities, in the order of their numbers.
const CAPABILITY_NAMES: &str = "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap \
    linux_immutable net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio \
    sys_chroot sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease \
    audit_write audit_control setfcap mac_override mac_admin syslog wake_alarm block_suspend audit_read perfmon bpf \
    checkpoint_restore";

/// What a layer's header says of a file, and the digest of its content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct File {
    #[serde(flatten)]
    pub kind: Kind,
    /// Permission bits, with setuid, setgid and sticky.
    #[serde(serialize_with = "octal")]
    pub mode: u32,
    pub uid: u64,
    pub gid: u64,
    /// Seconds since 1970.
    #[serde(skip)]
    pub modified: u64,
    /// Whether it was read, and is short enough and free of NUL bytes.
    #[serde(skip)]
    pub(super) is_text: bool,
    /// Extended attributes, by name.
    #[serde(serialize_with = "in_hex")]
    pub attributes: Box<[(String, Vec<u8>)]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Kind {
    /// A shared layer's file has no digest where its size alone shows that no other layer has the same content.
    #[serde(rename = "file")]
    Regular {
        size: u64,
        digest: Option<Digest>,
    },
    Folder,
    Symlink {
        target: Box<str>,
    },
    Device {
        block: bool,
        major: u32,
        minor: u32,
    },
    Pipe,
}

impl File {
    /// What a runtime makes of a folder that a layer uses and does not list.
    pub(super) fn implied_folder() -> Self {
        Self {
            kind: Kind::Folder,
            mode: 0o755,
            uid: 0,
            gid: 0,
            modified: 0,
            is_text: false,
            attributes: Box::default(),
        }
    }

    pub fn is_regular(&self) -> bool {
        matches!(self.kind, Kind::Regular { .. })
    }

    pub fn is_executable(&self) -> bool {
        self.is_regular() && self.mode & 0o111 != 0
    }

    pub fn digest(&self) -> Option<Digest> {
        match self.kind {
            Kind::Regular { digest, .. } => digest,
            _ => None,
        }
    }

    pub fn link_target(&self) -> Option<&str> {
        match &self.kind {
            Kind::Symlink { target } => Some(target),
            _ => None,
        }
    }

    /// The digest and size of its content, if that is text.
    pub(super) fn text(&self) -> Option<(Digest, u64)> {
        match self.kind {
            Kind::Regular { size, digest: Some(digest) } if self.is_text => Some((digest, size)),
            _ => None,
        }
    }

    /// Whether mode, owner and attributes are the same.
    pub(super) fn has_same_access(&self, other: &Self) -> bool {
        (self.mode, self.uid, self.gid, &self.attributes) == (other.mode, other.uid, other.gid, &other.attributes)
    }

    /// What a process gains by running or opening it, such as "setuid root" or "cap_net_raw".
    pub fn privileges(&self) -> Vec<String> {
        let mut privileges = Vec::new();
        if let Kind::Device { block, major, minor } = self.kind {
            privileges.push(format!("{} device {major}:{minor}", if block { "block" } else { "character" }));
        }
        if !self.is_regular() {
            return privileges;
        }
        for (bit, name, id) in [(0o4000, "setuid", self.uid), (0o2000, "setgid", self.gid)] {
            if self.mode & bit != 0 {
                privileges.push(if id == 0 { format!("{name} root") } else { format!("{name} {id}") });
            }
        }
        for (_, value) in self.attributes.iter().filter(|(name, _)| name == CAPABILITIES) {
            privileges.extend(capabilities(value));
        }
        privileges
    }
}

/// The attribute is a version, then the permitted and inheritable sets' low words, then their high words.
fn capabilities(attribute: &[u8]) -> Vec<String> {
    let words: Vec<u64> = attribute.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word).into()).collect();
    let word = |index: usize| words.get(index).copied().unwrap_or(0);
    let granted = word(1) | word(2) | (word(3) | word(4)) << 32;
    let name = |bit| match CAPABILITY_NAMES.split(' ').nth(bit) {
        Some(name) => format!("cap_{name}"),
        None => format!("capability {bit}"),
    };
    (0..64).filter(|bit| granted >> bit & 1 == 1).map(name).collect()
}

fn octal<S: Serializer>(mode: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{mode:04o}"))
}

fn in_hex<S: Serializer>(attributes: &[(String, Vec<u8>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(attributes.iter().map(|(name, value)| (name, hex::encode(value))))
}
