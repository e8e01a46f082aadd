//! nginx's syntax: directives that end in `;` or in a block.

use std::iter::Peekable;
use std::str::Chars;

use crate::reader::Parsed;

const DEEPEST: usize = 8;

#[derive(Debug, PartialEq)]
pub(super) struct Directive {
    pub(super) name: String,
    pub(super) arguments: Vec<String>,
    pub(super) block: Option<Vec<Directive>>,
}

pub(super) fn parse(text: &str) -> Parsed<Vec<Directive>> {
    block(&mut text.chars().peekable(), 0)
}

fn block(text: &mut Peekable<Chars>, depth: usize) -> Parsed<Vec<Directive>> {
    let (mut directives, mut words) = (Vec::new(), Vec::new());
    loop {
        let inner = match text.next() {
            None if depth == 0 && words.is_empty() => return Ok(directives),
            Some('}') if depth > 0 && words.is_empty() => return Ok(directives),
            None | Some('}') => return Err("lacks a `;`, or its braces do not match".into()),
            Some('#') => {
                text.find(|it| *it == '\n');
                continue;
            }
            Some(';') => None,
            Some('{') if depth == DEEPEST => return Err("has too many blocks within blocks".into()),
            Some('{') if words.first().is_some_and(|name: &String| name.ends_with("_lua_block")) => {
                return Err(format!("has `{}`, which is Lua", words[0]));
            }
            Some('{') => Some(block(text, depth + 1)?),
            Some(first) => {
                words.extend((!first.is_whitespace()).then(|| word(first, text)).transpose()?);
                continue;
            }
        };
        let mut words = std::mem::take(&mut words).into_iter();
        let name = words.next().ok_or("has a `;` or a `{` with no directive")?;
        directives.push(Directive { name, arguments: words.collect(), block: inner });
    }
}

fn word(first: char, text: &mut Peekable<Chars>) -> Parsed<String> {
    let quote = Some(first).filter(|it| matches!(it, '"' | '\''));
    let (mut word, mut next) = (String::new(), if quote.is_some() { text.next() } else { Some(first) });
    loop {
        match next {
            None if quote.is_some() => return Err("has a quote that does not end".into()),
            _ if next.is_none() || next == quote => return Ok(word),
            Some('\\') => match text.next() {
                Some(escaped @ ('"' | '\'' | '\\')) => word.push(escaped),
                Some('n') => word.push('\n'),
                Some('r') => word.push('\r'),
                Some('t') => word.push('\t'),
                other => word.extend(['\\'].into_iter().chain(other)),
            },
            _ => word.extend(next),
        }
        let goes_on = |it: &char| {
            quote.is_some() || !(it.is_whitespace() || *it == ';' || (*it == '{' && !word.ends_with('$')))
        };
        next = text.next_if(goes_on);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_comments_and_blocks_are_read_as_nginx_reads_them() {
        let parsed = parse("a 'x; \\'y\\'' ${v}w\\.z; # b c;\nlocation ~ \"{\"{ deny all; }").unwrap();
        let words = |it: &Directive| format!("{} {}", it.name, it.arguments.join("|"));
        assert_eq!(Vec::from_iter(parsed.iter().map(words)), [r"a x; 'y'|${v}w\.z", "location ~|{"]);
        assert_eq!(words(&parsed[1].block.as_ref().unwrap()[0]), "deny all");
    }

    #[test]
    fn text_that_would_leave_its_block_is_refused() {
        for text in ["a; } location / { b;", "a", "a 'b;", "a { b;", ";", &"a {".repeat(100_000)] {
            assert!(parse(text).is_err(), "{text:.20}");
        }
    }
}
