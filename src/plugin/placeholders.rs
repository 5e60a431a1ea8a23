//! `{{secret:<id>}}` in a starting file, which lemonfiber fills in on install.

/// The forms in which a secret may be written instead of as itself.
pub const HASHES: [&str; 2] = ["pbkdf2", "bcrypt"];

/// One placeholder as it is written, whether or not lemonfiber would accept it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placeholder<'a> {
    pub id: &'a str,
    /// What follows a `|`.
    pub form: Option<&'a str>,
    pub is_closed: bool,
    /// Written `{{ secret:`, which may be another program's template.
    pub is_spaced: bool,
    pub line: u32,
}

pub fn placeholders(text: &str) -> Vec<Placeholder<'_>> {
    let mut found = Vec::new();
    let mut line = 1_u32;
    for (index, piece) in text.split("{{").enumerate() {
        // After an odd number of braces, as in `{{{secret:key}}}`, one is left over.
        let opened = piece.strip_prefix('{').unwrap_or(piece);
        if index > 0
            && let Some(rest) = opened.trim_start_matches([' ', '\t']).strip_prefix("secret:")
        {
            let is_spaced = !opened.starts_with("secret:");
            let closed = rest.split_once("}}").map(|(inside, _)| inside);
            let inside = closed.unwrap_or_else(|| rest.lines().next().unwrap_or_default());
            let (id, form) = inside.split_once('|').map_or((inside, None), |(id, form)| (id, Some(form)));
            let (id, form) = if is_spaced { (id.trim(), form.map(str::trim)) } else { (id, form) };
            found.push(Placeholder { id, form, is_closed: closed.is_some(), is_spaced, line });
        }
        line = line.saturating_add(piece.matches('\n').count().try_into().unwrap_or(u32::MAX));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_placeholder_is_found_with_its_form_and_line() {
        let text = "secret:no}}\n{{secret:a|bcrypt}} {{other}}\n{{secret:open\n{{{secret:b}}}{{ secret:c | x }}";
        let found: Vec<_> = placeholders(text).iter().map(|it| (it.id, it.form, it.is_closed, it.line)).collect();
        let expected =
            [("a", Some("bcrypt"), true, 2), ("open", None, false, 3), ("b", None, true, 4), ("c", Some("x"), true, 4)];
        assert_eq!(found, expected);
    }
}
