//! One request's way through a Gateway, as Envoy takes it. Tests hold this against real Envoy.
//!
//! A [`Request`] makes a `connection`. Its `head` is tidied, by `hop` and `path` too, and chooses a host, of whose rules
//! `matching` finds the first. `leaving` has what that rule makes of it.

mod connection;
mod head;
mod hop;
mod leaving;
mod matching;
mod path;
mod patterns;
mod request;

use portico_compiler::{Served, ServedHost};
use portico_model::{Hostname, PortId, Rule, Traffic};

pub(crate) use self::connection::Link;
pub(crate) use self::head::{FORWARDED_FOR, Head, STRANGER};
pub(crate) use self::hop::{has_usual_method, is_never_seen, serves_upgrade};
pub(crate) use self::leaving::{forwarded, location};
pub(crate) use self::matching::{Mismatch, is_preflight};
pub(crate) use self::path::{NOT_TIDY, REPEATED_SLASHES};
pub(crate) use self::patterns::Patterns;
pub use self::request::{BadRequest, Request};
pub(crate) use self::request::{Certificate, Scheme};

/// As far as the request gets before any guard.
pub(crate) struct Journey<'g> {
    pub(crate) link: Option<Link<'g>>,
    /// `None` for a stream, too.
    pub(crate) head: Option<Head>,
    pub(crate) host: Option<&'g ServedHost>,
    /// The position of its rule in the host.
    pub(crate) end: Result<usize, Stop>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stop {
    pub(crate) stage: &'static str,
    /// `None` where the connection is refused or closed.
    pub(crate) status: Option<u16>,
    pub(crate) reason: String,
}

impl Stop {
    fn new(stage: &'static str, status: impl Into<Option<u16>>, reason: impl Into<String>) -> Self {
        Self { stage, status: status.into(), reason: reason.into() }
    }
}

impl<'g> Journey<'g> {
    pub(crate) fn of(served: &'g Served, request: &Request, patterns: &Patterns) -> Self {
        let mut journey = Self { link: None, head: None, host: None, end: Ok(0) };
        journey.end = journey.follow(served, request, patterns);
        journey
    }

    pub(crate) fn rule(&self) -> Option<&'g Rule> {
        Some(&self.host?.model.rules[*self.end.as_ref().ok()?])
    }

    fn follow(&mut self, served: &'g Served, request: &Request, patterns: &Patterns) -> Result<usize, Stop> {
        let link = self.link.insert(Link::open(served, request)?);
        link.admit(request)?;
        if link.is_stream {
            self.host = link.stream;
            let has_rule = self.host.is_some_and(|host| !host.model.rules.is_empty());
            return has_rule
                .then_some(0)
                .ok_or_else(|| Stop::new("rule", None, "no route takes the connection"));
        }
        let head = self.head.insert(Head::of(request, link)?);
        let name = Hostname::new(head.host());
        if name.as_str().ends_with('.') {
            return Err(Stop::new("host", 400, "the host ends in two dots"));
        }
        let number = link.port.id.number;
        self.host = nearest_host(served, link.port.id, &name);
        let host = &self
            .host
            .ok_or_else(|| Stop::new("host", 404, format!("no listener on port {number} covers `{name}`")))?
            .model;
        if host.hostname.is_wildcard() && head.host().contains([':', '@']) && !head.host().starts_with('[') {
            return Err(Stop::new("host", 400, "the host is malformed"));
        }
        if link.tls.is_some()
            && !link.is_made_for(&host.listener_hostname)
            && !link.is_made_for(&host.hostname)
        {
            let reason = format!("the TLS connection was made for another listener than that of `{name}`");
            return Err(Stop::new("host", 421, reason));
        }
        let rules = if host.traffic == Traffic::Stream { &[] } else { host.rules.as_slice() };
        let first = rules.iter().position(|rule| Mismatch::of(&rule.matcher, head, link, patterns).is_none());
        first.ok_or_else(|| Stop::new("rule", 404, "no rule matches"))
    }
}

pub(crate) fn nearest_host<'g>(served: &'g Served, port: PortId, name: &Hostname) -> Option<&'g ServedHost> {
    name.widening().find_map(|name| served.hosts.get(&(port, name)))
}
