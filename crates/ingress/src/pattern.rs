//! The one piece of PCRE beyond RE2 that Ingresses often have: a lookahead after a start, as in `/a/((?!b|c).*)`.

use portico_api::Str;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// With the same groups, and no lookahead.
    pub plain: Str,
    pub lookaheads: Vec<Lookahead>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lookahead {
    /// All that comes before it, and then what it looks for.
    pub start: Str,
    pub is_wanted: bool,
}

impl Pattern {
    /// What cannot be taken out stays, for RE2's check to refuse.
    pub fn split(pattern: &str) -> Self {
        let (mut plain, mut lookaheads) = (pattern.to_owned(), Vec::new());
        while let Some((range, lookahead)) = first_lookahead(&plain) {
            // Its groups stay, empty, so that the later ones keep their numbers.
            let inner = &plain[range.clone()];
            let captures = |at: usize| {
                ["(?P<", "(?<"].iter().any(|named| inner[at..].starts_with(named))
                    || !inner[at..].starts_with("(?")
            };
            let groups = signs(inner).filter(|(at, sign)| *sign == '(' && captures(*at)).count();
            plain.replace_range(range, &"()".repeat(groups));
            lookaheads.push(lookahead);
        }
        Self { plain: plain.into(), lookaheads }
    }
}

fn first_lookahead(pattern: &str) -> Option<(std::ops::Range<usize>, Lookahead)> {
    let mut signs = signs(pattern);
    let mut open = 0_usize;
    let start = loop {
        match signs.next()? {
            (at, '(') if ["(?!", "(?="].iter().any(|it| pattern[at..].starts_with(it)) => break at,
            (_, '(') => open += 1,
            (_, ')') => open = open.checked_sub(1)?,
            // It would hold for one alternative alone.
            (_, '|') if open == 0 => return None,
            _ => {}
        }
    };
    let (mut depth, mut end, mut enclosing) = (1, None, open);
    for (at, sign) in signs {
        match (sign, depth, end) {
            ('(', ..) => depth += 1,
            (')', 1, None) => (depth, end) = (0, Some(at + 1)),
            (')', 1.., _) => depth -= 1,
            // In a group that repeats or may be left out, it holds in several places or in none.
            (')', ..) if pattern[at + 1..].starts_with(['*', '+', '?', '{']) => return None,
            (')', ..) => enclosing = enclosing.checked_sub(1)?,
            (_, 0, _) => return None,
            _ => {}
        }
    }
    let end = end?;
    let whole = format!("{}(?:{}{}", &pattern[..start], &pattern[start + 3..end], ")".repeat(open));
    Some((start..end, Lookahead { start: whole.into(), is_wanted: pattern[start..].starts_with("(?=") }))
}

/// The brackets and bars that are neither escaped nor in a class.
fn signs(pattern: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut is_escaped, mut in_class) = (false, false);
    pattern.char_indices().filter(move |(_, sign)| {
        match sign {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '[' | ']' => in_class = *sign == '[',
            '(' | ')' | '|' => return !in_class,
            _ => {}
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lookahead_becomes_a_test_of_its_own() {
        let Pattern { plain, lookaheads } = Pattern::split("/a(/|$)((?!b|(c))(?=[)d]).*)");
        assert_eq!(plain, "/a(/|$)(().*)");
        let found = Vec::from_iter(lookaheads.iter().map(|it| (it.start.as_str(), it.is_wanted)));
        assert_eq!(found, [("/a(/|$)((?:b|(c)))", false), ("/a(/|$)(()(?:[)d]))", true)]);
    }

    #[test]
    fn one_that_holds_in_several_places_stays() {
        for pattern in ["/((?!admin).)*$", "/a|/(?!b).*", "/((?!b).*|c)", "/(?!b", r"/\(?!b"] {
            assert_eq!(Pattern::split(pattern).plain, pattern);
        }
    }
}
