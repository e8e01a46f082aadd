//! Regexes in RE2's dialect, which is Envoy's. One that Envoy refused would take a shared route table with it.
//!
//! `token` splits a pattern as RE2 does and respells it for `regex-syntax`, whose tree `size` then weighs.

mod size;
mod token;

use regex_syntax::ast::parse::ParserBuilder;

use self::token::Token;

pub(crate) fn check(pattern: &str) -> Result<(), String> {
    if pattern.is_empty() {
        return Err("it is empty".to_owned());
    }
    let respelt: String = token::split(pattern)?.iter().map(Token::for_rust).collect();
    let tree =
        ParserBuilder::new().octal(true).build().parse(&respelt).map_err(|error| error.kind().to_string())?;
    size::check(&tree)
}

pub(crate) fn escape(text: &str) -> String {
    regex_syntax::escape(text)
}

/// A checked pattern as a group within a longer one, less the anchors that would never match there.
pub(crate) fn embeddable(pattern: &str) -> String {
    let inner = respell(pattern, |token| {
        matches!(token, Token::Syntax("^" | "$" | r"\A" | r"\z")).then(|| "(?:)".to_owned())
    });
    format!("(?:{inner})")
}

/// A checked pattern with a group in place of each literal character that `group` has one for.
pub(crate) fn replace_literals(pattern: &str, group: impl Fn(char) -> Option<String>) -> String {
    respell(pattern, |token| if let Token::Literal(character) = token { group(*character) } else { None })
}

fn respell(pattern: &str, replacement: impl Fn(&Token) -> Option<String>) -> String {
    let tokens = token::split(pattern).unwrap_or_default();
    tokens.iter().map(|token| replacement(token).unwrap_or_else(|| token.for_re2())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts_are_re2s() {
        for line in include_str!("verdicts.txt").lines().filter(|line| !line.starts_with('#')) {
            let (verdict, pattern) = line.split_once(' ').unwrap();
            assert_eq!(check(pattern).is_ok(), verdict == "accept", "{pattern}: {:?}", check(pattern));
        }
    }

    #[test]
    fn a_pattern_that_costs_too_much_is_refused() {
        assert!(check(r"/\pL{64}").unwrap_err().contains("too large"));
        assert_eq!(check("/[^/]{1,255}/[a-z0-9-]{1,253}"), Ok(()));
    }

    #[test]
    fn only_literals_are_replaced() {
        let slashes = |character| (character == '/').then(|| "S".to_owned());
        assert_eq!(replace_literals(r"/a\/[^/]+\Q/.\E", slashes), r"SaS[^/]+S\.");
    }

    #[test]
    fn anchors_go_but_classes_keep_their_carets() {
        assert_eq!(embeddable(r"^[^a]\$$"), r"(?:(?:)[^a]\$(?:))");
    }
}
