//! Hands a text to the user's editor.

use super::{Trusted, command};
use crate::error::{Context, Error, Result};

/// The text as the editor left it. `$VISUAL` or `$EDITOR` may hold arguments, as it may for git.
pub fn edit(text: &str) -> Result<String> {
    let file =
        tempfile::Builder::new().prefix("lfreview-").suffix(".md").tempfile().could_not("make a file to edit")?;
    std::fs::write(&file, text).could_not("make a file to edit")?;
    let editor =
        ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok()).find(|editor| !editor.is_empty());
    let editor = editor.unwrap_or_else(|| "vi".to_owned());
    let mut shell = command("sh", Trusted::WithNothing);
    shell.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path());
    if !shell.status().could_not("run the editor")?.success() {
        return Err(Error::undecided(format!("`{editor}` failed, so the text is as it was"))
            .hint("Set EDITOR to an editor that is installed."));
    }
    std::fs::read_to_string(&file).could_not("read the edited text")
}
