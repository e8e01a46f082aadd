//! Rewrites a text so that it tells `lua/probes.lua` what it compares and looks up. No line is added.
//!
//! `a == b` becomes `P.eq(site, a, b, b_is_literal)`, and `t[k]` becomes `t[P.get(site, t, k)]`. A table without a
//! name is first passed through `P.hold`. Such a text only suggests requests:
//! a fault counts once the script as it was written shows it too.

use std::collections::VecDeque;
use std::ops::Range;

use full_moon::LuaVersion;
use full_moon::tokenizer::{Lexer, LexerResult, Symbol, Token, TokenType};

/// The global that holds the probes.
pub(super) const PROBES: &str = "__portico_probes";

/// What is known of the expression inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// Where a comparison would start.
    start: usize,
    /// Where the latest chain of indexings and calls starts.
    chain_start: usize,
    /// Of a comparison that has begun, and needs its `)`.
    operator_end: Option<usize>,
    /// For the brackets of `t[k]`: where `k` starts, and `t`.
    lookup: Option<(usize, String)>,
}

struct Rewriter<'a> {
    text: &'a str,
    /// Bytes of `text` to drop, and what to put there.
    edits: VecDeque<(Range<usize>, String)>,
    levels: Vec<Level>,
    next_site: &'a mut u32,
}

pub(super) fn probed(text: &str, next_site: &mut u32) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}');
    let (LexerResult::Ok(mut tokens) | LexerResult::Recovered(mut tokens, _)) =
        Lexer::new(text, LuaVersion::luajit()).collect()
    else {
        return None;
    };
    tokens.retain(|token| !token.token_type().is_trivia());
    let mut rewriter = Rewriter { text, edits: VecDeque::new(), levels: vec![Level::default()], next_site };
    for position in 0..tokens.len() {
        rewriter.read(&tokens[..position], &tokens[position], tokens.get(position + 1))?;
    }
    rewriter.finish()
}

impl Rewriter<'_> {
    fn read(&mut self, before: &[Token], token: &Token, next: Option<&Token>) -> Option<()> {
        use Symbol::*;
        let (start, end) = (token.start_position().bytes(), token.end_position().bytes());
        if starts_chain(before.last(), token) {
            self.levels.last_mut()?.chain_start = start;
        }
        let comparison = match symbol(token) {
            Some(TwoEqual) => "eq",
            Some(TildeEqual) => "ne",
            Some(LessThan) => "lt",
            Some(LessThanEqual) => "le",
            Some(GreaterThan) => "gt",
            Some(GreaterThanEqual) => "ge",
            Some(opener @ (LeftParen | LeftBrace | LeftBracket)) => {
                let table = (opener == LeftBracket && before.last().is_some_and(ends_operand))
                    .then(|| dotted_name(before).or_else(|| self.hold(start)))
                    .flatten();
                self.levels.push(Level {
                    start: end,
                    chain_start: end,
                    operator_end: None,
                    lookup: table.map(|name| (end, name)),
                });
                return Some(());
            }
            Some(RightParen | RightBrace | RightBracket) => {
                self.end_comparison(before)?;
                if let Some((key, table)) = self.levels.pop()?.lookup {
                    let probe = if next.and_then(symbol) == Some(Equal) { "set" } else { "get" };
                    self.open(key, probe, &format!("{table},"));
                    self.edits.push_back((start..start, ")".into()));
                }
                return Some(());
            }
            Some(Dot | Colon | TwoDots | Plus | Minus | Star | Slash | Percent | Caret | Hash | Not) => {
                return Some(());
            }
            Some(True | False | Nil | Ellipsis) | None => {
                // A name straight after an operand starts the next statement.
                let is_name = matches!(token.token_type(), TokenType::Identifier { .. } | TokenType::Eof);
                return if is_name && before.last().is_some_and(ends_operand) {
                    self.end_comparison(before)
                } else {
                    Some(())
                };
            }
            Some(_) => {
                self.levels.last_mut()?.start = end;
                return self.end_comparison(before);
            }
        };
        self.end_comparison(before)?;
        self.open(self.levels.last()?.start, comparison, "");
        self.edits.push_back((start..end, ",".into()));
        self.levels.last_mut()?.operator_end = Some(end);
        Some(())
    }

    /// Of several that open at one place, the latest is the outermost.
    fn open(&mut self, at: usize, probe: &str, arguments: &str) {
        *self.next_site += 1;
        self.edits.push_front((at..at, format!(" {PROBES}.{probe}({},{arguments}", self.next_site)));
    }

    /// Keeps the value of the chain that ends at `end`. Gives the expression that reads it again.
    fn hold(&mut self, end: usize) -> Option<String> {
        self.open(self.levels.last()?.chain_start, "hold", "");
        self.edits.push_back((end..end, ")".into()));
        Some(format!("{PROBES}.held[{}]", self.next_site))
    }

    fn end_comparison(&mut self, before: &[Token]) -> Option<()> {
        let Some(operator_end) = self.levels.last_mut()?.operator_end.take() else { return Some(()) };
        let [.., previous, last] = before else { return None };
        let is_literal = previous.end_position().bytes() == operator_end
            && !matches!(last.token_type(), TokenType::Identifier { .. });
        let at = last.end_position().bytes();
        self.edits.push_back((at..at, format!(",{is_literal})")));
        Some(())
    }

    fn finish(mut self) -> Option<String> {
        self.edits.make_contiguous().sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let (mut rewritten, mut copied) = (String::new(), 0);
        for (bytes, new) in self.edits {
            rewritten.extend([self.text.get(copied..bytes.start)?, &new]);
            copied = bytes.end;
        }
        Some(rewritten + self.text.get(copied..)?)
    }
}

