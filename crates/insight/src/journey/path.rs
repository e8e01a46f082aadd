//! What Envoy makes of a path before it matches.

use std::fmt::Write;

use itertools::Itertools;
use portico_model::{Clients, EscapedSlashes};

use super::Stop;

/// RE2, for the paths that have a dot segment or an escape that [`tidy`] would not leave.
pub(crate) const NOT_TIDY: &str =
    r".*/\.\.?(?:[;/].*)?|.*%(?i:00|2[de]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5f|7e).*";
/// The same, where slashes are merged.
pub(crate) const REPEATED_SLASHES: &str = ".+//.*|//.+";

pub(super) fn tidy(path: &str, clients: &Clients) -> Result<String, Stop> {
    let unescaped =
        ["%2f", "%2F", "%5c", "%5C"].iter().fold(path.to_owned(), |path, it| path.replace(it, "/"));
    let path = match clients.escaped_slashes.filter(|_| unescaped != path) {
        None | Some(EscapedSlashes::Keep) => path,
        Some(EscapedSlashes::Unescape) => &unescaped,
        Some(EscapedSlashes::Reject) => {
            return Err(Stop::new("request", 400, "the listener refuses escaped slashes"));
        }
        Some(EscapedSlashes::Redirect) => {
            return Err(Stop::new(
                "request",
                307,
                "the listener redirects to the path without escaped slashes",
            ));
        }
    };
    if path.contains("%00") {
        return Err(Stop::new("request", 400, "the path has an escaped NUL"));
    }
    let path = without_dot_segments(&respelt(path));
    Ok(if clients.merges_slashes.unwrap_or(true) { merged(path) } else { path })
}

/// Unreserved characters lose their escapes, and some that a URL may not have get one.
fn respelt(path: &str) -> String {
    let escaped_at = |text: &str, at: usize| {
        let digits = text.get(at + 1..at + 3).filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        u8::from_str_radix(digits, 16).ok()
    };
    let (mut result, mut strays, mut characters) = (String::new(), Vec::new(), path.char_indices());
    while let Some((at, character)) = characters.next() {
        match (character, escaped_at(path, at)) {
            ('%', Some(byte)) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                result.push(byte.into());
                characters.nth(1);
            }
            ('%', None) => {
                strays.push(result.len());
                result.push('%');
            }
            ('\\', _) => result.push('/'),
            ('"' | '<' | '>' | '^' | '`' | '{' | '|' | '}', _) => {
                _ = write!(result, "%{:02X}", character as u8)
            }
            _ => result.push(character),
        }
    }
    // Decoding must not make a new escape.
    for at in strays.into_iter().rev() {
        if escaped_at(&result, at).is_some() {
            result.insert_str(at + 1, "25");
        }
    }
    result
}

fn without_dot_segments(path: &str) -> String {
    let (mut kept, mut ends_in_dots) = (Vec::new(), false);
    for segment in path.split('/').skip(1) {
        let bare = segment.split(';').next().unwrap_or_default();
        ends_in_dots = matches!(bare, "." | "..");
        match bare {
            "." => {}
            ".." => _ = kept.pop(),
            _ => kept.push(segment),
        }
    }
    kept.extend(ends_in_dots.then_some(""));
    format!("/{}", kept.join("/"))
}

/// Envoy puts back both the first slash and the last, so `//` stays.
fn merged(path: String) -> String {
    if !path.contains("//") {
        return path;
    }
    let end = if path.ends_with('/') { "/" } else { "" };
    format!("/{}{end}", path.split('/').filter(|segment| !segment.is_empty()).join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journey::Patterns;

    #[test]
    fn the_patterns_take_just_the_paths_that_are_changed() {
        let pieces = ["/", ".", ";", "a", "%", "2e", "2F", "00", "5", "f"];
        let (patterns, untidy) = (Patterns::default(), format!("{NOT_TIDY}|{REPEATED_SLASHES}"));
        for path in
            std::iter::repeat_n(pieces, 4).multi_cartesian_product().map(|it| format!("/{}", it.concat()))
        {
            let stays = tidy(&path, &Clients::default()).as_ref() == Ok(&path);
            assert_eq!(patterns.matches(&untidy, &path), !stays, "{path}");
        }
    }
}
