//! Where an unseen character is an ordinary part of an emoji or of prose.

use icu_properties::CodePointSetData;
use icu_properties::props::{EmojiModifier, ExtendedPictographic};

const JOINER: char = '\u{200d}';
const NON_JOINER: char = '\u{200c}';
const AS_TEXT: char = '\u{fe0e}';
const AS_EMOJI: char = '\u{fe0f}';
const KEYCAP: char = '\u{20e3}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// Tag characters can spell anything, so only the three flags that emoji defines with them are ordinary.
const TAGGED_FLAGS: &[&str] = &["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];
const FIRST_TAG: u32 = 0xe0000;
/// How far ahead to look for a sign of prose.
const NEARBY: usize = 40;

/// What the line held before a character.
#[derive(Default)]
pub struct Before {
    last: char,
    /// The string or comment so far has a space between words, or letters beyond ASCII.
    in_prose: bool,
    /// Tags still to come of a flag that was found whole.
    flag_tags: usize,
}

impl Before {
    pub fn push(&mut self, c: char) {
        self.last = c;
        self.in_prose = c != '"' && (self.in_prose || suggests_prose(c));
    }

    pub fn explains(&mut self, c: char, mut after: impl Iterator<Item = char>) -> bool {
        match c {
            '\n' | '\t' => true,
            '\r' => after.next() == Some('\n'),
            AS_TEXT | AS_EMOJI => {
                is_pictograph(self.last) || (matches!(self.last, '0'..='9' | '#' | '*') && after.next() == Some(KEYCAP))
            }
            JOINER if is_pictograph(self.last) || self.last == AS_EMOJI => after.next().is_some_and(is_pictograph),
            // Arabic and Indic scripts spell words with these.
            JOINER | NON_JOINER => matches!(self.last, '\u{620}'..='\u{dff}'),
            // Direction marks, beside right-to-left letters.
            '\u{200e}' | '\u{200f}' => is_right_to_left(self.last) || after.next().is_some_and(is_right_to_left),
            // No-break, thin and ideographic spaces.
            '\u{a0}' | '\u{2009}' | '\u{202f}' | '\u{3000}' => {
                self.in_prose || after.take(NEARBY).take_while(|&c| c != '"').any(suggests_prose)
            }
            '\u{e0020}'..='\u{e007f}' => self.is_part_of_a_flag(c, after),
            _ => false,
        }
    }

    fn is_part_of_a_flag(&mut self, tag: char, after: impl Iterator<Item = char>) -> bool {
        if self.last == BLACK_FLAG {
            let tags = std::iter::once(tag).chain(after).take(TAGGED_FLAGS[0].len());
            let spelled: String =
                tags.map_while(|tag| char::from_u32(u32::from(tag).checked_sub(FIRST_TAG)?)).collect();
            self.flag_tags = if TAGGED_FLAGS.contains(&spelled.as_str()) { spelled.len() } else { 0 };
        }
        let is_part = self.flag_tags > 0;
        self.flag_tags = self.flag_tags.saturating_sub(1);
        is_part
    }
}

fn suggests_prose(c: char) -> bool {
    c == ' ' || (!c.is_ascii() && c.is_alphabetic())
}

fn is_pictograph(c: char) -> bool {
    CodePointSetData::new::<ExtendedPictographic>().contains(c) || CodePointSetData::new::<EmojiModifier>().contains(c)
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{5d0}'..='\u{8ff}') && c.is_alphabetic()
}
