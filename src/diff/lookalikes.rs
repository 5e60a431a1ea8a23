//! Ids that an operator could mistake for one another.

/// Longer than any id; it keeps the edit distance cheap.
const LONGEST: usize = 128;
const ALIKE: [(&str, &str); 7] = [("0", "o"), ("1", "l"), ("i", "l"), ("3", "e"), ("5", "s"), ("rn", "m"), ("vv", "w")];

/// The existing ids that look like `id`, the closest first. An equal id is not a lookalike.
pub fn lookalikes<'a>(id: &str, existing: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let new = Shape::of(id);
    let others = existing.into_iter().filter(|other| *other != id);
    let mut alike: Vec<_> = others.filter_map(|other| Some((new.distance(&Shape::of(other))?, other))).collect();
    alike.sort_unstable();
    alike.dedup();
    alike.into_iter().map(|(_, other)| other.to_owned()).collect()
}

/// An id as a hurried eye takes it in.
struct Shape {
    letters: String,
    /// Sorted.
    words: Vec<String>,
}

impl Shape {
    fn of(id: &str) -> Self {
        let id: String = id.chars().take(LONGEST).flat_map(char::to_lowercase).collect();
        let id = ALIKE.iter().fold(id, |id, (written, read)| id.replace(written, read));
        let mut words: Vec<_> = id.split(['-', '_', '.']).filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let letters = words.concat();
        words.sort();
        Self { letters, words }
    }

    /// How far apart two ids look, where they look alike at all.
    fn distance(&self, other: &Self) -> Option<usize> {
        let (short, long) = if self.letters.len() <= other.letters.len() { (self, other) } else { (other, self) };
        let slips = match (short.letters.len(), long.letters.len()) {
            (..4, _) => 0,
            (_, ..9) => 1,
            _ => 2,
        };
        if long.letters.len() - short.letters.len() <= slips
            && let edits = strsim::osa_distance(&short.letters, &long.letters)
            && edits <= slips
        {
            return Some(edits);
        }
        // `pear-official` borrows all of `pear`'s name, and `sync-pear` all of `pear-sync`'s.
        let borrows = short.letters.len() >= 3 && short.words.iter().all(|word| long.words.contains(word));
        borrows.then_some(3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXISTING: [&str; 6] = ["pear", "plum", "fig", "damson", "quince-sync", "gooseberry"];

    #[test]
    fn slips_swaps_and_borrowed_names_look_alike() {
        let cases = [
            ("paer", "pear"),
            ("pears", "pear"),
            ("p1um", "plum"),
            ("f1g", "fig"),
            ("darns0n", "damson"),
            ("quincesync", "quince-sync"),
            ("sync-quince", "quince-sync"),
            ("pear-official", "pear"),
            ("gosebery", "gooseberry"),
        ];
        for (id, existing) in cases {
            assert_eq!(lookalikes(id, EXISTING), [existing], "{id}");
        }
    }

    #[test]
    fn different_and_equal_ids_do_not() {
        for id in ["pear", "peach", "fir", "apple-sync", "blackberry", ""] {
            assert!(lookalikes(id, EXISTING).is_empty(), "{id}");
        }
    }

    #[test]
    fn the_closest_comes_first() {
        assert_eq!(lookalikes("p1um", ["plum-jam", "plums", "plum", "plum"]), ["plum", "plums", "plum-jam"]);
    }
}
