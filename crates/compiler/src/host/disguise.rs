//! Paths that miss a guarded rule as written, but that a backend may read as that rule's.
//!
//! `%2F` reaches the backend intact, so `/admin%2Fx` does not match the prefix `/admin`. Were a rule for `/`
//! to send it to a backend that decodes it, the guard on `/admin` would be skipped. Such paths get 400.

use std::sync::Arc;

use portico_api::Kind;
use portico_model::{Action, Guard, HeaderMatch, Match, PathMatch, Rule, Str, Target, TextMatch};
use smol_str::format_smolstr;

use crate::re2;

/// A slash, or what a backend may decode to one.
const SLASH: &str = "(?:/|%2[fF]|%5[cC])";
/// What some servers cut from the end of a segment.
const PARAMETERS: &str = "(?:(?:;|%3[bB])[^/]*)?";

/// `tiers` are the positions at which the rules of a wider hostname start.
pub(super) fn add_refusals(rules: Vec<Arc<Rule>>, tiers: &[usize]) -> Vec<Arc<Rule>> {
    // No path can avoid a guard that every rule has.
    let first_guards = rules.first().map_or(&[][..], |rule| &rule.guards);
    let shared: Vec<&Guard> =
        first_guards.iter().filter(|guard| rules.iter().all(|rule| rule.guards.contains(guard))).collect();
    let is_exposed = |rule: &Rule| rule.guards.iter().any(|guard| !shared.contains(&guard));
    let Some(exposed) = rules.iter().find(|rule| is_exposed(rule) || publishes_a_part(rule)) else {
        return rules;
    };

    let dot_segment = format_smolstr!(r".*{SLASH}(?:\.|%2[eE]){{1,2}}{PARAMETERS}(?:{SLASH}.*)?");
    let mut result = vec![refusal(exposed, Match::path(PathMatch::Regex(dot_segment)))];
    // A regex outranks every prefix and may match just the disguise, so prefixes' refusals go before it.
    // They stay behind the rules of a narrower hostname, whose requests are not theirs to refuse.
    let mut first_regex = None;
    for (index, rule) in rules.iter().enumerate() {
        if tiers.contains(&index) {
            first_regex = None;
        }
        if matches!(rule.matcher.path, PathMatch::Regex(_)) {
            first_regex.get_or_insert(result.len());
        }
        result.push(rule.clone());
        let Some(mut matcher) = disguised(&rule.matcher).filter(|_| is_exposed(rule)) else { continue };
        match (&rule.matcher.path, &mut first_regex) {
            (PathMatch::Prefix(prefix), Some(position)) => {
                let plain = TextMatch::Regex(format_smolstr!("{}(?:[/?].*)?", re2::escape(prefix)));
                matcher.headers.push(HeaderMatch {
                    name: Str::new_static(":path"),
                    value: plain,
                    invert: true,
                });
                result.insert(*position, refusal(rule, matcher));
                *position += 1;
            }
            _ => result.push(refusal(rule, matcher)),
        }
    }
    result
}

/// nginx decodes `..%2F` before it chooses a path, so Ingresses count on no request leaving the part that they name.
fn publishes_a_part(rule: &Rule) -> bool {
    let Target::Forward(forward) = &rule.action.target else { return false };
    let is_rewritten = forward.path_rewrite.is_some() || rule.action.computed.target.is_some();
    rule.origin.kind == Kind::Ingress.as_str()
        && (is_rewritten || rule.matcher.path != Match::EVERYTHING.path)
}

fn refusal(guarded: &Rule, matcher: Match) -> Arc<Rule> {
    Arc::new(Rule { matcher, guards: Vec::new(), action: Arc::new(Action::respond(400)), ..guarded.clone() })
}

/// The same match for every spelling of the path. `None` where it takes every path already.
fn disguised(matcher: &Match) -> Option<Match> {
    let (spellings, rest) = match &matcher.path {
        PathMatch::Prefix(prefix) if prefix == "/" => return None,
        PathMatch::Prefix(prefix) => (any_spelling(prefix), format!("(?:{SLASH}.*)?")),
        PathMatch::Exact(path) => (any_spelling(path), String::new()),
        PathMatch::Regex(pattern) => (in_any_spelling(pattern), String::new()),
    };
    Some(Match {
        path: PathMatch::Regex(format_smolstr!("{spellings}{PARAMETERS}{rest}")),
        ..matcher.clone()
    })
}

/// A checked pattern for paths, as a group that also takes their disguises.
pub(crate) fn in_any_spelling(pattern: &str) -> String {
    // Envoy has decoded letters and digits before it matches.
    let respell = |literal: char| literal.is_ascii_punctuation().then(|| spellings_of(literal as u8));
    format!("(?:{})", re2::widen(pattern, respell, SLASH, PARAMETERS))
}

fn any_spelling(path: &str) -> String {
    percent_encoding::percent_decode_str(path).map(spellings_of).collect()
}

/// As one group, so that a repeat may follow it.
fn spellings_of(byte: u8) -> String {
    match char::from(byte) {
        // A segment of nothing but parameters is empty, and its two slashes merge.
        '/' => format!("(?:(?:{PARAMETERS}{SLASH})+)"),
        plain @ '!'..='~' => format!("(?:{}|(?i:%{byte:02x}))", re2::escape(&plain.to_string())),
        _ => format!("(?i:%{byte:02x})"),
    }
}
