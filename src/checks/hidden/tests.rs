use proptest::prelude::*;

use crate::checks::testing::{edited, judged, with_files};
use crate::finding::Finding;
use crate::testing::{PEAR_MANIFEST, PEAR_RECORDING};

fn hidden_in(path: &str, text: &str) -> Vec<Finding> {
    let found = judged(&with_files(&[(path, text.as_bytes())])).findings;
    found.into_iter().filter(|finding| finding.code == "hidden-character").collect()
}

#[test]
fn a_hidden_character_is_named_with_its_file_and_line_however_it_is_spelled() {
    let manifest = |name: &str| ("plugin.toml", edited(PEAR_MANIFEST, "Pear", name), 5);
    let recording = |note: &str| ("fixtures/up.json", edited(PEAR_RECORDING, "A fresh container.", note), 3);
    let starting = |text: &str| ("config/pear/a.ini", format!("a\r\n{text}\r\n"), 2);
    for ((path, text, line), code) in [
        (manifest("a\u{202e}b"), "U+202E"),
        (manifest(r"a\u200Bb"), "U+200B as an escape"),
        (manifest(r"\U000E0041"), "U+E0041 as"),
        (manifest(r"\e[2J"), "U+001B as"),
        (manifest(r"\x9b"), "U+009B as"),
        (manifest(r"\\\b"), "U+0008 as"),
        (manifest("a.example\u{a0}"), "U+00A0"),
        (recording(r"\u202e"), "U+202E as"),
        (recording(r"\udb40\udc41"), "U+E0041 as"),
        (recording(r"shown\rover"), "U+000D as"),
        (starting("shown\rover"), "U+000D"),
        (starting("\u{feff}"), "U+FEFF"),
        (starting("\x1b[8m"), "U+001B"),
        (starting("ad\u{200d}min"), "U+200D"),
        (starting("a\u{fe0f}"), "U+FE0F"),
        (starting("🍐\u{fe0f}\u{fe0f}"), "U+FE0F"),
        (starting("🏴\u{e0072}\u{e006d}\u{e007f}"), "U+E0072"),
        (starting("a\u{200f}b"), "U+200F"),
    ] {
        let found = hidden_in(path, &text);
        assert_eq!(found.len(), 1, "{code}");
        assert_eq!(found[0].location(), Some(format!("{path}:{line}")));
        assert!(found[0].message.contains(code), "{}", found[0].message);
    }
    assert!(hidden_in("config/pear/a\u{202e}ini", "")[0].message.contains("the path"));
}

#[test]
fn ordinary_text_raises_nothing() {
    let prose = "\u{feff}a\tb\r\n❤️ 👩🏽‍💻 👨‍👩‍👧 🏳️‍🌈 1️⃣ 🇳🇱 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}\n\
                 naïve — about 10\u{a0}km\nQuoi\u{202f}? Rien.\n日本\u{3000}語\nمی\u{200c}خواهم שלום\u{200f}\nC:\\bin \\u202e\n";
    assert_eq!(hidden_in("config/pear/a.txt", prose), []);
    assert_eq!(
        hidden_in("config/pear/a.json", r#"["a\r\n\tb", "C:\\bin\\u202e", "\u2764\ufe0f \ud83c\udf50 \u00e9"]"#),
        []
    );
    assert_eq!(hidden_in("config/pear/a.toml", "a = '\\bword\\b' # \\u202e\nb = \"\\n\""), []);
}

#[test]
fn a_file_full_of_them_is_counted_not_listed() {
    let found = hidden_in("config/pear/a.txt", &"\u{200b}\n".repeat(500));
    assert_eq!(found.len(), 10);
    assert!(found[9].message.contains("490 later lines"));
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn an_override_is_found_after_any_run_of_broken_escapes(before in r"(\\|u|U|x|d8|dc|00|é|🍐|\+| ){0,12}") {
        for path in ["config/pear/a.json", "config/pear/a.toml"] {
            prop_assert_eq!(hidden_in(path, &format!("{before}\u{202e}")).len(), 1);
        }
    }
}
