//! Small grammars that several rule families share.

/// 1 to 63 of `[a-z0-9-]`, with no hyphen at either end.
pub fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !text.starts_with('-')
        && !text.ends_with('-')
}

/// The first character that would let a request's path be read as something else.
pub fn stray_in_path(path: &str) -> Option<char> {
    path.chars().find(|&c| matches!(c, '@' | '\\' | '#') || c.is_whitespace() || c.is_control())
}

/// What HTTP allows in a header's name, and in each half of a media type.
pub fn is_http_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

/// A whole number with no sign.
pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a name is `<plugin id>:<name>`.
pub fn is_namespaced(name: &str, plugin: &str) -> bool {
    name.split_once(':').is_some_and(|(owner, rest)| owner == plugin && !rest.is_empty())
}
