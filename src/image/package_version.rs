//! Which of two versions of a package is newer.

use std::cmp::Ordering;

/// How apk and semantic versions mark what comes before a release. Debian marks it with `~`.
const PRE_RELEASES: [&str; 7] = ["_alpha", "_beta", "_pre", "_rc", "-alpha", "-beta", "-rc"];

/// Orders by Debian's rules, `[epoch:]upstream[-revision]`, which suit other package managers' versions too.
pub fn compare(first: &str, second: &str) -> Ordering {
    let (first, second) = (parts(first), parts(second));
    let mut orders = first.iter().zip(&second).map(|(first, second)| compare_part(first.as_bytes(), second.as_bytes()));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn parts(version: &str) -> [String; 3] {
    let mut version = version.to_owned();
    for mark in PRE_RELEASES {
        version = version.replace(mark, &format!("~{}", &mark[1..]));
    }
    let (epoch, rest) = version.split_once(':').unwrap_or(("", &version));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
    [epoch, upstream, revision].map(str::to_owned)
}

/// Runs of other characters and runs of digits are compared in turn.
fn compare_part(mut first: &[u8], mut second: &[u8]) -> Ordering {
    while !(first.is_empty() && second.is_empty()) {
        let order = take_text(&mut first).cmp(&take_text(&mut second));
        let order = order.then(take_number(&mut first).cmp(&take_number(&mut second)));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// `~` sorts before the end of the text, letters after it, and everything else last.
fn take_text(rest: &mut &[u8]) -> Vec<i32> {
    let weight = |byte: &u8| match *byte {
        b'~' => -1,
        letter if letter.is_ascii_alphabetic() => i32::from(letter),
        other => i32::from(other) + 256,
    };
    take_while(rest, |byte| !byte.is_ascii_digit()).iter().map(weight).chain([0]).collect()
}

/// A number of any length: without leading zeros, the longer one is the larger.
fn take_number<'a>(rest: &mut &'a [u8]) -> (usize, &'a [u8]) {
    take_while(rest, |byte| *byte == b'0');
    let digits = take_while(rest, u8::is_ascii_digit);
    (digits.len(), digits)
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, left) = rest.split_at(rest.iter().take_while(|byte| wanted(byte)).count());
    *rest = left;
    taken
}
