//! Changes to the origin's other files, which matter when the plugin builds an image from them.

use super::change::{Change, Rank};
use super::effect::Effect;
use super::routine::Routine;
use crate::plugin::source::{Kind, Source};
use crate::plugin::{Manifest, Plugin};
use crate::text::{counted, listed};

/// How many names of a repository are searched for a Dockerfile. A few git objects can spell out billions.
const MOST_NAMES: usize = 100_000;

/// What it means that `paths`, which are in neither revision's plugin, changed in its repository.
///
/// Where an image is built, every one is an input, Markdown too: the build's context and the links in it decide
/// what a `COPY` takes, so no reading of a Dockerfile can rule a file out.
/// An input counts with or without a new digest, or an author could send the two in separate bumps.
pub fn other_files(
    paths: &[String],
    has_dockerfile: bool,
    old: Option<&Plugin>,
    new: Option<&Plugin>,
) -> Option<Change> {
    let (first, count) = (paths.first()?, counted(paths.len(), "file"));
    if has_dockerfile || old.into_iter().chain(new).any(builds_an_image) || paths.iter().any(|path| is_dockerfile(path))
    {
        let summary = format!("Changes {count} that its image may be built from: {}", listed(paths, 8));
        return Some(Change::new(first, "", Effect::Code, summary).between((), paths).ranked(Rank::High));
    }
    let summary = format!("Changes {count} outside the plugin: {}", listed(paths, 4));
    Some(Change::new(first, "", Effect::Neutral, summary).routine_as(Routine::OutsideThePlugin))
}

/// Whether a repository has a Dockerfile in any folder. One that cannot be searched whole is taken to have one.
pub fn has_dockerfile(repository: &impl Source) -> bool {
    let (mut folders, mut names) = (vec![repository.root()], 0);
    while let Some(folder) = folders.pop() {
        let Ok(children) = repository.children(&folder) else { return true };
        for child in children {
            // A long name counts once for each 256 bytes.
            names += 1 + child.name.len() / 256;
            if names > MOST_NAMES || is_dockerfile(&String::from_utf8_lossy(&child.name)) {
                return true;
            }
            if child.kind == Kind::Folder && child.name != b".git" {
                folders.push(child.handle);
            }
        }
    }
    false
}

fn builds_an_image(plugin: &Plugin) -> bool {
    plugin.bytes("Dockerfile").is_some() || plugin.manifest().is_some_and(Manifest::builds_an_image)
}

fn is_dockerfile(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("dockerfile") || name.contains("containerfile")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::source::Files;
    use crate::testing::{PEAR_MANIFEST, pear};

    fn is_routine(plugin: &Plugin, path: &str, has_dockerfile: bool) -> bool {
        other_files(&[path.to_owned()], has_dockerfile, Some(plugin), Some(plugin)).unwrap().is_routine()
    }

    #[test]
    fn where_an_image_is_built_no_file_is_routine() {
        let third_party = pear(PEAR_MANIFEST);
        let on_the_train = pear(&PEAR_MANIFEST.replace("registry.example/orchard", "ghcr.io/lemonfiber"));
        for path in
            ["start.sh", ".dockerignore", ".github/workflows/image.yml", "docs/use.md", "LICENSE", "proofs.json"]
        {
            assert!(is_routine(&third_party, path, false), "{path}");
            assert!(!is_routine(&third_party, path, true) && !is_routine(&on_the_train, path, false), "{path}");
        }
        // The new revision has none, since this is its removal.
        assert!(!is_routine(&third_party, "image/Containerfile", false));
    }

    #[test]
    fn a_dockerfile_is_found_in_any_folder_and_under_its_usual_names() {
        let has = |path| has_dockerfile(&Files::from_iter([("plugin.toml", ""), (path, "")]));
        for path in ["Dockerfile", "a/b/dockerfile", "a/Dockerfile-arm", "web.Dockerfile", "a/Containerfile"] {
            assert!(has(path), "{path}");
        }
        assert!(!has("docs/docker.md") && !has(".git/refs/heads/dockerfile"));
    }

    #[test]
    fn a_repository_that_is_too_large_to_search_may_have_one() {
        let of_size = |count| (0..count).map(|n: usize| (n.to_string(), "")).collect::<Files>();
        assert!(!has_dockerfile(&of_size(MOST_NAMES)) && has_dockerfile(&of_size(MOST_NAMES + 1)));
    }
}