fn symbol(token: &Token) -> Option<Symbol> {
    match token.token_type() {
        TokenType::Symbol { symbol } => Some(*symbol),
        _ => None,
    }
}

fn starts_chain(previous: Option<&Token>, token: &Token) -> bool {
    match token.token_type() {
        TokenType::Identifier { .. } => {
            !matches!(previous.and_then(symbol), Some(Symbol::Dot | Symbol::Colon))
        }
        _ => symbol(token) == Some(Symbol::LeftParen) && !previous.is_some_and(ends_operand),
    }
}

fn ends_operand(token: &Token) -> bool {
    use Symbol::*;
    matches!(
        symbol(token),
        None | Some(True | False | Nil | Ellipsis | RightParen | RightBrace | RightBracket)
    )
}

/// The `a.b.c` in which the tokens end, unless it continues something else. It is safe to read twice.
fn dotted_name(mut tokens: &[Token]) -> Option<String> {
    let mut names = Vec::new();
    loop {
        let TokenType::Identifier { identifier } = tokens.split_off_last()?.token_type() else { return None };
        names.insert(0, identifier.as_str());
        if tokens.split_off_last().and_then(symbol) != Some(Symbol::Dot) {
            return Some(names.join("."));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_end_where_lua_ends_them() {
        for (text, expected) in [
            (
                "if not a == f(b < 1) .. 'c' and d then end",
                "if P.eq(1, not a , f( P.lt(2,b , 1,true)) .. 'c',false) and d then end",
            ),
            ("x = a ~= -1 y = 2 -- a == b", "x = P.ne(1, a , -1,false) y = 2 -- a == b"),
            ("return a<b==c", "return P.eq(2, P.lt(1, a,b,false),c,false)"),
            (
                "m.t[k==1] = f().t[u[k]]",
                "m.t[ P.set(2,m.t, P.eq(1,k,1,true))] =  P.hold(3,f().t)[ P.get(5,P.held[3],u[ P.get(4,u,k)])]",
            ),
        ] {
            assert_eq!(probed(text, &mut 0).unwrap().replace(PROBES, "P"), expected);
        }
    }
}
