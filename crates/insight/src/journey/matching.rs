//! Whether a request meets a rule's match.

use portico_model::{Connection, HeaderMatch, Match, PathMatch, QueryMatch};

use super::{Certificate, Head, Link, Patterns};

/// The first condition that a request does not meet.
pub(crate) enum Mismatch<'m> {
    Path,
    Method(&'m str),
    Header(&'m HeaderMatch),
    Parameter(&'m QueryMatch),
    NotGrpc,
    Connection(&'m Connection),
}

impl<'m> Mismatch<'m> {
    pub(crate) fn of(matcher: &'m Match, head: &Head, link: &Link, patterns: &Patterns) -> Option<Self> {
        let Match { path, method, headers, query, grpc, decodes_slash, connection } = matcher;
        if !patterns.takes_path(path, *decodes_slash, head.path()) {
            return Some(Self::Path);
        }
        let lacks_parameter = |wanted: &&QueryMatch| {
            !head.parameter(&wanted.name).is_some_and(|value| patterns.fits(&wanted.value, value))
        };
        let is_other = |wanted: &&Connection| match wanted {
            Connection::NotMadeFor(hostname) => link.is_made_for(hostname),
            Connection::WithoutCertificate => link.certificate != Certificate::None,
            Connection::WithUntrustedCertificate => link.certificate == Certificate::Trusted,
        };
        (method.as_deref().filter(|wanted| *wanted != head.method()).map(Self::Method))
            .or_else(|| headers.iter().find(|wanted| !patterns.finds_header(wanted, head)).map(Self::Header))
            .or_else(|| query.iter().find(lacks_parameter).map(Self::Parameter))
            .or_else(|| (*grpc && !head.is_grpc()).then_some(Self::NotGrpc))
            .or_else(|| connection.as_deref().filter(is_other).map(Self::Connection))
    }
}

impl Patterns {
    pub(crate) fn takes_path(&self, wanted: &PathMatch, decodes_slash: bool, path: &str) -> bool {
        match wanted {
            PathMatch::Exact(wanted) => wanted == path,
            PathMatch::Regex(pattern) => self.matches(pattern, path),
            PathMatch::Prefix(prefix) => path.strip_prefix(prefix.as_str()).is_some_and(|rest| {
                let is_escaped = || decodes_slash && (rest.starts_with("%2f") || rest.starts_with("%2F"));
                prefix == "/" || rest.is_empty() || rest.starts_with('/') || is_escaped()
            }),
        }
    }

    pub(crate) fn finds_header(&self, wanted: &HeaderMatch, head: &Head) -> bool {
        let lines = head.lines(&wanted.name);
        !lines.is_empty() && lines.iter().any(|line| self.fits(&wanted.value, line)) != wanted.invert
    }
}

pub(crate) fn is_preflight(head: &Head) -> bool {
    let has = |name| head.get(name).is_some_and(|value| !value.is_empty());
    head.method() == "OPTIONS" && has("origin") && has("access-control-request-method")
}
