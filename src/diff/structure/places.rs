//! Walks two recordings side by side, and collects the places at which they differ.

use std::borrow::Cow;
use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::difference::{Difference, DifferenceKind, Places, RawReason, Reader, is_decisive};
use super::entries::{Keyed, by_position, identify};
use super::json::{Json, Kind, Node};
use super::marks::Marks;
use crate::diff::Both;
use crate::diff::nodes::bounded;
use crate::diff::text::Deadline;
use crate::diff::wording::contrast;
use crate::plugin::document::LineBreaks;
use crate::plugin::manifest::assertion::Assertion;
use crate::plugin::place::Step;
use crate::text::clip;

/// How many differences are kept of those that an assertion reads, and of the rest.
const MOST_KEPT: usize = 10_000;
const MOST_READERS: usize = 8;
const LONGEST_STEP: usize = 80;
const LONGEST_PLACE: usize = 400;
const LONGEST_VALUE: usize = 200;

pub fn compare(files: Both<&Json<'_>>, assertions: &[&Assertion<'_>], deadline: Deadline) -> Places {
    let roots = files.map(Json::root);
    let mut walk = Walk {
        marks: Marks::of(roots, assertions),
        assertions,
        breaks: files.map(|file| LineBreaks::of(file.text.as_bytes())),
        deadline,
        place: String::new(),
        unread: Vec::new(),
        places: Places::default(),
    };
    walk.values(roots);
    let margins = files.map(|file| (&file.text[..file.root().span().start], &file.text[file.root().span().end..]));
    walk.places.reformatted |= margins.old != margins.new;
    walk.places.differences.append(&mut walk.unread);
    walk.places
}

struct Walk<'a> {
    marks: Marks<'a>,
    assertions: &'a [&'a Assertion<'a>],
    breaks: Both<LineBreaks>,
    deadline: Deadline,
    /// Where the walk has got to.
    place: String,
    /// The differences that no assertion reads, which go last.
    unread: Vec<Difference>,
    places: Places,
}

