//! A short text that a regular expression matches.

use regex_syntax::hir::{Class, Hir, HirKind};

/// Characters that need no escaping in a path, a query or a header, in order of preference.
const PLAIN: &str = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.~";
const LONGEST: usize = 2048;

/// `None` for a pattern that only RE2 can parse, that nothing matches, or that needs a very long text.
pub(crate) fn sample(pattern: &str) -> Option<String> {
    sample_of(&regex_syntax::parse(pattern).ok()?)
}

fn sample_of(hir: &Hir) -> Option<String> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(String::new()),
        HirKind::Literal(literal) => String::from_utf8(literal.0.to_vec()).ok(),
        HirKind::Class(class) => member(class).map(String::from),
        HirKind::Repetition(repetition) if repetition.min == 0 => Some(String::new()),
        HirKind::Repetition(repetition) => {
            let (once, times) = (sample_of(&repetition.sub)?, repetition.min as usize);
            (once.len().saturating_mul(times) <= LONGEST).then(|| once.repeat(times))
        }
        HirKind::Capture(capture) => sample_of(&capture.sub),
        HirKind::Concat(parts) => parts.iter().map(sample_of).collect(),
        HirKind::Alternation(choices) => choices.iter().find_map(sample_of),
    }
}

fn member(class: &Class) -> Option<char> {
    let class = match class {
        Class::Unicode(class) => class.clone(),
        Class::Bytes(class) => class.to_unicode_class()?,
    };
    let holds = |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
    PLAIN.chars().chain(' '..='~').find(holds).or(class.iter().next().map(|range| range.start()))
}

#[cfg(test)]
mod tests {
    use super::sample;

    #[test]
    fn gives_a_plain_text_that_matches() {
        assert_eq!(sample(r"^/api/v\d+/users/[^/]+(/.*)?$").unwrap(), "/api/v1/users/a");
        assert_eq!(sample("(?i)(canary|beta)-[0-9A-F]{2}").unwrap(), "canary-aa");
        assert_eq!(sample("(a{1000}){1000}"), None);
    }
}
