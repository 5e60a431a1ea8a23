//! Reads a folder of test data into memory.

use std::fs;
use std::path::Path;

use lfreview::plugin::source::{File, Files};

/// Every file in or below a folder, each path starting with `prefix`.
pub fn files(folder: &Path, prefix: &str) -> Files {
    let mut found = Files::default();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let path = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            found.0.extend(files(&entry.path(), &format!("{path}/")).0);
        } else {
            found.0.insert(path, File::Regular(fs::read(entry.path()).unwrap().into()));
        }
    }
    found
}
