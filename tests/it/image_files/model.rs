//! The streaming comparison against the plainest one: flatten both images whole, and compare every path.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use lfreview::image::files::Kind;

use super::Images;
use crate::support::layer::Layer;

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Text(&'static str),
    Folder,
    Symlink(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
struct Node {
    content: Content,
    mode: u32,
    owner: u64,
    modified: u64,
}

#[derive(Clone, Debug)]
enum Step {
    Write(String, Node),
    /// The new name, the old name, and what that holds.
    Link(String, String, Node),
    Remove(String),
    Empty(String),
}

/// Paths start with `/`.
type Flat = BTreeMap<String, Node>;

fn is_inside(path: &str, folder: &str) -> bool {
    path.starts_with(&format!("{folder}/"))
}

/// Applies one layer as the image specification tells it: whiteouts first, then each member in turn.
fn apply(flat: &mut Flat, layer: &[Step]) {
    for step in layer {
        match step {
            Step::Remove(gone) => flat.retain(|path, _| path != gone && !is_inside(path, gone)),
            Step::Empty(folder) => flat.retain(|path, _| !is_inside(path, folder)),
            _ => {}
        }
    }
    for step in layer {
        let name = match step {
            Step::Write(path, _) | Step::Link(path, ..) | Step::Remove(path) => path.clone(),
            Step::Empty(folder) => format!("{folder}/marker"),
        };
        for (end, _) in name.match_indices('/').skip(1) {
            if flat.get(&name[..end]).is_none_or(|node| node.content != Content::Folder) {
                flat.insert(name[..end].into(), Node { content: Content::Folder, mode: 0o755, owner: 0, modified: 0 });
            }
        }
        if let Step::Write(path, node) | Step::Link(path, _, node) = step {
            if node.content != Content::Folder {
                flat.retain(|other, _| !is_inside(other, path));
            }
            flat.insert(path.clone(), node.clone());
        }
    }
}

fn flatten(layers: &[Vec<Step>]) -> Flat {
    let mut flat = Flat::new();
    layers.iter().for_each(|layer| apply(&mut flat, layer));
    flat
}

/// Few names, so that layers often meet. `a-` and `a0` sort on either side of what is in `a/`.
fn any_path(random: &mut Rng) -> String {
    (0..random.usize(1..=3)).map(|_| random.choice(["/a", "/a", "/b", "/a-", "/a0"]).unwrap()).collect()
}

fn any_node(random: &mut Rng, is_folder: bool) -> Node {
    let (content, mode) = match random.u8(..5) {
        _ if is_folder => (Content::Folder, random.choice([0o755, 0o755, 0o777]).unwrap()),
        0 => (Content::Symlink(random.choice(["a", "/b"]).unwrap()), 0o777),
        _ => {
            let text = random.choice(["", "one\n", "two\n", "three\n"]).unwrap();
            (Content::Text(text), random.choice([0o644, 0o644, 0o644, 0o755, 0o4755]).unwrap())
        }
    };
    Node { content, mode, owner: random.choice([0, 0, 0, 7]).unwrap(), modified: random.u64(..2) }
}

fn any_layer(random: &mut Rng, below: &[Vec<Step>]) -> Vec<Step> {
    let mut layer = Vec::new();
    for _ in 0..random.usize(..8) {
        let path = any_path(random);
        layer.push(match random.u8(..10) {
            0 => Step::Remove(path),
            1 => Step::Empty(if random.u8(..8) == 0 { String::new() } else { path }),
            kind => Step::Write(path, any_node(random, kind < 5)),
        });
    }
    // A hard link comes last, where it is known what it can point at.
    let flat = flatten(&[below, &[layer.clone()]].concat());
    let files: Vec<_> = flat.into_iter().filter(|(_, node)| matches!(node.content, Content::Text(_))).collect();
    let path = any_path(random);
    if let Some((target, node)) = random.choice(files)
        && random.u8(..3) == 0
        && !is_inside(&path, &target)
    {
        layer.push(Step::Link(path, target, node));
    }
    layer
}

fn with_more_layers(random: &mut Rng, mut layers: Vec<Vec<Step>>) -> Vec<Vec<Step>> {
    for _ in 0..random.usize(..3) {
        layers.push(any_layer(random, &layers));
    }
    layers
}

/// The same steps, with other contents: what a rebuild makes, and where the base can be left unread.
fn rebuilt(random: &mut Rng, layer: &[Step]) -> Vec<Step> {
    let rebuild = |step: &Step| match step {
        Step::Write(path, node) => Some(Step::Write(path.clone(), any_node(random, node.content == Content::Folder))),
        Step::Link(..) => None,
        other => Some(other.clone()),
    };
    layer.iter().filter_map(rebuild).collect()
}

fn archive(steps: &[Step]) -> Vec<u8> {
    let mut layer = Layer::default();
    for step in steps {
        if let Step::Write(_, node) | Step::Link(_, _, node) = step {
            layer = layer.dated(node.modified).owned_by(node.owner);
        }
        layer = match step {
            Step::Write(path, node) => match node.content {
                Content::Text(text) => layer.file_with_mode(&path[1..], node.mode, text),
                Content::Folder => layer.folder(&format!(".{path}/"), node.mode),
                Content::Symlink(target) => layer.symlink(path, target),
            },
            Step::Link(path, target, node) => layer.hard_link(&path[1..], node.mode, &target[1..]),
            Step::Remove(path) => {
                let (folder, name) = path.rsplit_once('/').unwrap();
                layer.file(&format!("{folder}/.wh.{name}"), "")
            }
            Step::Empty(folder) => layer.file(&format!("{folder}/.wh..wh..opq"), ""),
        };
    }
    match steps.len() % 3 {
        0 => layer.gzip(),
        1 => layer.zstd(),
        _ => layer.plain(),
    }
}

#[test]
fn it_finds_exactly_what_differs_between_the_flattened_images() {
    let (mut bases_skipped, mut texts_checked) = (0, 0);
    for seed in 0..1500 {
        let random = &mut Rng::with_seed(seed);
        let base = with_more_layers(random, Vec::new());
        let old = with_more_layers(random, base.clone());
        let new = if random.u8(..3) == 0 {
            base.iter().cloned().chain(old[base.len()..].iter().map(|layer| rebuilt(random, layer))).collect()
        } else {
            with_more_layers(random, base.clone())
        };
        let [old_blobs, new_blobs] = [&old, &new].map(|layers| Vec::from_iter(layers.iter().map(|it| archive(it))));
        let [old_layers, new_layers] = [&old_blobs, &new_blobs].map(|all| Vec::from_iter(all.iter().map(|it| &it[..])));
        let images = Images::of(&old_layers, &new_layers);
        let found = images.compare().unwrap_or_else(|error| panic!("seed {seed}: {error}"));

        let (old, new) = (flatten(&old), flatten(&new));
        let undated = |node: Option<&Node>| node.map(|node| Node { modified: 0, ..node.clone() });
        let paths = BTreeSet::from_iter(old.keys().chain(new.keys()));
        let (differing, only_dates): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .filter(|path| old.get(*path) != new.get(*path))
            .partition(|path| undated(old.get(*path)) != undated(new.get(*path)));
        let mut reported: Vec<_> = found.files.iter().map(|file| &file.path).collect();
        reported.sort();
        assert_eq!((reported, found.only_timestamps), (differing, only_dates.len()), "seed {seed}");

        for file in &found.files {
            for (version, node) in [(&file.old, old.get(&file.path)), (&file.new, new.get(&file.path))] {
                let described = version.as_ref().map(|it| (it.file.mode, it.file.uid, it.file.kind == Kind::Folder));
                let expected = node.map(|node| (node.mode, node.owner, node.content == Content::Folder));
                assert_eq!(described, expected, "seed {seed}: {}", file.path);
                if let Some(text) = version.as_ref().and_then(|version| version.text.as_ref()) {
                    assert!(
                        matches!(node.unwrap().content, Content::Text(expected) if expected == text),
                        "seed {seed}"
                    );
                    texts_checked += 1;
                }
            }
        }
        let skipped = !base.is_empty() && !found.files.is_empty() && images.times_opened(old_layers[0]) == 0;
        bases_skipped += usize::from(skipped);
    }
    assert!(bases_skipped > 50 && texts_checked > 1000, "{bases_skipped} {texts_checked}");
}
