//! Seeded requests, near to what the worlds' rules ask for.

use portico_admin::{Header, Request};
use rand::Rng;

use super::world::{Generator, KEY, ORIGINS};

const HOSTS: [&str; 12] = [
    "a.test",
    "a.test",
    "b.test",
    "b.test",
    "c.test",
    "c.test",
    "x.a.test",
    "y.a.test",
    "z.y.a.test",
    "x.c.test",
    "alias.test",
    "else.example",
];
const SEGMENTS: [&str; 10] = ["a", "a", "a", "b", "b", "c", "ab", "A", "v1.0", "v12"];
const ODD_SEGMENTS: [&str; 12] =
    ["", ".", "..", "%61", "%2e%2E", "a%2Fb", "a;x", "..;x", "..%2Fa", "%5Ca", "a\\b", "{%}"];
const QUERIES: [&str; 8] = ["p=1", "p=2&q=1", "q", "p=x&p=1", "q=1,2", "p=%31", "z=1", ""];

impl Generator {
    pub(super) fn request(&mut self) -> Request {
        let segment = |it: &mut Self| {
            if it.rng.random_bool(0.12) { it.pick(&ODD_SEGMENTS) } else { it.pick(&SEGMENTS) }
        };
        let path: String = (0..self.rng.random_range(0..=3)).map(|_| format!("/{}", segment(self))).collect();
        let slash = if path.is_empty() || self.rng.random_bool(0.15) { "/" } else { "" };
        let query =
            if self.rng.random_bool(0.35) { format!("?{}", self.pick(&QUERIES)) } else { String::new() };
        let (scheme, host) = (self.pick(&["http", "http", "https"]), self.pick(&HOSTS));

        let other_host = match self.pick(&HOSTS) {
            other if self.rng.random_bool(0.4) => other.to_owned(),
            _ => self.pick(&[
                host.to_uppercase(),
                format!("{host}."),
                format!("{host}:8080"),
                format!("{host}.:80"),
                format!("{host}.."),
            ]),
        };
        let choices = [
            (0.12, "host", other_host.as_str()),
            (0.35, "x-a", self.pick(&["1", "1", "2", "x"])),
            (0.1, "x-a", "2"),
            (0.3, "x-b", self.pick(&["1", "2", "12"])),
            (0.1, "x-key", KEY),
            (0.1, "x-deny", "1"),
            (0.2, "origin", self.pick(&ORIGINS)),
            (0.6, "access-control-request-method", "PUT"),
            (0.05, "content-type", "application/grpc+proto"),
            (0.4, "x-forwarded-for", self.pick(&["10.1.0.1", "10.2.0.1", "10.1.0.1, 192.0.2.1"])),
            (0.05, "x-forwarded-proto", "https"),
            (0.1, "connection", self.pick(&["x-a", "x-b, upgrade", "upgrade"])),
            (0.1, "upgrade", self.pick(&["other", "h2c"])),
        ];
        let chosen = choices.into_iter().filter(|(chance, ..)| self.rng.random_bool(*chance));
        let headers = chosen
            .map(|(_, name, value)| Header { name: name.to_owned(), value: value.to_owned() })
            .collect();
        let method = self.pick(&["GET", "GET", "GET", "POST", "OPTIONS"]);
        Request {
            url: format!("{scheme}://{host}{path}{slash}{query}"),
            method: method.to_owned(),
            headers,
            body: if method == "POST" { "x".repeat(self.pick(&[1, 40])) } else { String::new() },
            client: self.pick(&["127.0.0.1", "127.0.0.2"]).to_owned(),
            certificate: String::new(),
        }
    }
}

/// As the test kit's client takes it. An address that is not on this machine is sent as a balancer would.
pub(super) fn notation(request: &Request) -> String {
    let method = if request.method.is_empty() { "GET" } else { &request.method };
    let mut parts = vec![format!("{method} {}", request.url)];
    parts.extend(request.headers.iter().map(|Header { name, value }| match name.as_str() {
        "content-length" => format!("bytes {value}"),
        // The backends would wait for a message.
        "content-type" if value == "application/grpc" => format!("{name}: {value}+proto"),
        _ => format!("{name}: {value}"),
    }));
    parts.extend((!request.body.is_empty()).then(|| format!("body {}", request.body)));
    parts.extend(match request.client.as_str() {
        "" => None,
        client if client.starts_with("127.0.0.") => Some(format!("from {client}")),
        client => Some(format!("x-forwarded-for: {client}")),
    });
    parts.join(" | ")
}
