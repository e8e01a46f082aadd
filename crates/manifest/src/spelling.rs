//! Guessing what was meant, and quoting what was written.

use itertools::Itertools;

/// The candidate that `written` is most likely a slip for.
pub(crate) fn likely<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = fold(written);
    let distance = |candidate: &str| {
        let candidate = fold(candidate);
        let allowed = (candidate.len() / 3).clamp(1, 3);
        (written.len().abs_diff(candidate.len()) <= allowed)
            .then(|| strsim::osa_distance(&written, &candidate))
            .filter(|&distance| distance <= allowed)
    };
    let near = candidates.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate)));
    // `targetRefz` is nearer to `targetRefs` than to `targetRef`.
    near.min_by_key(|&(distance, candidate)| (distance, candidate.len().abs_diff(written.len())))
        .map(|(_, candidate)| candidate)
}

/// Makes `parent_refs`, `parent-refs` and `ParentRefs` alike.
fn fold(word: &str) -> String {
    word.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase()).collect()
}

/// A user's text in backticks, on one short line.
pub(crate) fn quote(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::new();
    for c in text.chars().take(LONGEST) {
        match c {
            '\\' | '"' | '\'' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    match text.chars().nth(LONGEST) {
        _ if text.is_empty() => "`\"\"`".to_owned(),
        Some(_) => format!("`{shown}...`"),
        None => format!("`{shown}`"),
    }
}

pub(crate) fn quote_all<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(quote).join(", ")
}
