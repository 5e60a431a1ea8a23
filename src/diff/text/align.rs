//! Lines up two sequences, in time that grows with their length.
//!
//! A shortest edit script costs the product of the length and the number of edits. So long inputs are
//! first cut at items that each side has exactly once, and `similar` aligns the short pieces between.
//! Its own anchoring and its patience diff take 1.3 to 2.4 times as long on a recording of 100,000 lines with scattered edits.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, diff_deadline};
use similar::{Algorithm, DiffTag, capture_diff_deadline};

use crate::diff::both::{Both, Side};

/// Up to this many items are aligned in one piece, and tidied so that edits sit where a person would put them.
const SHORT: usize = 4096;

/// Past it, what is still unaligned is shown as removed and added whole: correct, but not the shortest.
#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    /// Far more than any file needs that was not made to be slow.
    pub fn soon() -> Self {
        Self(Instant::now() + Duration::from_secs(2))
    }
}

/// Items that are equal on both sides, or the items that one side has in place of the other's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub same: bool,
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Runs that cover both sequences in order. Equal and differing runs alternate, and none is empty.
pub(in crate::diff) fn align<'a>(
    lengths: Both<usize>,
    deadline: Deadline,
    item: impl Fn(Side, usize) -> &'a [u8],
) -> Vec<Run> {
    let equal = |old, new| item(Side::Old, old) == item(Side::New, new);
    let shorter = lengths.old.min(lengths.new);
    let head = (0..shorter).take_while(|&index| equal(index, index)).count();
    let tail = (1..=shorter - head).take_while(|back| equal(lengths.old - back, lengths.new - back)).count();

    let mut runs = Runs { runs: Vec::new(), deadline: deadline.0 };
    runs.push(true, head, head);
    if head + tail == shorter {
        runs.push(false, lengths.old - shorter, lengths.new - shorter);
    } else {
        let mut numbers: HashMap<&[u8], u32> = HashMap::new();
        let [old, new] = [(Side::Old, lengths.old), (Side::New, lengths.new)].map(|(side, length)| {
            Vec::from_iter((head..length - tail).map(|index| {
                let next = numbers.len() as u32;
                *numbers.entry(item(side, index)).or_insert(next)
            }))
        });
        let distinct = numbers.len();
        // It is the largest thing here, and aligning allocates as much again.
        drop(numbers);
        runs.cut_and_align(&old, &new, distinct);
    }
    runs.push(true, tail, tail);
    runs.runs
}

struct Runs {
    runs: Vec<Run>,
    deadline: Instant,
}

impl Runs {
    fn push(&mut self, same: bool, old: usize, new: usize) {
        let (old_at, new_at) = self.runs.last().map_or((0, 0), |last| (last.old.end, last.new.end));
        match self.runs.last_mut() {
            _ if old + new == 0 => {}
            Some(last) if last.same == same => (last.old.end, last.new.end) = (old_at + old, new_at + new),
            _ => self.runs.push(Run { same, old: old_at..old_at + old, new: new_at..new_at + new }),
        }
    }

    fn cut_and_align(&mut self, old: &[u32], new: &[u32], distinct: usize) {
        let cuts = if old.len() + new.len() > SHORT { anchors(old, new, distinct) } else { Vec::new() };
        let mut done = (0, 0);
        for (old_at, new_at) in cuts {
            self.align_piece(&old[done.0..old_at], &new[done.1..new_at]);
            self.push(true, 1, 1);
            done = (old_at + 1, new_at + 1);
        }
        self.align_piece(&old[done.0..], &new[done.1..]);
    }

    fn align_piece(&mut self, old: &[u32], new: &[u32]) {
        let deadline = Some(self.deadline);
        let edits = if old == new || old.is_empty() || new.is_empty() || Instant::now() > self.deadline {
            return self.push(old == new, old.len(), new.len());
        } else if old.len() + new.len() <= SHORT {
            capture_diff_deadline(Algorithm::Myers, old, 0..old.len(), new, 0..new.len(), deadline)
        } else {
            // Tidying moves edits about one at a time, and heeds no deadline.
            let mut edits = Capture::new();
            let Ok(()) = diff_deadline(Algorithm::Myers, &mut edits, old, 0..old.len(), new, 0..new.len(), deadline);
            edits.into_ops()
        };
        for edit in edits {
            self.push(edit.tag() == DiffTag::Equal, edit.old_range().len(), edit.new_range().len());
        }
    }
}

/// The longest chain, in order on both sides, of items that each side has exactly once.
fn anchors(old: &[u32], new: &[u32], distinct: usize) -> Vec<(usize, usize)> {
    let mut uses = vec![(0_u8, 0_u8, 0); distinct];
    for &item in old {
        uses[item as usize].0 = uses[item as usize].0.saturating_add(1);
    }
    for (index, &item) in new.iter().enumerate() {
        let (in_old, in_new, _) = uses[item as usize];
        uses[item as usize] = (in_old, in_new.saturating_add(1), index);
    }
    let mut unique = Vec::new();
    for (old_at, &item) in old.iter().enumerate() {
        if let (1, 1, new_at) = uses[item as usize] {
            unique.push((old_at, new_at));
        }
    }

    // Patience sorting: `ends[n]` is the pair that ends the best chain of `n + 1`.
    let (mut ends, mut before): (Vec<usize>, Vec<Option<usize>>) = Default::default();
    for (index, &(_, new_at)) in unique.iter().enumerate() {
        let length = ends.partition_point(|&end| unique[end].1 < new_at);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| before[index]);
    let mut chain: Vec<_> = chain.map(|index| unique[index]).collect();
    chain.reverse();
    chain
}
