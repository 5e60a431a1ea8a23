//! The user's git configuration, as git itself reads it.

use std::io::ErrorKind;
use std::process::Command;

use super::program::succeeded;
use crate::error::{Context, Result};

/// Every setting that applies in one folder, with includes followed, in git's order: the last one wins.
///
/// A key is spelled as git lists it: the section and the name in lower case, and the subsection as written.
#[derive(Clone, Debug, Default)]
pub struct GitConfig(Vec<(String, String)>);

impl GitConfig {
    /// Without git there is no configuration, and a folder can still be judged.
    pub(super) fn read(git: &mut Command) -> Result<Self> {
        let listed = match git.args(["config", "--list", "-z"]).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            ended => succeeded(ended.could_not("run git")?, "read git's configuration")?,
        };
        let mut settings = Vec::new();
        for setting in String::from_utf8_lossy(&listed).split_terminator('\0') {
            // A key without `=` is true.
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            settings.push((key.to_owned(), value.to_owned()));
        }
        Ok(Self(settings))
    }

    pub fn settings(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings().rfind(|(other, _)| *other == key).map(|(_, value)| value)
    }

    pub fn boolean(&self, key: &str) -> Option<bool> {
        let value = gix::config::Boolean::try_from(gix::bstr::BStr::new(self.get(key)?));
        value.ok().map(bool::from)
    }

    /// Each `section.<subsection>.name`, as its subsection and value.
    pub fn subsections(&self, section: &str, name: &str) -> Vec<(&str, &str)> {
        let (prefix, suffix) = (format!("{section}."), format!(".{name}"));
        let settings = self.settings();
        settings.filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?.strip_suffix(&suffix)?, value))).collect()
    }
}
