//! What a script's words tell before it is checked. Reading them needs no recursion, so any text is safe here.

use full_moon::LuaVersion;
use full_moon::tokenizer::{Lexer, LexerResult, Symbol, TokenType};

/// The modules that it names in `require "x"`, `require("x")` or `pcall(require, "x")`, with dots for slashes.
pub(crate) fn required_modules(text: &str) -> Vec<String> {
    let is_lead_in =
        |token: &&TokenType| matches!(token, TokenType::Symbol { symbol: Symbol::LeftParen | Symbol::Comma });
    let tokens = tokens(text);
    let tokens: Vec<_> = tokens.iter().filter(|token| !is_lead_in(token)).collect();
    let names = tokens.windows(2).filter_map(|pair| match pair {
        [TokenType::Identifier { identifier }, TokenType::StringLiteral { literal, .. }] => {
            (identifier.as_str() == "require").then(|| literal.replace('/', "."))
        }
        _ => None,
    });
    names.collect()
}

pub(crate) fn names_a_handler(text: &str) -> bool {
    tokens(text).iter().any(|token| {
        matches!(token, TokenType::Identifier { identifier }
            if matches!(identifier.as_str(), "envoy_on_request" | "envoy_on_response"))
    })
}

/// Whether it only describes an API to the Lua language server, as `portico lua definitions` does.
pub(crate) fn is_for_editors(text: &str) -> bool {
    text.starts_with("---@meta")
}

/// Without comments and white space. Where the text is not Lua, the check says so.
fn tokens(text: &str) -> Vec<TokenType> {
    let tokens = match Lexer::new(text, LuaVersion::luajit()).collect() {
        LexerResult::Ok(tokens) | LexerResult::Recovered(tokens, _) => tokens,
        LexerResult::Fatal(_) => Vec::new(),
    };
    tokens.iter().map(|token| token.token_type().clone()).filter(|token| !token.is_trivia()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_requires() {
        let text = r#"
            local a, b = require "a", require( 'lib/b' ) -- require("comment")
            local ok, c = pcall(require, [[c]])
            print("require('text')", required("other"), require(name))
        "#;
        assert_eq!(required_modules(text), ["a", "lib.b", "c"]);
    }

    #[test]
    fn text_that_is_not_lua_does_no_harm() {
        assert_eq!(required_modules("require 'a' \0 $ é \"open\n[[").first().unwrap(), "a");
        assert!(!names_a_handler("-- envoy_on_request\n'envoy_on_response"));
    }
}
