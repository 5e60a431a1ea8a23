//! Changes to the origin's other files, which matter when the plugin builds an image from them.

use super::change::{Change, Rank};
use super::effect::Effect;
use super::routine::Routine;
use super::wording::file_name;
use crate::plugin::{Manifest, Plugin};
use crate::text::{counted, listed};

const DOCKERFILE: &str = "Dockerfile";

/// What it means that `paths`, which are in neither revision's plugin, changed in its repository.
///
/// A changed input counts with or without a new digest, or an author could send the two in separate bumps.
pub fn other_files(paths: &[String], old: Option<&Plugin>, new: Option<&Plugin>) -> Vec<Change> {
    let plugins: Vec<&Plugin> = old.into_iter().chain(new).collect();
    let builds = plugins.iter().any(|plugin| builds_an_image(plugin)) || paths.iter().any(|path| is_dockerfile(path));
    let copied: Vec<String> = plugins.iter().flat_map(|plugin| copied_prefixes(plugin)).collect();
    let is_copied = |path: &str| copied.iter().any(|prefix| path.starts_with(prefix));
    // A workflow or a second Dockerfile can read any file, so only documents are taken to be no input.
    let (inputs, others): (Vec<&String>, Vec<&String>) =
        paths.iter().partition(|path| builds && (!is_document(path) || is_copied(path)));

    let mut changes = Vec::new();
    if let Some(first) = inputs.first() {
        let count = counted(inputs.len(), "file");
        let summary = format!("Changes {count} that its image may be built from: {}", listed(&inputs, 8));
        let all: Vec<&str> = inputs.iter().map(|path| path.as_str()).collect();
        changes.push(Change::new(*first, "", Effect::Code, summary).between((), all).ranked(Rank::High));
    }
    if let Some(first) = others.first() {
        let summary = format!("Changes {} outside the plugin: {}", counted(others.len(), "file"), listed(&others, 4));
        changes.push(Change::new(*first, "", Effect::Neutral, summary).routine_as(Routine::OutsideThePlugin));
    }
    changes
}

fn builds_an_image(plugin: &Plugin) -> bool {
    plugin.bytes(DOCKERFILE).is_some()
        || plugin.unread_dockerfile.is_some()
        || plugin.manifest().is_some_and(Manifest::builds_an_image)
}

fn is_dockerfile(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    name.split('.').any(|part| matches!(part, "dockerfile" | "containerfile"))
}

/// Prose for people, and the report that the template's CI writes.
fn is_document(path: &str) -> bool {
    let is_licence = ["LICENSE", "LICENCE", "NOTICE"].iter().any(|name| path.starts_with(name));
    path.ends_with(".md") || path == "proofs.json" || is_licence && !path.contains(['.', '/'])
}

/// How the paths start that the Dockerfile takes from the repository. An empty one stands for every file.
fn copied_prefixes(plugin: &Plugin) -> Vec<String> {
    /// Each changed path is held against each prefix, so past this many every file counts as copied.
    const MOST_SOURCES: usize = 200;

    let everything = vec![String::new()];
    if plugin.unread_dockerfile.is_some() {
        return everything;
    }
    let Some(bytes) = plugin.bytes(DOCKERFILE) else { return Vec::new() };
    let text = String::from_utf8_lossy(bytes);
    let mut instructions = String::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_suffix(['\\', '`']) {
            Some(continued) => instructions.extend([continued, " "]),
            None => instructions.extend([line, "\n"]),
        }
    }
    let prefixes: Vec<String> = instructions.lines().flat_map(sources).map(fixed_start).collect();
    if prefixes.len() > MOST_SOURCES { everything } else { prefixes }
}

/// What one instruction reads from the repository.
fn sources(instruction: &str) -> Vec<&str> {
    let mut words = instruction.split([' ', '\t', '"']).filter(|word| !matches!(*word, "" | "[" | "]" | ","));
    let verb = words.next().unwrap_or_default().to_ascii_uppercase();
    let (flags, mut paths): (Vec<&str>, Vec<&str>) = words.partition(|word| word.starts_with("--"));
    match verb.as_str() {
        "COPY" | "ADD" if !flags.iter().any(|flag| flag.starts_with("--from=")) => {
            paths.pop();
            paths
        }
        "RUN" if flags.iter().any(|flag| mounts_the_repository(flag)) => vec!["."],
        _ => Vec::new(),
    }
}

/// A mount is a bind of the build's own files unless it says otherwise.
fn mounts_the_repository(flag: &str) -> bool {
    let other_sources = ["from=", "type=cache", "type=tmpfs", "type=secret", "type=ssh"];
    flag.starts_with("--mount=") && !other_sources.iter().any(|option| flag.contains(option))
}

/// A source up to its first wildcard, variable or step back.
fn fixed_start(source: &str) -> String {
    if source.contains("..") {
        return String::new();
    }
    let fixed = source.split(['*', '?', '[', '$', '\'', '\\']).next().unwrap_or_default();
    fixed.split('/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{PEAR_MANIFEST, pear, plugin};

    fn is_routine(plugin: &Plugin, path: &str) -> bool {
        other_files(&[path.to_owned()], Some(plugin), Some(plugin)).iter().all(Change::is_routine)
    }

    fn building(dockerfile: &str) -> Plugin {
        plugin(&[("plugin.toml", PEAR_MANIFEST), ("Dockerfile", dockerfile)])
    }

    #[test]
    fn where_an_image_is_built_only_documents_are_routine() {
        let on_the_train = pear(&PEAR_MANIFEST.replace("registry.example/orchard", "ghcr.io/lemonfiber"));
        for plugin in [building("FROM scratch\nCOPY start.sh /\n"), on_the_train] {
            for path in ["start.sh", ".dockerignore", ".github/workflows/image.yml", "LICENSE.sh"] {
                assert!(!is_routine(&plugin, path) && is_routine(&pear(PEAR_MANIFEST), path), "{path}");
            }
            assert!(["README.md", "docs/use.md", "LICENSE-MIT"].iter().all(|path| is_routine(&plugin, path)));
        }
        assert!(!is_routine(&pear(PEAR_MANIFEST), "image/Containerfile"));
    }

    #[test]
    fn a_document_that_the_dockerfile_reads_is_an_input() {
        let cases = [
            ("COPY . /app", false),
            ("copy --chown=1 a \\\n# why\n  ./docs/ /app", false),
            (r#"ADD ["docs/use.md", "/app"]"#, false),
            ("COPY d*/*.md /app", false),
            ("COPY $FILES /app", false),
            ("RUN --mount=target=/src make", false),
            ("RUN --mount=type=cache,target=/c make", true),
            ("COPY --from=build . /app", true),
            ("COPY src docs", true),
        ];
        for (instruction, routine) in cases {
            assert_eq!(is_routine(&building(instruction), "docs/use.md"), routine, "{instruction}");
        }
    }
}
