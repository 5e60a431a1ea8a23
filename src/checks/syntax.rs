//! Small grammars that several rule families share.

/// One or more of `[a-z0-9-]`.
pub fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// A label of at most 63 characters, with no hyphen at either end.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_label(text) && !text.starts_with('-') && !text.ends_with('-')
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
