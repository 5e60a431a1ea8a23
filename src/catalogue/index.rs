//! `index.json`: the register as clients see it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Commit, Origin, PluginId};
use crate::error::{Error, Result};
use crate::plugin::{Digest, Plugin};
use crate::text::clip;

pub const INDEX_FILE: &str = "index.json";
pub const SIGNATURE_FILE: &str = "index.json.sig";

/// The keys of a manifest's `[plugin]` that the index repeats. Operators choose a plugin by them.
pub const DESCRIBING_KEYS: [&str; 4] = ["description", "name", "version", "without_it"];

const SCHEMA: u64 = 1;

/// What a release publishes and signs: each registered plugin, by id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Index {
    /// Rises with every release, so that a client can tell an old index from a new one.
    pub serial: u64,
    /// When the released commit was made. An older index does not say.
    pub published: Option<String>,
    pub plugins: BTreeMap<String, Listing>,
}

/// One plugin of an index.
///
/// Plain text, because a client reads an index whatever its other listings hold. See [`Index::faults`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub id: String,
    pub manifest: String,
    pub origin: String,
    pub revision: String,
    #[serde(flatten)]
    pub about: About,
}

/// What a plugin's manifest says of it. An older index has none of this, and a client needs none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_it: Option<String>,
}

/// One plugin that two indexes list differently. At least one side is present.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub id: String,
    pub old: Option<Listing>,
    pub new: Option<Listing>,
}

impl Listing {
    pub fn new(id: &PluginId, origin: &Origin, revision: Commit, manifest: Digest) -> Self {
        let (id, origin) = (id.to_string(), origin.to_string());
        Self { id, manifest: manifest.to_string(), origin, revision: revision.to_string(), about: About::default() }
    }

    fn installs_the_same_as(&self, other: &Self) -> bool {
        (&self.origin, &self.revision, &self.manifest) == (&other.origin, &other.revision, &other.manifest)
    }
}

impl About {
    pub fn of(plugin: &Plugin) -> Result<Self> {
        let [description, name, version, without_it] = DESCRIBING_KEYS.map(|key| match plugin.declared(key) {
            Some(text) if !text.trim().is_empty() => Ok(Some(text.to_owned())),
            _ => Err(Error::refused(format!("its manifest has no text for `[plugin].{key}`, which the index lists"))
                .hint("Bump it to a revision that has, or remove it.")),
        });
        Ok(Self { description: description?, name: name?, version: version?, without_it: without_it? })
    }
}

impl Index {
    /// Of two listings with one id, the first counts.
    pub fn new(serial: u64, listings: impl IntoIterator<Item = Listing>) -> Self {
        let mut plugins = BTreeMap::new();
        for listing in listings {
            plugins.entry(listing.id.clone()).or_insert(listing);
        }
        Self { serial, published: None, plugins }
    }

    #[must_use]
    pub fn published_at(self, time: Timestamp) -> Self {
        Self { published: Some(format!("{time:.0}")), ..self }
    }

    /// Reads an index as a client does: layout and unknown fields play no part.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "an index: one JSON object")]
        struct Written {
            schema: u64,
            serial: u64,
            published: Option<String>,
            plugins: Vec<Listing>,
        }
        let refused = |why: String| {
            Error::refused(format!("not a catalogue index: {}", clip(&why, 200)))
                .hint("Use the index.json of a release, exactly as it was published.")
        };
        if bytes.starts_with("\u{feff}".as_bytes()) {
            return Err(refused("it starts with a byte-order mark".to_owned()));
        }
        let written: Written = serde_json::from_slice(bytes).map_err(|error| refused(error.to_string()))?;
        if written.schema != SCHEMA {
            return Err(refused(format!("its schema is {}, and clients read only {SCHEMA}", written.schema)));
        }
        Ok(Self { published: written.published, ..Self::new(written.serial, written.plugins) })
    }

    /// The exact bytes that are signed.
    pub fn render(&self) -> String {
        let plugins: Vec<_> = self.plugins.values().collect();
        let mut index = json!({ "plugins": plugins, "schema": SCHEMA, "serial": self.serial });
        if let Some(published) = &self.published {
            index["published"] = json!(published);
        }
        index.sort_all_objects();
        ascii_only(&format!("{index:#}\n"))
    }

    /// A sentence for each listing that a client would refuse to install from.
    pub fn faults(&self) -> Vec<String> {
        let faults = self.plugins.values().flat_map(|listing| {
            // A client takes a revision in either case, but compares digests as text.
            let revision = listing.revision.to_ascii_lowercase().parse::<Commit>().err().map(|why| ("revision", why));
            let manifest = listing.manifest.parse::<Digest>().err().map(|why| ("manifest", why));
            let faults = revision.into_iter().chain(manifest);
            faults.map(|(field, why)| format!("the {field} of `{}` {why}", clip(&listing.id, 60)))
        });
        faults.collect()
    }

    /// What is added, moved or removed since `old`, in the order of ids.
    pub fn differences_from(&self, old: &Self) -> Vec<Difference> {
        let ids: BTreeSet<_> = old.plugins.keys().chain(self.plugins.keys()).collect();
        let both = ids.into_iter().map(|id| (id, old.plugins.get(id), self.plugins.get(id)));
        both.filter(|(_, old, new)| !old.zip(*new).is_some_and(|(old, new)| old.installs_the_same_as(new)))
            .map(|(id, old, new)| Difference { id: id.clone(), old: old.cloned(), new: new.cloned() })
            .collect()
    }
}

