//! A match, as patterns for the parts of a request.

use portico_model::{Connection, Match, PathMatch, Str, TextMatch};
use regex_syntax::escape;

use crate::journey::Link;

/// In the order of the search: the path tells most rules apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    Path,
    Authority,
    Method,
    Certificate,
    Header(Str),
    Parameter(Str),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Atom {
    /// RE2, for the whole text.
    pub(super) pattern: Str,
    /// For a path: whether the pattern is for the query too. Such patterns ask only whether there is one.
    pub(super) with_query: bool,
}

/// A part that is missing meets none.
pub(super) struct Condition {
    pub(super) part: Part,
    pub(super) atom: Atom,
    /// Whether the pattern must match, or must not.
    pub(super) holds: bool,
}

impl Condition {
    fn new(part: Part, pattern: impl Into<Str>) -> Self {
        Self { part, atom: Atom { pattern: pattern.into(), with_query: false }, holds: true }
    }

    fn of_text(part: Part, text: &TextMatch) -> Self {
        match text {
            TextMatch::Exact(value) => Self::new(part, escape(value)),
            TextMatch::Regex(pattern) => Self::new(part, pattern.clone()),
        }
    }

    pub(super) fn sees_query(&self) -> bool {
        self.atom.with_query || matches!(self.part, Part::Parameter(_))
    }
}

/// `None` if no request on this connection can meet it.
pub(super) fn of(matcher: &Match, link: &Link) -> Option<Vec<Condition>> {
    let Match { path, method, headers, query, grpc, decodes_slash, connection } = matcher;
    let mut all = Vec::from_iter(match path {
        PathMatch::Prefix(prefix) if prefix == "/" => None,
        PathMatch::Prefix(prefix) => {
            let slash = if *decodes_slash { "(?:/|%2[fF])" } else { "/" };
            Some(Condition::new(Part::Path, format!(r"{}(?:{slash}\C*)?", escape(prefix))))
        }
        PathMatch::Exact(path) => Some(Condition::new(Part::Path, escape(path))),
        PathMatch::Regex(pattern) => Some(Condition::new(Part::Path, pattern.clone())),
    });
    all.extend(method.iter().map(|method| Condition::new(Part::Method, escape(method))));
    for header in headers {
        let part = match header.name.as_str() {
            ":path" => Part::Path,
            ":authority" => Part::Authority,
            ":method" => Part::Method,
            _ => Part::Header(header.name.clone()),
        };
        let mut condition = Condition { holds: !header.invert, ..Condition::of_text(part, &header.value) };
        condition.atom.with_query = condition.part == Part::Path;
        all.push(condition);
    }
    all.extend(query.iter().map(|it| Condition::of_text(Part::Parameter(it.name.clone()), &it.value)));
    all.extend(
        grpc.then(|| Condition::new(Part::Header("content-type".into()), r"application/grpc(?:\+\C*)?")),
    );
    match connection.as_deref() {
        Some(Connection::NotMadeFor(hostname)) if link.is_made_for(hostname) => return None,
        Some(Connection::WithoutCertificate) => all.push(Condition::new(Part::Certificate, "none")),
        Some(Connection::WithUntrustedCertificate) => {
            all.push(Condition::new(Part::Certificate, "none|untrusted"))
        }
        Some(Connection::NotMadeFor(_)) | None => {}
    }
    all.sort_by(|a, b| a.part.cmp(&b.part));
    Some(all)
}
