//! lemonfiber's capability vocabulary: what each core capability must be shown to do.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::plugin::manifest::assertion::Constraint::{
    self, BodyStartsWith, ContentType, Json, JsonArrayMin, JsonAtLeast, JsonHasKeys, JsonTypes, StdoutStartsWith,
};

/// As in `contract/capability-vocabulary.json`.
#[derive(Deserialize)]
pub struct Vocabulary {
    capabilities: Vec<Capability>,
}

#[derive(Deserialize)]
struct Capability {
    name: String,
    #[serde(default)]
    probes: Vec<Probe>,
}

#[derive(Deserialize)]
pub struct Probe {
    pub id: String,
    pub requires: Requires,
}

/// What a probe's expectation must hold. One with `exit` codes runs a command, and any other sends a request.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Requires {
    pub status: Vec<i64>,
    pub exit: Vec<i64>,
    /// The expectation uses at least one of these, unless there are none.
    pub body: Vec<Constraint>,
}

impl Vocabulary {
    pub fn probes(&self, capability: &str) -> Option<&[Probe]> {
        Some(&self.capabilities.iter().find(|known| known.name == capability)?.probes)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.capabilities.iter().map(|known| known.name.as_str())
    }
}

/// Version 1, for judging without the target's own.
pub static BUILT_IN: LazyLock<Vocabulary> = LazyLock::new(|| {
    const CONTENT: &[Constraint] = &[Json, JsonHasKeys, JsonTypes, JsonAtLeast, JsonArrayMin];
    const SHAPE: &[Constraint] = &[Json, JsonHasKeys, JsonTypes, JsonArrayMin];
    const LIST: &[Constraint] = &[Json, JsonArrayMin];

    let runs = Requires { exit: vec![0], body: vec![StdoutStartsWith], ..Requires::default() };
    let capabilities = [
        ("archive.extract", vec![answers("working", &[Json, JsonHasKeys, JsonTypes, ContentType, BodyStartsWith])]),
        ("books.curate", vec![guarded(), answers("looked-up", LIST)]),
        ("dashboard.show", vec![answers("shows", SHAPE)]),
        ("download.torrent", vec![guarded(), answers("queue", CONTENT)]),
        ("download.usenet", vec![guarded(), answers("queue", CONTENT)]),
        ("identity.source", vec![answers("identifies", SHAPE), guarded()]),
        ("indexer.proxy", vec![answers("identifies", SHAPE)]),
        ("indexer.search", vec![guarded(), answers("indexers", CONTENT)]),
        ("invite.decline", vec![answers("held", &[Json, JsonHasKeys, JsonTypes])]),
        ("library.curate", vec![guarded(), answers("wanted", CONTENT)]),
        ("media.serve", vec![guarded(), answers("catalogue", CONTENT)]),
        ("music.curate", vec![guarded(), answers("looked-up", LIST)]),
        ("network.egress-guard", vec![answers("identifies", SHAPE)]),
        ("proxy.front", vec![turns_away("redirects", &[301, 308])]),
        ("quality.sync", vec![Probe { id: "runs".to_owned(), requires: runs }]),
        ("request.gate", vec![guarded()]),
        ("request.intake", vec![answers("identifies", SHAPE), guarded()]),
        ("stream.guard", vec![turns_away("refuses", &[403])]),
        ("subtitles.fetch", vec![guarded(), answers("status", SHAPE)]),
    ];
    Vocabulary { capabilities: capabilities.map(|(name, probes)| Capability { name: name.to_owned(), probes }).into() }
});

fn guarded() -> Probe {
    turns_away("guarded", &[401, 403])
}

fn answers(id: &str, body: &[Constraint]) -> Probe {
    Probe { id: id.to_owned(), requires: Requires { status: vec![200], body: body.to_vec(), ..Requires::default() } }
}

fn turns_away(id: &str, statuses: &[i64]) -> Probe {
    Probe { id: id.to_owned(), requires: Requires { status: statuses.to_vec(), ..Requires::default() } }
}
