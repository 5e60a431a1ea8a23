//! What the dpkg and apk databases inside two images say changed, and which files those packages own.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::texts::Texts;
use super::tree::{Placed, Tree};
use crate::image::package_version;

const DPKG_INFO: &str = "var/lib/dpkg/info";
/// Where distroless images keep one record a package.
const DPKG_PARTS: &str = "var/lib/dpkg/status.d";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PackageChange {
    pub name: String,
    pub change: PackageMove,
    /// Versions.
    pub old: Option<String>,
    pub new: Option<String>,
}

/// The most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PackageMove {
    Added,
    Downgraded,
    Removed,
    Upgraded,
}

impl PackageChange {
    pub fn summary(&self) -> String {
        let (name, old, new) = (&self.name, self.old.as_deref().unwrap_or(""), self.new.as_deref().unwrap_or(""));
        match self.change {
            PackageMove::Added => format!("{name} {new} is added"),
            PackageMove::Downgraded => format!("{name} falls back to {new} (was {old})"),
            PackageMove::Removed => format!("{name} {old} is removed"),
            PackageMove::Upgraded => format!("{name} moves from {old} to {new}"),
        }
    }
}

/// One package, as a database records it.
#[derive(Default)]
struct Installed {
    version: String,
    /// As apk lists them. Those of dpkg are in files of their own.
    files: Vec<String>,
    /// The layer that wrote the record.
    layer: usize,
}

/// The packages that changed, and the files that each side's database gives them.
#[derive(Default)]
pub(super) struct Packages {
    pub changes: Vec<PackageChange>,
    pub old: Owners,
    pub new: Owners,
}

/// For each path, its package's place in the changes, and the layer that recorded so.
#[derive(Default)]
pub(super) struct Owners(HashMap<String, (usize, usize)>);

impl Owners {
    /// A file that a later layer wrote is not its package's doing, and has no owner.
    pub fn of(&self, path: &str, file: Placed<'_>) -> Option<usize> {
        // Where /bin is a link to /usr/bin, a package may still list /bin/ls.
        let (package, layer) = self.0.get(path).or_else(|| self.0.get(path.strip_prefix("usr/")?))?;
        (file.layer <= *layer).then_some(*package)
    }

    fn read(tree: &Tree<'_>, installed: BTreeMap<String, Installed>, changes: &[PackageChange], texts: &Texts) -> Self {
        let places: HashMap<_, _> = changes.iter().enumerate().map(|(place, change)| (&*change.name, place)).collect();
        let mut owners = HashMap::new();
        for (name, package) in installed {
            if let Some(&place) = places.get(&*name) {
                owners.extend(package.files.into_iter().map(|path| (path, (place, package.layer))));
            }
        }
        for (path, record) in tree.inside(DPKG_INFO).chain(tree.inside(DPKG_PARTS)) {
            // Such as `libc6:amd64.list`, or `libc6.md5sums`.
            let Some((name, kind)) = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')) else { continue };
            let Some(&place) = name.split(':').next().and_then(|name| places.get(name)) else { continue };
            owners.insert(path.to_owned(), (place, record.layer));
            let list = texts.of(&record.file()).unwrap_or_default();
            let list = String::from_utf8_lossy(&list);
            let files: Vec<_> = match kind {
                "list" => list.lines().collect(),
                "md5sums" => list.lines().filter_map(|line| Some(line.split_once("  ")?.1)).collect(),
                _ => continue,
            };
            for file in files {
                owners.insert(file.trim_start_matches('/').to_owned(), (place, record.layer));
            }
        }
        Self(owners)
    }
}

impl Packages {
    pub fn between(old_tree: &Tree<'_>, new_tree: &Tree<'_>, texts: &Texts) -> Self {
        let (Some(old), Some(new)) = (installed(old_tree, texts), installed(new_tree, texts)) else {
            return Self::default();
        };
        let mut changes = Vec::new();
        for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let [old, new] = [&old, &new].map(|side| side.get(name).map(|package| package.version.clone()));
            let change = match (&old, &new) {
                (None, _) => PackageMove::Added,
                (_, None) => PackageMove::Removed,
                (Some(old), Some(new)) => match package_version::compare(old, new) {
                    Ordering::Less => PackageMove::Upgraded,
                    Ordering::Equal => continue,
                    Ordering::Greater => PackageMove::Downgraded,
                },
            };
            changes.push(PackageChange { name: name.clone(), change, old, new });
        }
        changes.sort_by_key(|package| package.change);
        let (old, new) = (Owners::read(old_tree, old, &changes, texts), Owners::read(new_tree, new, &changes, texts));
        Self { changes, old, new }
    }
}

/// By name. None if a database could not be kept, since every package would then seem to have come or gone.
fn installed(tree: &Tree<'_>, texts: &Texts) -> Option<BTreeMap<String, Installed>> {
    let whole = ["var/lib/dpkg/status", "lib/apk/db/installed", "usr/lib/apk/db/installed"];
    let whole = whole.into_iter().filter_map(|path| Some((path, *tree.0.get(path)?)));
    let parts = tree.inside(DPKG_PARTS).filter(|(path, _)| !path.ends_with(".md5sums"));
    let mut packages = BTreeMap::new();
    for (path, database) in whole.chain(parts).filter(|(_, database)| database.file().is_regular()) {
        let records = texts.of(&database.file())?;
        for record in String::from_utf8_lossy(&records).split("\n\n") {
            let read = if path.ends_with("/db/installed") { apk_record(record) } else { dpkg_record(record) };
            packages.extend(read.map(|(name, package)| (name, Installed { layer: database.layer, ..package })));
        }
    }
    Some(packages)
}

fn dpkg_record(record: &str) -> Option<(String, Installed)> {
    let field = |name: &str| record.lines().find_map(|line| Some(line.strip_prefix(name)?.trim()));
    // A package that was removed keeps a record for as long as its settings stay.
    if field("Status:").is_some_and(|status| status.ends_with(" config-files") || status.ends_with(" not-installed")) {
        return None;
    }
    Some((field("Package:")?.to_owned(), Installed { version: field("Version:")?.to_owned(), ..Installed::default() }))
}

fn apk_record(record: &str) -> Option<(String, Installed)> {
    let (mut name, mut folder, mut package) = (None, "", Installed::default());
    for (key, value) in record.lines().filter_map(|line| line.split_once(':')) {
        match key {
            "P" => name = Some(value.to_owned()),
            "V" => package.version = value.to_owned(),
            // Each file repeats its folder's name, so a long name is not stored.
            "F" if value.len() > 255 => break,
            "F" => folder = value,
            "R" if folder.is_empty() => package.files.push(value.to_owned()),
            "R" => package.files.push(format!("{folder}/{value}")),
            _ => {}
        }
    }
    Some((name?, package))
}
