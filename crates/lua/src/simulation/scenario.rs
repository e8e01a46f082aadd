//! What a script can be given. Everything here is something that Envoy can produce.

use std::collections::BTreeMap;

use portico_model::Str;
use serde::{Deserialize, Serialize};

use super::headers;
use crate::api::Phase;
use crate::finding::printable;

/// Something about the exchange that a script has asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub(super) enum Input {
    Header { phase: Phase, name: Str },
    Body { phase: Phase },
    Tls,
    Call,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Body {
    #[default]
    None,
    Whole,
    ChunkedWithTrailers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tls {
    #[default]
    None,
    Anonymous,
    ClientCertificate,
}

/// How `httpCall` ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Call {
    #[default]
    Succeeds,
    SucceedsWithoutBody,
    IsDenied,
    Fails,
}

/// One way in which a scenario differs from another.
#[derive(Clone, Debug)]
pub(super) enum Change {
    /// `None` leaves the header out, or as Envoy sets it.
    Header(Phase, Str, Option<Str>),
    Body(Phase, Body),
    Tls(Tls),
    Call(Call),
}

/// The default is a plain `GET /` with no optional header, and an empty 200 in reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scenario {
    headers: BTreeMap<(Phase, Str), Str>,
    bodies: [Body; 2],
    tls: Tls,
    call: Call,
}

/// A scenario spelt out, as the simulation takes it.
#[derive(Serialize)]
pub(super) struct Exchange<'a> {
    request: Message<'a>,
    response: Message<'a>,
    tls: Tls,
    call_reply: Message<'a>,
}

#[derive(Default, Serialize)]
struct Message<'a> {
    headers: Vec<(&'a str, &'a str)>,
    chunks: &'a [&'a str],
    trailers: Option<&'a [(&'a str, &'a str)]>,
}

const JSON: &[&str] = &[r#"{"name":"value"}"#];
const JSON_LENGTH: &str = "16";

impl Scenario {
    pub(super) fn with(&self, changes: &[Change]) -> Self {
        let mut changed = self.clone();
        for change in changes.iter().cloned() {
            match change {
                Change::Header(phase, name, Some(value)) => {
                    drop(changed.headers.insert((phase, name), value))
                }
                Change::Header(phase, name, None) => drop(changed.headers.remove(&(phase, name))),
                Change::Body(phase, body) => changed.bodies[phase as usize] = body,
                Change::Tls(tls) => changed.tls = tls,
                Change::Call(call) => changed.call = call,
            }
        }
        changed
    }

    pub(super) fn exchange(&self) -> Exchange<'_> {
        let (status, length, chunks): (_, _, &[_]) = match self.call {
            Call::Succeeds => ("200", JSON_LENGTH, JSON),
            Call::SucceedsWithoutBody => ("200", "0", &[]),
            Call::IsDenied => ("403", JSON_LENGTH, JSON),
            Call::Fails => ("503", "16", &["upstream failure"]),
        };
        let headers = vec![(":status", status), ("content-length", length)];
        Exchange {
            request: self.message(Phase::Request),
            response: self.message(Phase::Response),
            tls: self.tls,
            call_reply: Message { headers, chunks, trailers: None },
        }
    }

    fn message(&self, phase: Phase) -> Message<'_> {
        let body = self.bodies[phase as usize];
        let mut all = BTreeMap::new();
        if phase == Phase::Request {
            let scheme = if self.tls == Tls::None { "http" } else { "https" };
            all.extend([(":method", self.method()), (":scheme", scheme), ("x-forwarded-proto", scheme)]);
        }
        all.extend(headers::always_present(phase).map(|(name, value)| (name as &str, value as &str)));
        let mut message = Message::default();
        match body {
            Body::None if phase == Phase::Request => {}
            Body::None => all.extend([("content-length", "0")]),
            Body::Whole => {
                all.insert("content-length", JSON_LENGTH);
                message.chunks = JSON;
            }
            Body::ChunkedWithTrailers => {
                message.chunks = &[r#"{"name":"#, r#""value"}"#];
                message.trailers = Some(&[("x-checksum", "0")]);
            }
        }
        all.extend(self.chosen(phase));
        Message { headers: all.into_iter().collect(), ..message }
    }

    fn chosen(&self, phase: Phase) -> impl Iterator<Item = (&str, &str)> {
        let of_phase = self.headers.iter().filter(move |((owner, _), _)| *owner == phase);
        of_phase.map(|((_, name), value)| (name.as_str(), value.as_str()))
    }

    fn header(&self, phase: Phase, name: &str) -> Option<&str> {
        self.headers.get(&(phase, name.into())).map(Str::as_str)
    }

    fn method(&self) -> &str {
        let usual = if self.bodies[Phase::Request as usize] == Body::None { "GET" } else { "POST" };
        self.header(Phase::Request, ":method").unwrap_or(usual)
    }

    /// In words. Of what is absent, it names only what the script has `asked` for.
    pub(super) fn describe(&self, asked: &[Input]) -> String {
        let path = self.header(Phase::Request, ":path").unwrap_or("/");
        let mut text = format!("`{} {}`", self.method(), printable(path, 60));
        text += &self.details(Phase::Request, asked);
        text += match self.tls {
            Tls::None if asked.contains(&Input::Tls) => " without TLS",
            Tls::None => "",
            Tls::Anonymous => " over TLS without a client certificate",
            Tls::ClientCertificate => " over TLS with a client certificate",
        };
        text += match self.call {
            Call::Succeeds if asked.contains(&Input::Call) => " when `httpCall` gets a 200",
            Call::Succeeds => "",
            Call::SucceedsWithoutBody => " when `httpCall` gets a 200 without a body",
            Call::IsDenied => " when `httpCall` gets a 403",
            Call::Fails => " when `httpCall` fails",
        };
        let status = self.header(Phase::Response, ":status");
        let details = self.details(Phase::Response, asked);
        if status.is_some() || !details.is_empty() {
            text += &format!(" and a {} response{details}", status.unwrap_or("200"));
        }
        text
    }

    fn details(&self, phase: Phase, asked: &[Input]) -> String {
        let mut details: Vec<_> = self
            .chosen(phase)
            .filter(|(name, _)| ![":method", ":path", ":status"].contains(name))
            .map(|(name, value)| match value {
                "" => format!("an empty `{name}`"),
                _ => format!("`{name}: {}`", printable(value, 60)),
            })
            .take(MAX_DETAILS)
            .collect();
        let sent = self.message(phase).headers;
        let absent = asked.iter().rev().filter_map(|input| match input {
            Input::Header { phase: owner, name }
                if *owner == phase && !sent.iter().any(|(sent, _)| sent == name) =>
            {
                Some(format!("no `{name}`"))
            }
            _ => None,
        });
        details.extend(absent.take(MAX_DETAILS));
        details.extend(match self.bodies[phase as usize] {
            Body::None => asked.contains(&Input::Body { phase }).then(|| "no body".into()),
            Body::Whole => Some("a body".into()),
            Body::ChunkedWithTrailers => Some("a chunked body".into()),
        });
        if details.is_empty() { String::new() } else { format!(" with {}", details.join(", ")) }
    }
}

const MAX_DETAILS: usize = 6;
