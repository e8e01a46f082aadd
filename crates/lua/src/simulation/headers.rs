//! Which values a header can have by the time that a script sees it.

use crate::api::Phase;

const METHODS: [&str; 8] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"];

/// Headers that Envoy insists on or adds, apart from those that follow from TLS and the body.
pub(super) fn always_present<'a>(phase: Phase) -> impl Iterator<Item = (&'a str, &'a str)> {
    let headers: &[_] = match phase {
        Phase::Request => &[
            (":authority", "example.com"),
            (":path", "/"),
            ("x-envoy-external-address", "203.0.113.7"),
            ("x-forwarded-for", "203.0.113.7"),
            ("x-request-id", "4bf92f35-77b3-4da6-a3ce-929d0e0e4736"),
        ],
        Phase::Response => &[(":status", "200"), ("x-envoy-upstream-service-time", "3")],
    };
    headers.iter().copied()
}

/// Ordinary values, the most usual first.
pub(super) fn typical_values(name: &str) -> &'static [&'static str] {
    match name {
        ":method" => &["POST", "OPTIONS"],
        ":path" => &["/api/v1/items?id=1"],
        ":authority" => &["www.example.com:8080"],
        ":status" => &["404", "503", "302"],
        "authorization" => &["Bearer e30.e30.c2ln", "Basic dXNlcjpwYXNz"],
        "content-type" | "accept" => &["application/json"],
        "cookie" => &["session=abc; theme=dark"],
        "set-cookie" => &["session=abc; Path=/"],
        "origin" | "referer" | "location" => &["https://example.com"],
        _ => &["sample"],
    }
}

/// Whether a peer can make the header have this value, whatever else it sends.
pub(super) fn can_be(phase: Phase, name: &str, value: &str) -> bool {
    let made_of = |others: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
    match (phase, name) {
        (Phase::Request, ":method") => METHODS.contains(&value),
        (Phase::Request, ":path") => {
            let is_normal = !["//", "/."].iter().any(|segment| value.contains(segment));
            value.starts_with('/') && is_normal && made_of("/-._~?=&+,:@")
        }
        (Phase::Request, ":authority") => value.starts_with(char::is_alphanumeric) && made_of(".-:"),
        (Phase::Response, ":status") => value.len() == 3 && matches!(value.parse(), Ok(200..=599)),
        // Envoy sets these, or they describe the connection and the framing.
        (Phase::Request, "x-forwarded-for" | "x-forwarded-proto" | "x-request-id")
        | (
            _,
            "content-length" | "transfer-encoding" | "connection" | "keep-alive" | "upgrade" | "te"
            | "expect",
        ) => false,
        _ if name.starts_with(':') || name.starts_with("x-envoy-") => false,
        _ => value.trim() == value && !value.contains(char::is_control),
    }
}
