//! Hands a file to the user's editor.

use std::path::Path;

use super::{Trusted, command};
use crate::error::{Context, Error, Result};

/// `$VISUAL` or `$EDITOR` may hold arguments, as it may for git.
pub fn edit(file: &Path) -> Result<()> {
    let editor =
        ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok()).find(|editor| !editor.is_empty());
    let editor = editor.unwrap_or_else(|| "vi".to_owned());
    let mut shell = command("sh", Trusted::WithNothing);
    shell.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file);
    if !shell.status().could_not("run the editor")?.success() {
        return Err(Error::undecided(format!("`{editor}` failed, so the text is as it was"))
            .hint("Set EDITOR to an editor that is installed."));
    }
    Ok(())
}
