//! The outside viewers that lfreview can install, fixed when it is compiled.

use bytes::Bytes;
use tempfile::TempDir;

use super::scratch;
use crate::error::{Error, Result};

/// Adding one takes the admission checklist in `docs/tools.md`.
pub static COMPANIONS: [Companion; 2] = [
    Companion {
        key: "difftastic",
        package: "difftastic",
        executable: "difft",
        version: "0.72.0",
        name: "Difftastic",
        description: "Compares this file, old against new, by its syntax",
        takes: Takes::Change,
        exits_at_once: true,
        options: &["--"],
    },
    Companion {
        key: "jnv",
        package: "jnv",
        executable: "jnv",
        version: "0.7.1",
        name: "jnv",
        description: "Explores a recording with jq filters",
        takes: Takes::Json,
        exits_at_once: false,
        options: &["--"],
    },
];

/// A viewer, at the one version of its crate that was admitted.
#[derive(Debug, PartialEq, Eq)]
pub struct Companion {
    pub key: &'static str,
    /// The crate.
    pub package: &'static str,
    pub executable: &'static str,
    pub version: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub takes: Takes,
    /// It prints and exits, so the screen should be left as it is until a key is pressed.
    pub exits_at_once: bool,
    /// The argv up to the scratch files. Being private, it also stops other modules from inventing a companion.
    options: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Change,
    Json,
}

/// What a companion is given to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// One file at two revisions. The side on which it does not exist is empty.
    Change {
        path: String,
        old: Bytes,
        new: Bytes,
    },
    Json(Bytes),
}

impl Companion {
    pub fn find(key: &str) -> Option<&'static Self> {
        COMPANIONS.iter().find(|companion| companion.key == key)
    }

    /// A folder of copies that are safe to print, and the arguments for a run from inside it.
    pub(super) fn prepare(&self, input: &Input) -> Result<(TempDir, Vec<String>)> {
        let copies = match (self.takes, input) {
            (Takes::Change, Input::Change { path, old, new }) => {
                let name = scratch::plain_name(path);
                vec![
                    (format!("old/{name}"), scratch::visible_text(old)),
                    (format!("new/{name}"), scratch::visible_text(new)),
                ]
            }
            (Takes::Json, Input::Json(json)) => vec![("recording.json".to_owned(), scratch::visible_json(json)?)],
            _ => return Err(Error::refused(format!("{} cannot show this kind of file", self.name))),
        };
        let folder = scratch::folder(copies.iter().map(|(path, text)| (path.as_str(), text.as_bytes())))?;
        let options = self.options.iter().map(|option| (*option).to_owned());
        Ok((folder, options.chain(copies.into_iter().map(|(path, _)| path)).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::{PluginId, Release};

    #[test]
    fn keys_are_unique_and_lowercase_and_versions_are_exact_and_admitted() {
        for companion in &COMPANIONS {
            assert!(std::ptr::eq(Companion::find(companion.key).unwrap(), companion));
            assert!(companion.key.parse::<PluginId>().is_ok() && companion.key != crate::tools::tool::JUDGE);
            assert!(companion.version.parse::<Release>().is_ok());
            let admitted = format!("| {} {} |", companion.package, companion.version);
            assert!(include_str!("../../docs/tools.md").contains(&admitted), "{admitted}");
        }
    }
}