impl Walk<'_> {
    fn values(&mut self, values: Both<Node<'_>>) {
        let Both { old, new } = values;
        if old.raw() == new.raw() {
            return;
        }
        match (old.kind(), new.kind()) {
            (Kind::Object, Kind::Object) => return self.objects(values),
            (Kind::Array, Kind::Array) => return self.arrays(values),
            (Kind::String, Kind::String) if old.plain() == new.plain() => self.hide(RawReason::Escapes),
            (Kind::Number, Kind::Number) if parse_alike(old.raw(), new.raw()) => self.hide(RawReason::NumberSpelling),
            _ => {}
        }
        self.differ(DifferenceKind::Changed, values.map(Some));
    }

    fn objects(&mut self, objects: Both<Node<'_>>) {
        let mut members: IndexMap<Cow<'_, str>, Both<Option<(Node<'_>, Node<'_>)>>> = IndexMap::new();
        objects.new.members().for_each(|member| members.entry(member.0.plain()).or_default().new = Some(member));
        objects.old.members().for_each(|member| members.entry(member.0.plain()).or_default().old = Some(member));

        let kept = || members.values().filter_map(|member| Some((member.old?.0, member.new?.0)));
        if kept().any(|(old, new)| old.raw() != new.raw()) {
            self.hide(RawReason::Escapes);
        }
        self.places.reformatted |= !kept().is_sorted_by_key(|(old, _)| old.index) || respaced(objects);
        for (name, member) in &members {
            let values = member.map(|member| Some(member?.1));
            self.within(|| Step::Member(clip(name, LONGEST_STEP).into()), values);
        }
    }

    fn arrays(&mut self, arrays: Both<Node<'_>>) {
        let entries = arrays.map(|array| array.children().collect::<Vec<_>>());
        let entries = Both { old: &entries.old[..], new: &entries.new[..] };
        self.places.reformatted |= respaced(arrays);
        match identify(entries, self.marks.selector(arrays.new)) {
            Some((field, keyed)) => self.keyed(&field, &keyed, arrays),
            None => {
                for (index, pair) in by_position(entries, self.deadline) {
                    self.within(|| Step::Member(index.to_string()), pair);
                }
            }
        }
    }

    fn keyed(&mut self, field: &str, keyed: &Both<Keyed<'_>>, arrays: Both<Node<'_>>) {
        let gone = keyed.old.keys().filter(|key| !keyed.new.contains_key(*key));
        for key in keyed.new.keys().chain(gone) {
            let step =
                || Step::Selector { field: clip(field, LONGEST_STEP).into(), value: clip(key, LONGEST_STEP).into() };
            self.within(step, Both { old: keyed.old.get(key).copied(), new: keyed.new.get(key).copied() });
        }
        if !keyed.new.keys().filter_map(|key| keyed.old.get_index_of(key)).is_sorted() {
            self.differ(DifferenceKind::Reordered, arrays.map(Some));
        }
    }

    fn within(&mut self, step: impl FnOnce() -> Step, values: Both<Option<Node<'_>>>) {
        if values.old.map(Node::raw) == values.new.map(Node::raw) {
            return;
        }
        let outer = self.place.len();
        self.place += &format!("/{}", step());
        match (values.old, values.new) {
            (Some(old), Some(new)) => self.values(Both { old, new }),
            (None, _) => self.differ(DifferenceKind::Added, values),
            (_, None) => self.differ(DifferenceKind::Removed, values),
        }
        self.place.truncate(outer);
    }

    fn hide(&mut self, reason: fn(String) -> RawReason) {
        self.places.hidden.get_or_insert_with(|| reason(self.place.clone()));
    }

    fn differ(&mut self, kind: DifferenceKind, values: Both<Option<Node<'_>>>) {
        // No place has an index, so an array's order is nothing that an assertion reads.
        let readers = if kind == DifferenceKind::Reordered { BTreeSet::new() } else { self.marks.readers(values) };
        let changed = if kind == DifferenceKind::Changed && readers.is_empty() { values.new } else { None };
        let kept = if readers.is_empty() { &self.unread } else { &self.places.differences };
        if changed.is_some_and(|new| self.place == "/recorded_from" && new.kind() == Kind::String) {
            self.places.rerecorded = true;
        } else if changed.is_some_and(|new| self.marks.varies(new)) {
            self.places.varying.push(self.place.clone());
        } else if kept.len() >= MOST_KEPT && !is_decisive(&self.place) {
            self.places.more += 1;
        } else {
            let difference = self.difference(kind, values, readers);
            let kept = if difference.readers.is_empty() { &mut self.unread } else { &mut self.places.differences };
            kept.push(difference);
        }
    }

    fn difference(&self, kind: DifferenceKind, values: Both<Option<Node<'_>>>, readers: BTreeSet<usize>) -> Difference {
        // Most assertions are in both revisions.
        let readers =
            readers.into_iter().map(|index| (self.assertions[index].kind, bounded(&self.assertions[index].id)));
        let readers = readers.collect::<IndexSet<_>>().into_iter().take(MOST_READERS);
        let written = values.map(|value| value.map(on_one_line).unwrap_or_default());
        let (old, new) = contrast(&written.old, &written.new, LONGEST_VALUE);
        let is_shown = kind != DifferenceKind::Reordered;
        Difference {
            place: clip(&self.place, LONGEST_PLACE).into_owned(),
            kind,
            old: (is_shown && values.old.is_some()).then_some(old),
            new: (is_shown && values.new.is_some()).then_some(new),
            old_line: values.old.map(|value| self.breaks.old.line_of(value.span().start)),
            line: values.new.map(|value| self.breaks.new.line_of(value.span().start)),
            readers: readers.map(|(kind, id)| Reader { id: id.to_owned(), kind, outcome: None }).collect(),
        }
    }
}

/// A container is cut where it could no longer be shown anyway.
fn on_one_line(value: Node<'_>) -> Cow<'_, str> {
    if !matches!(value.kind(), Kind::Object | Kind::Array) {
        return value.raw().into();
    }
    let lines = value.raw().lines().flat_map(|line| line.trim_matches([' ', '\t', '\r']).chars().chain([' ']));
    lines.take(LONGEST_VALUE + 2).collect::<String>().trim_end().to_owned().into()
}

/// Whether the white space differs, as far as the two containers can be laid against each other.
fn respaced(containers: Both<Node<'_>>) -> bool {
    let counts = containers.map(|container| container.children().count());
    let comparable = if counts.old == counts.new { counts.old + 1 } else { counts.old.min(counts.new) };
    containers.old.spacing().zip(containers.new.spacing()).take(comparable).any(|(old, new)| old != new)
}

/// Whether a reader would take two spellings for one number. Whole numbers of 64 bits are read exactly.
fn parse_alike(old: &str, new: &str) -> bool {
    let exact = |text: &str| text.parse::<i64>().map(i128::from).or(text.parse::<u64>().map(i128::from)).ok();
    match exact(old).zip(exact(new)) {
        Some((old, new)) => old == new,
        None => old.parse::<f64>().ok() == new.parse::<f64>().ok(),
    }
}
