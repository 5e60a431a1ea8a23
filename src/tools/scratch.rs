//! Copies of a stranger's files for a child to read.

use std::fmt::Write as _;
use std::fs::{self, Permissions};
use std::io::{self, Write as _};
use std::os::unix::fs::PermissionsExt;

use serde::de::IgnoredAny;
use tempfile::TempDir;

use crate::error::{Context, Error, Result};
use crate::plugin::walk::is_safe_name;
use crate::text::{clip, is_hidden, visible};

/// A private folder of regular files that nobody can execute. It is removed when dropped.
pub fn folder<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("lfreview-").permissions(Permissions::from_mode(0o700)).tempdir();
    let folder = folder.could_not("create a scratch folder")?;
    for (path, content) in files {
        let copy = || -> io::Result<()> {
            if !path.split('/').all(is_safe_name) {
                return Err(io::ErrorKind::InvalidFilename.into());
            }
            let file = folder.path().join(path);
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::File::create_new(file)?.write_all(content)
        };
        copy().could_not(format_args!("copy `{}` to a scratch folder", clip(path, 80)))?;
    }
    Ok(folder)
}

/// A harmless name with the same ending, from which a viewer picks the syntax.
pub fn plain_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    let plain = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '-') { c } else { '_' };
    let name: String = name.chars().map(plain).collect();
    let name = &name[name.len().saturating_sub(100)..];
    if is_safe_name(name) { name.to_owned() } else { format!("_{name}") }
}

/// Keeps line feeds and tabs. Every other hidden character, and each byte that is not UTF-8, becomes an escape.
pub fn visible_text(bytes: &[u8]) -> String {
    let mut shown = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_hidden(c) && !matches!(c, '\n' | '\t') { shown.extend(c.escape_default()) } else { shown.push(c) }
        }
        let _ = write!(shown, "{}", chunk.invalid().escape_ascii());
    }
    shown
}

/// JSON whose strings are safe to print once decoded, as a viewer will decode them.
///
/// Only strings are rewritten, so numbers and repeated keys stay as they were recorded.
pub fn visible_json(bytes: &[u8]) -> Result<String> {
    let not_json = |why: &dyn std::fmt::Display| Error::refused(format!("the file is not JSON: {why}"));
    let mut rest = str::from_utf8(bytes).map_err(|error| not_json(&error))?;
    serde_json::from_str::<IgnoredAny>(rest).map_err(|error| not_json(&error))?;

    let mut shown = String::with_capacity(rest.len());
    while let Some(start) = rest.find('"') {
        shown.push_str(&rest[..start]);
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let text = strings.next().transpose().map_err(|error| not_json(&error))?.unwrap_or_default();
        let _ = write!(shown, "{}", serde_json::Value::from(visible(&text)));
        rest = &rest[start + strings.byte_offset()..];
    }
    Ok(shown + rest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_keep_their_ending_and_nothing_else() {
        let names = ["fixtures/up.json", "a/\x1b[2J é.toml", "..", ".git", ""].map(plain_name);
        assert_eq!(names, ["up.json", "__2J__.toml", "_..", "_.git", "_"]);
        assert_eq!(plain_name(&format!("{}.json", "é".repeat(300))).len(), 100);
    }

    #[test]
    fn text_keeps_its_lines_and_shows_the_rest() {
        assert_eq!(visible_text(b"\ta\x1b[2J\r\n\xff\xe2\x80\xae\n"), "\ta\\u{1b}[2J\\r\n\\xff\\u{202e}\n");
    }

    #[test]
    fn json_changes_only_inside_strings() {
        let shown = visible_json(br#"{"a\u202e": "\"\u001b", "n": 1.50, "n": 99999999999999999999}"#).unwrap();
        assert_eq!(shown, r#"{"a\\u{202e}": "\"\\u{1b}", "n": 1.50, "n": 99999999999999999999}"#);
        assert!(visible_json(b"{\x1b}").unwrap_err().message.starts_with("the file is not JSON"));
    }

    #[test]
    fn no_path_leaves_the_folder() {
        for path in ["../out", "/etc/out", "a/../../out"] {
            assert!(folder([(path, &b""[..])]).is_err(), "{path}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_json_string_decodes_to_its_visible_form(texts in any::<Vec<Vec<char>>>()) {
            let texts: Vec<String> = texts.into_iter().map(String::from_iter).collect();
            let shown = visible_json(&serde_json::to_vec(&texts).unwrap()).unwrap();
            let expected: Vec<_> = texts.iter().map(|text| visible(text)).collect();
            prop_assert_eq!(serde_json::from_str::<Vec<String>>(&shown).unwrap(), expected);
        }
    }
}
