//! Which values of a recording its assertions read, and which they expect to vary.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use regex::{Regex, RegexBuilder};

use super::json::{Kind, Node};
use crate::diff::Both;
use crate::plugin::manifest::assertion::{Assertion, Expect};
use crate::plugin::place::{Place, Step};

/// Past these a place is simply not folded, which hides nothing.
const MOST_VARYING: usize = 64;
const LONGEST_VARYING: usize = 1024;
const LARGEST_PATTERN: usize = 1 << 18;

/// What assertions say of one recording's values, each known by its index.
#[derive(Default)]
pub struct Marks<'a> {
    /// For each value that is read, the indices of the assertions that read it.
    read: Both<BTreeMap<usize, BTreeSet<usize>>>,
    /// For values of the new recording, the pattern, which is compiled once the value is seen to differ.
    varying: HashMap<usize, (&'a str, OnceCell<Option<Regex>>)>,
    /// For an array of the new recording, the field by which an assertion picks from it.
    selectors: HashMap<usize, String>,
}

impl<'a> Marks<'a> {
    pub fn of(roots: Both<Node<'_>>, assertions: &[&Assertion<'a>]) -> Self {
        let mut marks = Self::default();
        let mut finders = roots.map(|root| Finder { root, children: HashMap::new(), selectors: HashMap::new() });
        for (reader, assertion) in assertions.iter().enumerate() {
            for steps in assertion.expect.into_iter().flat_map(places_read) {
                for (finder, read) in [(&mut finders.old, &mut marks.read.old), (&mut finders.new, &mut marks.read.new)]
                {
                    if let Some(node) = finder.find(&steps) {
                        read.entry(node.index).or_default().insert(reader);
                    }
                }
            }
        }
        let varies = assertions.iter().filter_map(|assertion| assertion.request).flat_map(|request| &request.varies);
        for (place, pattern) in varies.take(MOST_VARYING) {
            if let Some(node) = in_body(place).and_then(|steps| finders.new.find(&steps)) {
                marks.varying.insert(node.index, (pattern, OnceCell::new()));
            }
        }
        Self { selectors: finders.new.selectors, ..marks }
    }

    /// The assertions that read either value, or something inside it.
    pub fn readers(&self, values: Both<Option<Node<'_>>>) -> BTreeSet<usize> {
        let mut readers = BTreeSet::new();
        for (read, value) in [(&self.read.old, values.old), (&self.read.new, values.new)] {
            readers.extend(value.into_iter().flat_map(|value| read.range(value.extent())).flat_map(|(_, by)| by));
        }
        readers
    }

    /// Whether the new value is declared to vary, and is one that its pattern allows.
    pub fn varies(&self, new: Node<'_>) -> bool {
        let Some((pattern, compiled)) = self.varying.get(&new.index) else { return false };
        let regex = compiled.get_or_init(|| RegexBuilder::new(pattern).size_limit(LARGEST_PATTERN).build().ok());
        new.is_selectable()
            && new.raw().len() <= LONGEST_VARYING
            && regex.as_ref().is_some_and(|it| it.is_match(&new.plain()))
    }

    pub fn selector(&self, new_array: Node<'_>) -> Option<&str> {
        self.selectors.get(&new_array.index).map(String::as_str)
    }
}

/// From the root of the recording.
fn places_read(expect: &Expect) -> impl Iterator<Item = Vec<Step>> {
    let whole_answer: [(bool, &[&str]); 7] = [
        (expect.status.is_some(), &["response", "status"]),
        (expect.json_array_min.is_some() || expect.json_is_absent == Some(true), &["response", "json"]),
        (expect.content_type.is_some(), &["response", "headers", "content-type"]),
        (expect.content_type.is_some(), &["response", "headers", "Content-Type"]),
        (expect.body_starts_with.is_some(), &["response", "body_starts_with"]),
        (expect.exit.is_some(), &["result", "exit"]),
        (expect.stdout_starts_with.is_some(), &["result", "stdout_starts_with"]),
    ];
    let whole_answer = whole_answer.into_iter().filter(|(read, _)| *read).map(|(_, names)| members(names));
    whole_answer.chain(expect.places().filter_map(|(_, place)| in_body(place)))
}

fn members(names: &[&str]) -> Vec<Step> {
    names.iter().map(|name| Step::Member((*name).to_owned())).collect()
}

fn in_body(place: &str) -> Option<Vec<Step>> {
    Some([members(&["response", "json"]), place.parse::<Place>().ok()?.0].concat())
}

/// Indexes each container the first time that a place enters it, so that many places cost one pass.
struct Finder<'a> {
    root: Node<'a>,
    children: HashMap<(usize, bool), HashMap<Step, Node<'a>>>,
    selectors: HashMap<usize, String>,
}

impl<'a> Finder<'a> {
    fn find(&mut self, steps: &[Step]) -> Option<Node<'a>> {
        steps.iter().try_fold(self.root, |node, step| {
            let selects = matches!(step, Step::Selector { .. });
            if let Step::Selector { field, .. } = step {
                self.selectors.entry(node.index).or_insert_with(|| field.clone());
            }
            self.children.entry((node.index, selects)).or_insert_with(|| steps_from(node, selects)).get(step).copied()
        })
    }
}

/// An array's entries also answer to their index, which `varies` may use.
fn steps_from(node: Node<'_>, selects: bool) -> HashMap<Step, Node<'_>> {
    if node.kind() != Kind::Array {
        return node.members().map(|(key, value)| (Step::Member(key.plain().into()), value)).collect();
    }
    if !selects {
        return node.children().enumerate().map(|(nth, entry)| (Step::Member(nth.to_string()), entry)).collect();
    }
    let mut steps = HashMap::new();
    for entry in node.children() {
        for (key, value) in entry.members().filter(|(_, value)| value.is_selectable()) {
            steps.insert(Step::Selector { field: key.plain().into(), value: value.plain().into() }, entry);
        }
    }
    steps
}
