//! Replaces several files of a folder as one, so that a reader never finds an old one beside a new one.
//!
//! No file system renames two files at once. So each name first becomes a link that leads, through one shared
//! link, to a copy of what it held. Turning that shared link changes them all. Then each becomes a file again.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

const STAGING: &str = ".release-";

/// Each file is a name and its content. A folder that does not exist yet appears in one step.
pub(super) fn write_together(out: &Path, files: &[(&str, &str)]) -> io::Result<()> {
    let out = std::path::absolute(out)?;
    if !out.exists() {
        let parent = out.parent().unwrap_or(&out);
        fs::create_dir_all(parent)?;
        let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(parent)?;
        write_folder(&staging.path().join("new"), files)?;
        match fs::rename(staging.path().join("new"), &out) {
            // Another release has made the folder meanwhile.
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {}
            renamed => return renamed,
        }
    }
    let turn = fs::File::open(&out)?;
    turn.lock()?;
    if files.iter().any(|(name, _)| out.join(name).is_dir()) {
        return Err(ErrorKind::IsADirectory.into());
    }
    let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(&out)?;
    let renames = prepare(&out, staging.path(), files)?;
    // From here on the names may lead into it, so it must outlive a failure.
    let _ = staging.keep();
    for (from, to) in renames {
        fs::rename(from, to)?;
    }
    // This also clears what a killed release left.
    for entry in fs::read_dir(&out)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(STAGING) && entry.path().join("shared").is_symlink() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}

/// Writes everything that takes room. After any number of the renames that it returns, the files match.
fn prepare(out: &Path, staging: &Path, files: &[(&str, &str)]) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    write_folder(&staging.join("new"), files)?;
    write_folder(&staging.join("final"), files)?;
    fs::create_dir(staging.join("old"))?;
    symlink("old", staging.join("shared"))?;
    symlink("new", staging.join("turned"))?;
    let mut renames = Vec::new();
    for (name, _) in files {
        if out.join(name).exists() {
            fs::copy(out.join(name), staging.join("old").join(name))?;
        }
        symlink(Path::new(staging.file_name().unwrap_or_default()).join("shared").join(name), staging.join(name))?;
        renames.push((staging.join(name), out.join(name)));
    }
    renames.push((staging.join("turned"), staging.join("shared")));
    renames.extend(files.iter().map(|(name, _)| (staging.join("final").join(name), out.join(name))));
    Ok(renames)
}

fn write_folder(folder: &Path, files: &[(&str, &str)]) -> io::Result<()> {
    fs::create_dir(folder)?;
    for (name, content) in files {
        let mut file = fs::File::create(folder.join(name))?;
        file.write_all(content.as_bytes())?;
        file.sync_all()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stopped_after_any_rename_the_files_match_and_the_next_write_tidies_up() {
        let both = |content| [("index", content), ("signature", content)];
        for (done, had_files) in (0..=5).flat_map(|done| [(done, true), (done, false)]) {
            let folder = tempfile::tempdir().unwrap();
            let out = folder.path();
            let read = || ["index", "signature"].map(|name| fs::read_to_string(out.join(name)).unwrap_or_default());
            fs::write(out.join("mine"), "kept").unwrap();
            if had_files {
                write_together(out, &both("old")).unwrap();
            }
            let staging = out.join(format!("{STAGING}killed"));
            fs::create_dir(&staging).unwrap();
            for (from, to) in prepare(out, &staging, &both("new")).unwrap().into_iter().take(done) {
                fs::rename(from, to).unwrap();
            }
            let before = if had_files { "old" } else { "" };
            assert_eq!(read(), [if done < 3 { before } else { "new" }; 2], "{done}");

            write_together(out, &both("newer")).unwrap();
            assert_eq!(read(), ["newer"; 2]);
            let entries = fs::read_dir(out).unwrap().map(|entry| entry.unwrap().file_type().unwrap().is_file());
            assert_eq!(entries.collect::<Vec<_>>(), [true; 3]);
        }
    }
}
