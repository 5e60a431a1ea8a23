//! What differs within one pair of lines.

use std::ops::Range;

use super::{Deadline, align};
use crate::diff::Both;

/// A longer stretch of differences is emphasised whole, so that drawing a row never waits.
const LONGEST_ALIGNED: usize = 1024;
/// A word longer than this is a blob or a hash, and emphasis starts inside it.
const LONGEST_WORD: usize = 80;
const BLOCK: usize = 1024;

/// Ranges of each line, in order, on character boundaries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Emphasis {
    pub old: Vec<Range<usize>>,
    pub new: Vec<Range<usize>>,
}

/// The offset of the first byte that differs, or at which one side ends. It runs at the speed of memory.
pub fn first_difference(old: &[u8], new: &[u8]) -> Option<usize> {
    let blocks = old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)).take_while(|(old, new)| old == new).count();
    let start = blocks * BLOCK;
    let offset = start + old[start..].iter().zip(&new[start..]).take_while(|(old, new)| old == new).count();
    (offset < old.len().max(new.len())).then_some(offset)
}

fn shared_end(old: &[u8], new: &[u8]) -> usize {
    let blocks = old.rchunks_exact(BLOCK).zip(new.rchunks_exact(BLOCK)).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - blocks * BLOCK], &new[..new.len() - blocks * BLOCK]);
    blocks * BLOCK + old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count()
}

/// The words of each line that the other lacks.
pub fn emphasis(old: &str, new: &str) -> Emphasis {
    let Some(parting) = first_difference(old.as_bytes(), new.as_bytes()) else { return Emphasis::default() };
    let parting = old.floor_char_boundary(parting);
    let start = parting - word_length(old[..parting].chars().rev());
    let rejoining =
        old.ceil_char_boundary(old.len() - shared_end(&old.as_bytes()[parting..], &new.as_bytes()[parting..]));
    let tail = old.len() - rejoining - word_length(old[rejoining..].chars());

    let lines = Both { old, new };
    let middles = lines.map(|line| start..line.len() - tail);
    let mut emphasis = Emphasis::default();
    if middles.old.len().max(middles.new.len()) > LONGEST_ALIGNED {
        emphasis.add(middles.old, middles.new);
        return emphasis;
    }
    let bounds = lines.map(|line| word_bounds(line, start..line.len() - tail));
    let runs = align(bounds.as_ref().map(|bounds| bounds.len() - 1), Deadline::soon(), |side, at| {
        &lines.on(side).as_bytes()[bounds.on(side)[at]..bounds.on(side)[at + 1]]
    });
    for run in runs.into_iter().filter(|run| !run.same) {
        emphasis.add(
            bounds.old[run.old.start]..bounds.old[run.old.end],
            bounds.new[run.new.start]..bounds.new[run.new.end],
        );
    }
    emphasis
}

impl Emphasis {
    /// Differences that a single space or dot divides read as one.
    fn add(&mut self, old: Range<usize>, new: Range<usize>) {
        for (ranges, range) in [(&mut self.old, old), (&mut self.new, new)] {
            match ranges.last_mut() {
                _ if range.is_empty() => {}
                Some(last) if last.end + 1 >= range.start => last.end = range.end,
                _ => ranges.push(range),
            }
        }
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The bytes of the word that these characters begin with.
fn word_length(characters: impl Iterator<Item = char>) -> usize {
    let length = characters.take(LONGEST_WORD).take_while(|c| is_word(*c)).map(char::len_utf8).sum();
    if length < LONGEST_WORD { length } else { 0 }
}

/// Where each word, and each character between words, starts; then where the last ends.
fn word_bounds(line: &str, within: Range<usize>) -> Vec<usize> {
    let mut in_word = false;
    let starts = line[within.clone()].char_indices().filter(|&(_, c)| {
        let continues = in_word && is_word(c);
        in_word = is_word(c);
        !continues
    });
    starts.map(|(offset, _)| within.start + offset).chain([within.end]).collect()
}
