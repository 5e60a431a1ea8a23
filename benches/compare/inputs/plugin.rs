//! A plugin that passes: a manifest of some 5 KB, six recordings, and a few releases.

use std::sync::Arc;

use fastrand::Rng;
use gix::ObjectId;
use serde_json::json;

use super::history::{Edits, History};
use crate::lab::Lab;
use crate::measure::{at_a_time, cores};
use crate::support::registry::ImageSpec;

/// The recording whose length a [`Shape`] gives.
pub const LARGE_RECORDING: &str = "recordings/items.json";
/// The last release puts this word in every tenth record of it, from the first on. It is nowhere else.
pub const REVISED: &str = "revised";

pub const REGISTRY: &str = "registry.example";
const TAG: &str = "2.3.1";

const TOPICS: [&str; 6] = ["items", "shelves", "feeds", "labels", "devices", "tasks"];
const WORDS: &str = "the a of and each every library shelf answer container starts keeps lists reads before after \
    household folder index setting operator request quietly only when once without nothing ready empty sample disk";

#[derive(Clone, Copy)]
pub struct Shape {
    /// Of ten lines each.
    pub records: usize,
    /// Commits between the last two releases that touch nothing of the plugin's.
    pub chores: usize,
}

impl Shape {
    pub const USUAL: Self = Self { records: 12, chores: 1 };
    pub const LARGE_RECORDING: Self = Self { records: 10_000, ..Self::USUAL };
    pub const LONG_HISTORY: Self = Self { chores: 9_997, ..Self::USUAL };
}

pub struct Plugin {
    pub id: String,
    pub history: History,
    /// The release before the last.
    pub previous: ObjectId,
    pub head: ObjectId,
    /// The digests of the image of the release before the last, and of the last.
    pub images: [String; 2],
}

impl Plugin {
    /// A longer run begins with the same plugins.
    pub fn many(lab: &Lab, count: usize) -> Arc<[Self]> {
        let ids: Vec<_> = (0..count).map(|number| format!("pear-{number:05}")).collect();
        at_a_time(cores(), &ids, |id| Self::new(lab, id, Shape::USUAL)).into()
    }

    /// Every release runs the same small image.
    pub fn new(lab: &Lab, id: &str, shape: Shape) -> Self {
        let digest = lab.world.registry.push(&format!("{REGISTRY}/{}", repository(id)), TAG, &ImageSpec::default());
        Self::running(id, shape, [digest.clone(), digest])
    }

    /// The last release moves from one image to the other.
    pub fn bumping_its_image(lab: &Lab, id: &str, images: &[ImageSpec; 2]) -> Self {
        let push = |image| lab.world.registry.push(&format!("{REGISTRY}/{}", repository(id)), TAG, image);
        Self::running(id, Shape::USUAL, images.each_ref().map(push))
    }

    fn running(id: &str, shape: Shape, images: [String; 2]) -> Self {
        let seed = id.bytes().fold(0, |seed: u64, byte| seed.wrapping_mul(131).wrapping_add(byte.into()));
        let release =
            |minor| Release { id, minor, shape, rng: Rng::with_seed(seed) }.files(&images[usize::from(minor == 2)]);
        let mut history = History::default();
        history.commit("Release 1.0.0", release(0));
        history.commit("Release 1.1.0", release(1));
        for chore in 0..shape.chores {
            history.commit(&format!("Reword note {chore}"), vec![("NOTES.md".into(), format!("Note {chore}\n"))]);
        }
        history.commit("Release 1.2.0", release(2));
        let (previous, head) = (history.commits[1], history.commits[shape.chores + 2]);
        Self { id: id.to_owned(), previous, head, history, images }
    }

    pub fn origin(&self) -> String {
        format!("https://forge.example/grove/{}", self.id)
    }

    /// Its image's name within the registry.
    pub fn repository(&self) -> String {
        repository(&self.id)
    }
}

fn repository(id: &str) -> String {
    format!("grove/{id}")
}

/// Every release of a plugin draws the same numbers, so releases differ only where `minor` is used.
struct Release<'a> {
    id: &'a str,
    minor: u8,
    shape: Shape,
    rng: Rng,
}

impl Release<'_> {
    fn files(mut self, digest: &str) -> Edits {
        let mut files = vec![
            ("plugin.toml".to_owned(), self.manifest(digest)),
            ("targets.toml".to_owned(), "lemonfiber = \"0.16.0\"\n".to_owned()),
            ("README.md".to_owned(), self.prose(120)),
        ];
        files.extend(TOPICS.map(|topic| (format!("recordings/{topic}.json"), self.recording(topic, digest))));
        files
    }

    fn manifest(&mut self, digest: &str) -> String {
        let (id, minor) = (self.id, self.minor);
        let (description, without_it, port) = (self.prose(10), self.prose(10), self.rng.u16(20_000..30_000));
        let head = format!(
            r#"schema_version = 1

[plugin]
id          = "{id}"
name        = "{id}"
version     = "1.{minor}.0"
description = "{description}"
without_it  = "{without_it}"
upstream    = "https://forge.example/upstream/{id}"
license     = "MIT"
forms       = ["library", "full"]

[[service]]
id            = "{id}"
name          = "{id}"
image         = "{REGISTRY}/grove/{id}"
digest        = "{digest}"
tag           = "{TAG}"
port          = {port}
bind          = "loopback"
health        = {{ kind = "http", path = "/api/health", timeout_s = 30 }}
criticality   = "optional"
user_mode     = "uid"
mem_limit_mib = 512
"#
        );
        let proofs = TOPICS.map(|topic| {
            let (title, why) = (self.prose(9), [(); 5].map(|()| self.prose(13)).join("\n"));
            format!(
                r#"
[[proof]]
id      = "{id}.{topic}"
title   = "{title}"
fixture = "recordings/{topic}.json"
request = {{ method = "GET", path = "/api/{topic}" }}
expect  = {{ status = 200, json = {{ name = "{id}" }}, json_types = {{ {topic} = "list" }} }}
why     = """
{why}.
"""
"#
            )
        });
        head + &proofs.concat()
    }

    fn recording(&mut self, topic: &str, digest: &str) -> String {
        let is_large = LARGE_RECORDING.contains(topic);
        let count = if is_large { self.shape.records } else { self.rng.usize(1..8) };
        let record = |number: usize| {
            let state = if is_large && self.minor == 2 && number.is_multiple_of(10) { REVISED } else { "listed" };
            json!({
                "id": format!("r{number}"), "state": state, "title": self.prose(4), "year": self.rng.u16(1950..2026),
                "bytes": self.rng.u32(..), "rating": self.rng.u8(..10), "shared": self.rng.bool(),
                "path": format!("/data/{topic}/{number}"),
            })
        };
        let records: Vec<_> = (0..count).map(record).collect();
        let recording = json!({
            "recorded_from": format!("{REGISTRY}/grove/{}@{digest}", self.id),
            "note": self.prose(12),
            "request": {"method": "GET", "path": format!("/api/{topic}")},
            "response": {
                "status": 200,
                "headers": {"content-type": "application/json"},
                "json": {"name": self.id, topic: records},
            },
        });
        serde_json::to_string_pretty(&recording).unwrap() + "\n"
    }

    fn prose(&mut self, length: usize) -> String {
        let words: Vec<_> = WORDS.split(' ').collect();
        (0..length).map(|_| words[self.rng.usize(..words.len())]).collect::<Vec<_>>().join(" ")
    }
}
