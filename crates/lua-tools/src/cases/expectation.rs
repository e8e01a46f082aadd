//! What must come of a case, and where an outcome differs from that.

use std::collections::BTreeMap;

use itertools::Itertools;
use portico_api::Str;
use portico_lua::{Message, Outcome};
use serde::{Deserialize, Serialize};

use super::format::Status;
use super::headers::{Headers, Name};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
pub(super) struct Expectation {
    status: Option<Status>,
    headers: Headers,
    absent_headers: Vec<Name>,
    body: Option<String>,
    body_contains: Option<String>,
    /// Whether the request gets to the upstream. `upstream` implies that it does.
    forwarded: Option<bool>,
    upstream: Option<ExpectedRequest>,
    /// All of them, by backend and in order.
    calls: Option<BTreeMap<Str, Vec<ExpectedRequest>>>,
    /// A part of what a handler throws.
    error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default, rename_all = "camelCase")]
struct ExpectedRequest {
    method: Option<String>,
    host: Option<String>,
    path: Option<String>,
    headers: Headers,
    absent_headers: Vec<Name>,
    body: Option<String>,
    body_contains: Option<String>,
}

#[derive(Serialize)]
pub struct Mismatch {
    /// The field under `expect`, such as `upstream.headers.x-user`.
    pub field: String,
    pub expected: String,
    pub actual: String,
}

impl Expectation {
    pub(super) fn is_empty(&self) -> bool {
        let Self { status, headers, absent_headers, body, body_contains, forwarded, upstream, calls, error } =
            self;
        status.is_none()
            && (forwarded, body, error) == (&None, &None, &None)
            && headers.is_empty()
            && absent_headers.is_empty()
            && body_contains.as_ref().is_none_or(String::is_empty)
            && upstream.is_none()
            && calls.is_none()
    }

    /// `errors` are those of `outcome`, in words.
    pub(super) fn judge(&self, outcome: &Outcome, errors: &[String]) -> Vec<Mismatch> {
        let mut found = Mismatches::default();
        found.errors(self.error.as_deref(), errors);

        let response = &outcome.response;
        let status = header(&response.headers, ":status").and_then(|status| status.parse().ok());
        found.compare("status", self.status.map(|status| status.0), status.unwrap_or_default());
        found.headers("", &self.headers, &self.absent_headers, response);
        found.body("", self.body.as_deref(), self.body_contains.as_deref(), response);

        let forwarded = self.forwarded.or(self.upstream.as_ref().map(|_| true));
        found.compare("forwarded", forwarded, outcome.forwarded.is_some());
        if let Some((expected, request)) = self.upstream.as_ref().zip(outcome.forwarded.as_ref()) {
            found.request("upstream.", expected, request);
        }

        if let Some(calls) = &self.calls {
            let made = outcome.calls.iter().map(|(backend, call)| (backend, call)).into_group_map();
            for backend in calls.keys().chain(made.keys().copied()).sorted().dedup() {
                let expected = calls.get(backend).map_or(&[][..], Vec::as_slice);
                found.calls(backend, expected, made.get(backend).map_or(&[], Vec::as_slice));
            }
        }
        found.0
    }
}

#[derive(Default)]
struct Mismatches(Vec<Mismatch>);

impl Mismatches {
    fn add(&mut self, field: impl Into<String>, expected: impl Into<String>, actual: impl Into<String>) {
        self.0.push(Mismatch { field: field.into(), expected: expected.into(), actual: actual.into() });
    }

    fn compare<T: PartialEq + std::fmt::Debug>(&mut self, field: &str, expected: Option<T>, actual: T) {
        if let Some(expected) = expected.filter(|expected| *expected != actual) {
            self.add(field, format!("{expected:?}"), format!("{actual:?}"));
        }
    }

    fn errors(&mut self, expected: Option<&str>, errors: &[String]) {
        let wanted = expected.map_or("none".to_owned(), |part| format!("one with {part:?}"));
        if expected.is_some() && errors.is_empty() {
            self.add("error", &wanted, "none");
        }
        for error in errors.iter().filter(|error| expected.is_none_or(|part| !error.contains(part))) {
            self.add("error", &wanted, error);
        }
    }

    fn header(&mut self, field: String, expected: Option<String>, actual: Option<String>) {
        let shown = |value: Option<String>| value.map_or("none".to_owned(), |value| format!("{value:?}"));
        if expected != actual {
            self.add(field, shown(expected), shown(actual));
        }
    }

    fn headers(&mut self, within: &str, present: &Headers, absent: &[Name], message: &Message) {
        let expected = present.pairs();
        for name in present.names() {
            self.header(
                format!("{within}headers.{name}"),
                header(&expected, name),
                header(&message.headers, name),
            );
        }
        for Name(name) in absent {
            self.header(format!("{within}absentHeaders.{name}"), None, header(&message.headers, name));
        }
    }

    fn body(&mut self, within: &str, whole: Option<&str>, part: Option<&str>, message: &Message) {
        let body = message.chunks.concat();
        self.compare(&format!("{within}body"), whole, &body);
        if let Some(part) = part.filter(|part| !body.contains(part)) {
            self.add(format!("{within}bodyContains"), format!("{part:?}"), format!("{body:?}"));
        }
    }

    fn request(&mut self, within: &str, expected: &ExpectedRequest, request: &Message) {
        let ExpectedRequest { method, host, path, headers, absent_headers, body, body_contains } = expected;
        for (field, name, expected) in
            [("method", ":method", method), ("host", ":authority", host), ("path", ":path", path)]
        {
            let actual = header(&request.headers, name).unwrap_or_default();
            self.compare(&format!("{within}{field}"), expected.as_ref(), &actual);
        }
        self.headers(within, headers, absent_headers, request);
        self.body(within, body.as_deref(), body_contains.as_deref(), request);
    }

    fn calls(&mut self, backend: &str, expected: &[ExpectedRequest], made: &[&Message]) {
        if expected.len() != made.len() {
            let calls = |number: usize| format!("{number} call{}", if number == 1 { "" } else { "s" });
            return self.add(format!("calls.{backend}"), calls(expected.len()), calls(made.len()));
        }
        for (index, (expected, call)) in expected.iter().zip(made).enumerate() {
            self.request(&format!("calls.{backend}[{index}]."), expected, call);
        }
    }
}

/// Several values are joined by commas, as `headers:get` and proxies do.
pub(crate) fn header(headers: &[(String, String)], name: &str) -> Option<String> {
    let values = headers.iter().filter(|(other, _)| other == name).map(|(_, value)| value).collect_vec();
    (!values.is_empty()).then(|| values.iter().join(","))
}
