//! A new path, for a forwarded request or a redirect. Envoy keeps the query in both forms.

use envoy_types::pb::envoy::r#type::matcher::v3::RegexMatchAndSubstitute;
use portico_model::PathRewrite;

use crate::matching::regex;

#[derive(Debug, PartialEq)]
pub(crate) enum Rewrite {
    /// Takes the place of the text that the route matched. Preferred, since each table update compiles every
    /// regex.
    Prefix(String),
    Regex(RegexMatchAndSubstitute),
}

impl Rewrite {
    pub(crate) fn of(rewrite: &PathRewrite) -> Self {
        match rewrite {
            PathRewrite::Full(path) => Self::substitute("^/.*", path),
            PathRewrite::Regex { pattern, to } => Self::Regex(RegexMatchAndSubstitute {
                pattern: Some(regex(pattern)),
                substitution: to.to_string(),
            }),
            PathRewrite::Prefix { from, to } => match (from.as_str(), to.as_str()) {
                ("/", "/") => Self::Prefix("/".into()),
                // The match took the slash that leads the rest of the path.
                ("/", to) => Self::Prefix(format!("{to}/")),
                // The rest may be empty or start with a slash, and the result has exactly one.
                (from, "/") => Self::substitute(&format!("^{}/?", regex_syntax::escape(from)), "/"),
                (_, to) => Self::Prefix(to.into()),
            },
        }
    }

    fn substitute(pattern: &str, text: &str) -> Self {
        Self::Regex(RegexMatchAndSubstitute {
            pattern: Some(regex(pattern)),
            substitution: text.replace('\\', r"\\"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_is_replaced_by_whole_segments() {
        let rewrite =
            |from: &str, to: &str| Rewrite::of(&PathRewrite::Prefix { from: from.into(), to: to.into() });
        assert_eq!(rewrite("/foo", "/xyz"), Rewrite::Prefix("/xyz".into()));
        assert_eq!(rewrite("/", "/xyz"), Rewrite::Prefix("/xyz/".into()));
        assert_eq!(rewrite("/v1.0", "/"), Rewrite::substitute(r"^/v1\.0/?", "/"));
    }

    #[test]
    fn a_backslash_names_no_group() {
        let rewrite = Rewrite::of(&PathRewrite::Full(r"/a\1".into()));
        assert!(matches!(rewrite, Rewrite::Regex(regex) if regex.substitution == r"/a\\1"));
    }
}
