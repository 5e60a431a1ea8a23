//! Version 1 of lemonfiber's capability vocabulary: what each core capability must be shown to do.

use crate::plugin::manifest::assertion::Constraint::{
    self, BodyStartsWith, ContentType, Json, JsonArrayMin, JsonAtLeast, JsonHasKeys, JsonTypes, StdoutStartsWith,
};

pub struct Probe {
    pub id: &'static str,
    pub ends: Ends,
    /// The expectation uses at least one of these, unless there are none.
    pub body: &'static [Constraint],
}

/// How a probe is asked, and the codes that it may expect.
#[derive(Clone, Copy)]
pub enum Ends {
    Status(&'static [i64]),
    Exit(&'static [i64]),
}

const CONTENT: &[Constraint] = &[Json, JsonHasKeys, JsonTypes, JsonAtLeast, JsonArrayMin];
const SHAPE: &[Constraint] = &[Json, JsonHasKeys, JsonTypes, JsonArrayMin];
const LIST: &[Constraint] = &[Json, JsonArrayMin];

const GUARDED: Probe = turns_away("guarded", &[401, 403]);
const IDENTIFIES: Probe = answers("identifies", SHAPE);

const fn answers(id: &'static str, body: &'static [Constraint]) -> Probe {
    Probe { id, ends: Ends::Status(&[200]), body }
}

const fn turns_away(id: &'static str, statuses: &'static [i64]) -> Probe {
    Probe { id, ends: Ends::Status(statuses), body: &[] }
}

const CAPABILITIES: &[(&str, &[Probe])] = &[
    ("archive.extract", &[answers("working", &[Json, JsonHasKeys, JsonTypes, ContentType, BodyStartsWith])]),
    ("books.curate", &[GUARDED, answers("looked-up", LIST)]),
    ("dashboard.show", &[answers("shows", SHAPE)]),
    ("download.torrent", &[GUARDED, answers("queue", CONTENT)]),
    ("download.usenet", &[GUARDED, answers("queue", CONTENT)]),
    ("identity.source", &[IDENTIFIES, GUARDED]),
    ("indexer.proxy", &[IDENTIFIES]),
    ("indexer.search", &[GUARDED, answers("indexers", CONTENT)]),
    ("invite.decline", &[answers("held", &[Json, JsonHasKeys, JsonTypes])]),
    ("library.curate", &[GUARDED, answers("wanted", CONTENT)]),
    ("media.serve", &[GUARDED, answers("catalogue", CONTENT)]),
    ("music.curate", &[GUARDED, answers("looked-up", LIST)]),
    ("network.egress-guard", &[IDENTIFIES]),
    ("proxy.front", &[turns_away("redirects", &[301, 308])]),
    ("quality.sync", &[Probe { id: "runs", ends: Ends::Exit(&[0]), body: &[StdoutStartsWith] }]),
    ("request.gate", &[GUARDED]),
    ("request.intake", &[IDENTIFIES, GUARDED]),
    ("stream.guard", &[turns_away("refuses", &[403])]),
    ("subtitles.fetch", &[GUARDED, answers("status", SHAPE)]),
];

pub fn probes(capability: &str) -> Option<&'static [Probe]> {
    CAPABILITIES.iter().find(|(name, _)| *name == capability).map(|(_, probes)| *probes)
}

pub fn capabilities() -> impl Iterator<Item = &'static &'static str> {
    CAPABILITIES.iter().map(|(name, _)| name)
}
