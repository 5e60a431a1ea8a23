//! Credentials left in a recording or a starting file. A finding never repeats one.

use std::ops::Range;

use super::Context;
use super::case::Findings;
use crate::plugin::{Plugin, Role};
use crate::text::line_at;

/// Anything shorter is more often a word than a key.
const SHORTEST: usize = 16;
/// Of one file: one is reason enough to read it all.
const MOST_FINDINGS: usize = 10;

/// Prefixes that their issuers chose so that a leak could be found.
const ISSUED: &[(&[&str], &str)] = &[
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], "a GitHub token"),
    (&["glpat-"], "a GitLab token"),
    (&["xoxb-", "xoxp-"], "a Slack token"),
    (&["AKIA", "ASIA"], "an AWS access key"),
    (&["AIza"], "a Google API key"),
    (&["sk-", "sk_live_"], "an API key"),
    (&["eyJhbGci", "eyJ0eXAi"], "a signed web token"),
];
/// How the name before a credential ends.
const NAMES: &[&str] = &[
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "bearer",
    "basic",
    "authorization",
    "session",
    "sessionid",
    "sid",
];
const PLACEHOLDERS: &[&str] = &[
    "example",
    "redacted",
    "placeholder",
    "stand-in",
    "recorded",
    "dummy",
    "fake",
    "changeme",
    "not-a-real",
    "123456",
    "xxxx",
];

crate::rules! {
    pub LIVE_CREDENTIAL = Warning in Catalogue, "live-credential",
        why: "Recordings and starting files are published, and a starting file gives every install the same key.",
        fix: "Revoke it. Redact it in a recording; write `{{secret:<id>}}` in a starting file.";
}

pub fn check(plugin: &Plugin, _: &Context, found: &mut Findings) {
    for (path, file) in &plugin.files {
        if !matches!(file.role, Role::Recording | Role::Conformance | Role::Starting) {
            continue;
        }
        let bytes = file.bytes.as_ref();
        let keys = memchr::memmem::find(bytes, b"PRIVATE KEY-----").map(|at| (at, "a private key"));
        let tokens = long_words(bytes).filter_map(|word| Some((word.start, credential(bytes, word)?)));
        for (at, what) in keys.into_iter().chain(tokens).take(MOST_FINDINGS) {
            let line = line_at(bytes, at);
            found.push(LIVE_CREDENTIAL.found(format!("this line holds what looks like {what}")).at(path, line));
        }
    }
}

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+' | b'/' | b'.')
}

/// Each window is read from its far end, so that most bytes of ordinary text are stepped over.
fn long_words(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while let Some(gap) = bytes.get(start..start + SHORTEST)?.iter().rposition(|byte| !is_word_byte(byte)) {
            start += gap + 1;
        }
        let word = start..start + bytes[start..].iter().take_while(|byte| is_word_byte(byte)).count();
        start = word.end;
        Some(word)
    })
}

fn credential(bytes: &[u8], word: Range<usize>) -> Option<&'static str> {
    let (before, word) = (&bytes[..word.start], &bytes[word]);
    let issued = ISSUED.iter().find(|(prefixes, _)| prefixes.iter().any(|prefix| word.starts_with(prefix.as_bytes())));
    let (is_live, what) = match issued {
        // These are capitals and digits, of one length, with too few digits to look random.
        Some((["AKIA", ..], what)) => {
            (word.len() == 20 && word.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()), *what)
        }
        Some((_, what)) => (looks_random(word), *what),
        None => (looks_random(word) && follows_a_secret_name(before), "a key or password"),
    };
    if is_live && !is_placeholder(word) { Some(what) } else { None }
}

fn is_placeholder(word: &[u8]) -> bool {
    let lowercase = String::from_utf8_lossy(word).to_ascii_lowercase();
    PLACEHOLDERS.iter().any(|placeholder| lowercase.contains(placeholder))
}

/// Generated keys keep changing between digits, capitals and small letters. Names and paths do not.
fn looks_random(word: &[u8]) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let is_change = |pair: &&[u8]| pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1]);
    let changes = word.windows(2).filter(is_change).count();
    changes * if word.iter().any(u8::is_ascii_digit) { 5 } else { 2 } >= word.len()
}

/// As in `"apiKey": "`, `token=`, `<ApiKey>` and `Bearer `.
fn follows_a_secret_name(before: &[u8]) -> bool {
    let nearby = String::from_utf8_lossy(&before[before.len().saturating_sub(64)..]).to_ascii_lowercase();
    let named = nearby.trim_end_matches([' ', '\t', '"', '\'', '\\', ':', '=', '>']);
    let name = named.rsplit(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-')).next().unwrap_or_default();
    NAMES.iter().any(|ending| name.ends_with(ending)) && !name.contains("pub")
}

#[cfg(test)]
mod tests {
    use crate::checks::testing::{judged, with_files};
    use crate::finding::Finding;

    /// Invented, and joined at run time so that no scanner takes this file for a leak.
    const HEX: &str = "9f3c1ab07e5d42c8b6a1f0e97d3c5b28";
    const MIXED: &str = "q7Rk2VmZ9xTb4LwP8sNd";

    fn found_in(text: &str) -> Vec<Finding> {
        judged(&with_files(&[("config/pear/a.conf", format!("first line\n{text}").as_bytes())])).findings
    }

    #[test]
    fn a_live_looking_credential_is_pointed_at_and_never_repeated() {
        for text in [
            format!(r#"{{"apiKey": "{HEX}"}}"#),
            format!(r#""{{\"access_token\":\"{MIXED}\"}}""#),
            format!("<ApiKey>{HEX}</ApiKey>"),
            format!("password: {MIXED}"),
            format!("/a?X-Pear-Token={MIXED}&b"),
            format!("Authorization: Bearer {MIXED}"),
            format!("see ghp_{MIXED}{MIXED}"),
            format!("AKIA{}", &MIXED.to_uppercase()[..16]),
            format!("-----BEGIN EC PRIVATE {}-----", "KEY"),
        ] {
            let [finding] = &found_in(&text)[..] else { panic!("{text}") };
            assert_eq!(
                (finding.code, finding.location().unwrap().as_str()),
                ("live-credential", "config/pear/a.conf:2")
            );
            assert!(!finding.message.contains(&HEX[..6]) && !finding.message.contains(&MIXED[..6]));
        }
    }

    #[test]
    fn placeholders_identifiers_and_public_keys_are_not_credentials() {
        for text in [
            "apikey = \"{{ a-rather-long-secret-name }}\"",
            r#"{"token": "<redacted>", "password": "Password", "key": "/library/metadata/48213/children"}"#,
            r#"{"key": "PublishServerOnPearOnlineKey", "secret": "00000000000000000000000000000000"}"#,
            "token = 0a1b2c3d4e5f-example-6a7b8c9d",
            "sk-learn-is-a-library-name",
            &format!(r#"{{"machineIdentifier": "{HEX}", "public_key": "{MIXED}", "digest": "sha256:{HEX}{HEX}"}}"#),
            &format!("key =\n{HEX}"),
        ] {
            assert_eq!(found_in(text), [], "{text}");
        }
    }
}
