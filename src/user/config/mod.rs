//! `config.toml`: the reviewer's preferences, and which companions are enabled.

mod edit;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::{Dirs, file};
use crate::error::{Error, Result};
use crate::finding::Stage;
use crate::limits::{MIB, SMALL_FILE};
use crate::plugin::document::{Document, Node};
use crate::text::clip;

const PLUGINS: &str = "plugins";
const SETTINGS: [&str; 6] = ["theme", "side_by_side", "wrap", "mouse", "keys", PLUGINS];

/// What the file says, with the default for whatever it leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub theme: Theme,
    pub side_by_side: bool,
    pub wrap: bool,
    pub mouse: bool,
    /// As written, in order. The workstation knows which actions and keys exist.
    pub keys: Vec<Binding>,
    /// By companion key, those that this version does not know included.
    pub plugins: BTreeMap<String, bool>,
    /// One for each setting that this version does not know, and so leaves alone.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Theme {
    #[default]
    Auto,
    Dark,
    Light,
}

/// One line of `[keys]`. No keys at all leaves the action unbound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub action: String,
    pub keys: Vec<String>,
    pub line: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            theme: Theme::default(),
            side_by_side: false,
            wrap: true,
            mouse: true,
            keys: Vec::new(),
            plugins: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }
}

impl Config {
    pub fn path(dirs: &Dirs) -> PathBuf {
        dirs.config.join("config.toml")
    }

    /// The defaults, where there is no file.
    pub fn load(dirs: &Dirs) -> Result<Self> {
        let path = Self::path(dirs);
        Reader::parse(&path, &file::read(&path, SMALL_FILE)?)?.config()
    }

    pub fn is_enabled(&self, companion: &str) -> bool {
        self.plugins.get(companion) == Some(&true)
    }

    /// Sets one key of `[plugins]` in the file, and keeps every other byte. An invalid file is left alone.
    pub fn set_enabled(dirs: &Dirs, companion: &str, enabled: bool) -> Result<()> {
        if !is_lowercase_key(companion) {
            return Err(Error::refused(format!("`{}` cannot be a companion's key", clip(companion, 40))));
        }
        let path = Self::path(dirs);
        file::rewrite(&path, SMALL_FILE, |bytes| {
            let reader = Reader::parse(&path, bytes)?;
            reader.config()?;
            Ok(edit::with_plugin(&reader.0, companion, enabled).into_bytes())
        })
    }
}

struct Reader(Document);

impl Reader {
    fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let path = path.to_string_lossy();
        if bytes.len() as u64 > SMALL_FILE {
            return Err(Error::refused(format!("{path} is over the limit of {} MiB", SMALL_FILE / MIB)));
        }
        Ok(Self(Document::parse(&path, bytes, Stage::Catalogue)?))
    }

    fn config(&self) -> Result<Config> {
        let mut config = Config::default();
        for (name, node) in self.table("the file", &self.0.root)? {
            match name.as_str() {
                "theme" => {
                    let theme = node.as_str().and_then(|theme| theme.parse().ok());
                    config.theme = theme.ok_or_else(|| self.mistyped(name, node, r#""auto", "dark" or "light""#))?;
                }
                "side_by_side" => config.side_by_side = self.flag(name, node)?,
                "wrap" => config.wrap = self.flag(name, node)?,
                "mouse" => config.mouse = self.flag(name, node)?,
                "keys" => {
                    let bindings = self.table(name, node)?.iter().map(|(action, keys)| self.binding(action, keys));
                    config.keys = bindings.collect::<Result<_>>()?;
                }
                PLUGINS => {
                    let plugins = self.table(name, node)?.iter().map(|(key, enabled)| self.plugin(key, enabled));
                    config.plugins = plugins.collect::<Result<_>>()?;
                }
                _ => config.warnings.push(self.unknown(name, node)?),
            }
        }
        Ok(config)
    }

    fn binding(&self, action: &str, node: &Node) -> Result<Binding> {
        let written = node.as_array().unwrap_or(std::slice::from_ref(node));
        let keys = written.iter().map(|key| key.as_str().map(str::to_owned)).collect::<Option<_>>();
        let keys =
            keys.ok_or_else(|| self.mistyped(&format!("keys.{action}"), node, "a quoted key, or a list of them"))?;
        Ok(Binding { action: action.to_owned(), keys, line: node.line })
    }

    fn plugin(&self, key: &str, node: &Node) -> Result<(String, bool)> {
        let name = format!("{PLUGINS}.{key}");
        // What appending a setting to the end of the file produces.
        if SETTINGS.contains(&key) {
            let fault = self.fault(node, format_args!("`{key}` is a setting, but stands in [{PLUGINS}]"));
            return Err(fault.hint("Move it above the first table."));
        }
        self.lowercase(&name, key, node)?;
        Ok((key.to_owned(), self.flag(&name, node)?))
    }

    /// A slip of the fingers is an error. Anything else may belong to another version, and is a warning.
    fn unknown(&self, name: &str, node: &Node) -> Result<String> {
        let fault = self.fault(node, format_args!("`{}` is not a setting", clip(name, 40)));
        let typed = clip(name, 40).to_lowercase();
        let is_near = |setting: &&&str| strsim::osa_distance(&typed, setting) <= setting.len() / 4;
        if let Some(meant) = SETTINGS.iter().find(is_near) {
            return Err(fault.hint(format!("Write `{meant}`.")));
        }
        self.lowercase(name, name, node)?;
        Ok(format!("{fault}, and is ignored"))
    }

    fn lowercase(&self, name: &str, key: &str, node: &Node) -> Result<()> {
        if is_lowercase_key(key) {
            return Ok(());
        }
        let fault = self.fault(node, format_args!("`{}` is not a lowercase key", clip(name, 40)));
        Err(fault.hint("Use only lowercase letters, digits, `-` and `_`."))
    }

    fn flag(&self, name: &str, node: &Node) -> Result<bool> {
        node.as_bool().ok_or_else(|| self.mistyped(name, node, "true or false, without quotes"))
    }

    fn table<'a>(&self, name: &str, node: &'a Node) -> Result<&'a IndexMap<String, Node>> {
        node.as_table().ok_or_else(|| self.mistyped(name, node, &format!("a table, headed [{name}]")))
    }

    fn mistyped(&self, name: &str, node: &Node, wanted: &str) -> Error {
        self.fault(node, format_args!("`{}` cannot be {}", clip(name, 40), clip(&node.to_string(), 40)))
            .hint(format!("Write {wanted}."))
    }

    fn fault(&self, node: &Node, what: impl Display) -> Error {
        Error::refused(format!("{}:{}: {what}", self.0.path, node.line))
    }
}

fn is_lowercase_key(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}