/// JSON with DEL and everything above it escaped. Those occur only inside strings.
pub(super) fn ascii_only(json: &str) -> String {
    let mut ascii = String::with_capacity(json.len());
    for c in json.chars() {
        if c < '\x7f' {
            ascii.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(ascii, "\\u{unit:04x}");
            }
        }
    }
    ascii
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn listing(id: &str, digit: u8) -> Listing {
        let origin = format!("https://forge.example/orchard/plugin-{id}");
        Listing::new(&id.parse().unwrap(), &origin.parse().unwrap(), Commit([digit; 20]), Digest::of(b""))
    }

    #[test]
    fn the_bytes_are_fixed() {
        let expected = r#"{
  "plugins": [
    {
      "id": "pear",
      "manifest": "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
      "origin": "https://forge.example/orchard/plugin-pear",
      "revision": "1111111111111111111111111111111111111111"
    }
  ],
  "schema": 1,
  "serial": 7
}
"#;
        assert_eq!(Index::new(7, [listing("pear", 0x11)]).render(), expected);
        assert_eq!(Index::new(1, []).render(), "{\n  \"plugins\": [],\n  \"schema\": 1,\n  \"serial\": 1\n}\n");
    }

    #[test]
    fn an_index_without_descriptions_differs_in_nothing_from_one_with_them() {
        let about = About { name: Some("Pear".to_owned()), ..About::default() };
        let new = Index::new(2, [Listing { about, ..listing("pear", 1) }]).published_at(Timestamp::UNIX_EPOCH);
        assert_eq!(new.published.as_deref(), Some("1970-01-01T00:00:00Z"));
        assert_eq!(new.differences_from(&Index::new(1, [listing("pear", 1)])), []);
    }

    #[test]
    fn everything_outside_printable_ascii_is_escaped() {
        let odd = Listing { origin: "/\"\\\u{8}\u{c}\n\r\t\u{1b}\u{7f}é🍐".to_owned(), ..listing("pear", 1) };
        let text = Index::new(1, [odd]).render();
        assert!(text.contains(r#""origin": "/\"\\\b\f\n\r\t\u001b\u007f\u00e9\ud83c\udf50","#), "{text}");
    }

    #[test]
    fn unknown_fields_are_ignored_and_the_first_duplicate_wins() {
        let mut first = json!(listing("pear", 1));
        first["colour"] = json!("green");
        let text = json!({"serial": 3, "season": "autumn", "schema": 1, "plugins": [first, listing("pear", 2)]});
        assert_eq!(Index::parse(text.to_string().as_bytes()), Ok(Index::new(3, [listing("pear", 1)])));
    }

    #[test]
    fn what_a_client_refuses_is_refused_with_its_cause() {
        for (text, cause) in [
            (r#"{"schema": 2, "serial": 1, "plugins": []}"#, "schema is 2"),
            (r#"{"schema": 1, "plugins": []}"#, "`serial`"),
            (r#"{"schema": 1, "serial": -1, "plugins": []}"#, "u64"),
            (r#"{"schema": 1, "serial": "1", "plugins": []}"#, "u64"),
            (r#"{"schema": 1, "serial": 1, "plugins": [{"id": "pear"}]}"#, "`manifest`"),
            ("\u{feff}{}", "byte-order mark"),
            ("", "EOF"),
        ] {
            let error = Index::parse(text.as_bytes()).unwrap_err();
            assert!(error.message.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn a_listing_that_cannot_be_installed_is_named() {
        let branch = Listing { revision: "main".to_owned(), ..listing("plum", 1) };
        let unhashed = Listing { manifest: "sha256:".to_owned(), ..listing("sloe", 1) };
        let faults = Index::new(1, [listing("pear", 1), branch, unhashed]).faults();
        assert!(matches!(&faults[..], [a, b] if a.contains("revision of `plum`") && b.contains("manifest of `sloe`")));
    }

    #[test]
    fn differences_leave_out_what_stayed() {
        let old = Index::new(1, [listing("fig", 1), listing("pear", 1), listing("plum", 1)]);
        let new = Index::new(2, [listing("sloe", 1), listing("pear", 2), listing("plum", 1)]);
        let differences = new.differences_from(&old);
        let sides: Vec<_> = differences.iter().map(|it| (it.id.as_str(), it.old.is_some(), it.new.is_some())).collect();
        assert_eq!(sides, [("fig", true, false), ("pear", true, true), ("sloe", false, true)]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_index_renders_as_ascii_and_reads_back(serial: u64, rows in prop::collection::vec(["(?s).{0,12}"; 5], 0..5)) {
            let listings = rows.into_iter().map(|[id, manifest, origin, revision, name]| {
                Listing { id, manifest, origin, revision, about: About { name: Some(name), ..About::default() } }
            });
            let index = Index::new(serial, listings);
            let text = index.render();
            prop_assert!(text.bytes().all(|byte| matches!(byte, b'\n' | 0x20..=0x7e)));
            prop_assert_eq!(Index::parse(text.as_bytes()), Ok(index));
        }
    }
}
