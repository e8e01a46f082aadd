//! Values as Lua's constants.

use std::fmt::Write;

use itertools::Itertools;

/// A string constant on one line, which no text can end early.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            // Three digits, so that a digit after it is not taken for a part of it.
            _ if character.is_ascii_control() => drop(write!(quoted, "\\{:03}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

pub(crate) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("{{{}}}", items.into_iter().map(|item| quote(item.as_ref())).format(","))
}

pub(crate) fn map(entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    let entries = entries
        .into_iter()
        .map(|(key, value)| format!("[{}]={}", quote(key.as_ref()), quote(value.as_ref())));
    format!("{{{}}}", entries.format(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_ends_a_constant_early() {
        assert_eq!(quote("a\"\\\n\r\u{0}1]]é"), r#""a\"\\\n\013\0001]]é""#);
    }
}
