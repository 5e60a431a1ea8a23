//! The line of a file that a finding points at.

use url::Url;

use crate::finding::Finding;
use crate::text::clip;

/// Enough to recognise a line by.
const LONGEST_QUOTE: usize = 200;

/// Kept with a verdict, since the files themselves are not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    pub path: String,
    pub line: u32,
    pub text: String,
    /// That line in the plugin's own repository.
    pub link: Option<Url>,
}

impl Quote {
    /// `None` where the finding names no line, or `file` has nothing on it.
    pub(super) fn of(finding: &Finding, file: &[u8]) -> Option<Self> {
        let (path, line) = (finding.path.clone()?, finding.line?);
        let bytes = file.split(|byte| *byte == b'\n').nth(usize::try_from(line).ok()?.checked_sub(1)?)?.trim_ascii();
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * LONGEST_QUOTE + 4)]);
        if text.is_empty() {
            return None;
        }
        Some(Self { path, line, text: clip(&text, LONGEST_QUOTE).into_owned(), link: None })
    }
}
