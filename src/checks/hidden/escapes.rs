//! Reads a line as its parser would, escapes included.

use std::str::Chars;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    None,
    Json,
    Toml,
}

/// Each character, and whether it was written as an escape. A malformed escape is left as written.
#[derive(Clone)]
pub struct Decoded<'a> {
    rest: Chars<'a>,
    escapes: Escapes,
}

impl<'a> Decoded<'a> {
    pub fn new(line: &'a str, escapes: Escapes) -> Self {
        Self { rest: line.chars(), escapes }
    }

    /// The character that the text after a backslash stands for, and how many bytes spell it.
    fn escape(&self, text: &str) -> Option<(char, usize)> {
        let hex = |from: usize, digits: usize| {
            let digits =
                text.get(from..from + digits).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
            u32::from_str_radix(digits, 16).ok()
        };
        let (code, length) = match (text.bytes().next()?, self.escapes) {
            (_, Escapes::None) => return None,
            (b'\\', _) => (0x5c, 1),
            (b'b', _) => (0x08, 1),
            (b't', _) => (0x09, 1),
            (b'n', _) => (0x0a, 1),
            (b'f', _) => (0x0c, 1),
            (b'r', _) => (0x0d, 1),
            (b'e', Escapes::Toml) => (0x1b, 1),
            (b'x', Escapes::Toml) => (hex(1, 2)?, 3),
            (b'U', Escapes::Toml) => (hex(1, 8)?, 9),
            (b'u', _) => match hex(1, 4)? {
                high @ 0xd800..0xdc00 if text.get(5..7) == Some("\\u") => {
                    let low = hex(7, 4).filter(|low| (0xdc00..0xe000).contains(low))?;
                    (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 11)
                }
                code => (code, 5),
            },
            _ => return None,
        };
        Some((char::from_u32(code)?, length))
    }
}

impl Iterator for Decoded<'_> {
    type Item = (char, bool);

    fn next(&mut self) -> Option<Self::Item> {
        let c = self.rest.next()?;
        let after = self.rest.as_str();
        if c == '\\'
            && let Some((decoded, length)) = self.escape(after)
        {
            self.rest = after[length..].chars();
            return Some((decoded, true));
        }
        Some((c, false))
    }
}
