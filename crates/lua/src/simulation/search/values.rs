//! Which values an input can have by the time that a script sees it, and which are always worth a try.

use std::net::SocketAddrV4;

use portico_model::{Edition, Str};

use super::scenario::{Change, Field, Input, Part};
use crate::exchange::Tls;

pub(super) const JSON: &str = r#"{"name":"value"}"#;

/// A longer body has its length, but a script reads no more of it: it may be slow over it and still be sound.
pub(crate) const BODY_BYTES: usize = 16 << 10;
/// Envoy hands a script no more at once.
pub(super) const BUFFER_BYTES: usize = 1 << 20;
const HEADER_BYTES: usize = 8 << 10;

/// Envoy adds the client's address to what the client sent.
const FORWARDED_TWICE: [&str; 2] = ["10.0.0.1,203.0.113.7", "2001:db8::1,203.0.113.7"];

pub(super) const PROTOCOL: &str = "HTTP/1.1";
pub(super) const ADDRESS: &str = "203.0.113.7:49152";
/// Those that scripts look for by their start.
const PRIVATE_ADDRESSES: [&str; 4] =
    ["10.0.0.1:49152", "192.168.0.1:49152", "172.16.0.1:49152", "127.0.0.1:49152"];

const METHODS: [&str; 8] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"];

/// Headers that Envoy insists on or adds, apart from those that follow from TLS and the body.
pub(super) fn always_present(part: Part) -> &'static [(&'static str, &'static str)] {
    match part {
        Part::Request => &[
            (":authority", "example.com"),
            (":path", "/"),
            ("x-envoy-external-address", "203.0.113.7"),
            ("x-forwarded-for", "203.0.113.7"),
            ("x-request-id", "4bf92f35-77b3-4da6-a3ce-929d0e0e4736"),
        ],
        Part::Reply(_) => &[(":status", "200"), ("x-envoy-upstream-service-time", "3")],
        Part::Response => &[(":status", "200")],
    }
}

/// What edition 1 tries for an input. The likeliest to open a branch comes first.
pub(super) fn variations(input: &Input) -> Vec<Vec<Change>> {
    let set = |field: &Field, text: Option<&str>| Change::Set(field.clone(), text.map(Str::from));
    match input {
        Input::Field(Field::Header(part, name)) if name == "content-length" => {
            variations(&Input::Field(Field::Body(*part)))
        }
        Input::Field(Field::Header(_, name)) if name == ":scheme" || name == "x-forwarded-proto" => {
            variations(&Input::Tls)
        }
        Input::Field(
            field @ (Field::Header(_, name) | Field::Trailer(_, name) | Field::Certificate(name)),
        ) => {
            // Each has a value of its own, by which it is known when the script compares it.
            let sample = format!("sample-{}", name.trim_start_matches("x-"));
            let texts = typical_values(name).iter().copied().chain([&*sample, ""]);
            let texts = texts.filter(|text| can_be(field, text)).map(Some).chain([None]);
            texts.map(|text| vec![set(field, text)]).collect()
        }
        Input::Field(field @ Field::Body(part)) => {
            let none = matches!(part, Part::Reply(_)).then_some("");
            [(Some(JSON), false), (Some(JSON), true), (Some("plain=text"), false), (none, false)]
                .map(|(text, is_chunked)| vec![set(field, text), Change::Chunk(*part, is_chunked)])
                .into()
        }
        Input::Field(field @ Field::Protocol) => {
            [Some("HTTP/2"), None].map(|text| vec![set(field, text)]).into()
        }
        Input::Field(field @ Field::Address) => {
            PRIVATE_ADDRESSES.map(Some).into_iter().chain([None]).map(|text| vec![set(field, text)]).collect()
        }
        Input::Tls => {
            [Tls::ClientCertificate, Tls::Anonymous, Tls::None].map(|tls| vec![Change::Tls(tls)]).into()
        }
        Input::Chance => [Some(false), Some(true), None].map(|chance| vec![Change::Chance(chance)]).into(),
        Input::Call(number) => [false, true].map(|fails| vec![Change::FailCall(*number, fails)]).into(),
    }
}

/// What later editions try as well. Their runs come last, so they leave those of earlier editions as they were.
pub(super) fn later_variations(input: &Input) -> Vec<(Edition, Vec<Change>)> {
    match input {
        // JSON that is not an object.
        Input::Field(field @ Field::Body(Part::Request)) => {
            vec![(Edition(2), vec![Change::Set(field.clone(), Some("1".into()))])]
        }
        _ => Vec::new(),
    }
}

fn typical_values(name: &str) -> &'static [&'static str] {
    match name {
        ":method" => &["POST", "OPTIONS"],
        ":path" => &["/api/v1/items?id=17"],
        ":authority" => &["www.example.com:8080"],
        ":status" => &["404", "503", "302"],
        "authorization" => &["Bearer e30.e30.c2ln", "Basic dXNlcjpwYXNz"],
        "content-type" | "accept" => &["application/json"],
        "cookie" => &["session=abc; theme=dark"],
        "set-cookie" => &["session=abc; Path=/"],
        "origin" | "referer" | "location" => &["https://example.com"],
        "upgrade" => &["websocket"],
        "x-forwarded-for" => &FORWARDED_TWICE,
        "grpc-status" => &["0", "14"],
        "subjectPeerCertificate" | "issuerPeerCertificate" => &["CN=sample-client,O=Sample"],
        "uriSanPeerCertificate" => &["spiffe://example.org/ns/team/sa/client"],
        "dnsSansPeerCertificate" => &["client.example.org"],
        _ => &[],
    }
}

/// Whether a peer can make the field have this value, whatever else it sends.
pub(super) fn can_be(field: &Field, value: &str) -> bool {
    let is_line = value.len() <= HEADER_BYTES
        && value.trim() == value
        && !value.bytes().any(|byte| byte.is_ascii_control());
    match field {
        Field::Body(_) => value.len() <= BODY_BYTES,
        Field::Header(part, name) | Field::Trailer(part, name) => {
            is_line && header_can_be(*part, name, value)
        }
        Field::Protocol => [PROTOCOL, "HTTP/2"].contains(&value),
        Field::Address => value.parse::<SocketAddrV4>().is_ok(),
        // It need have no alternative names.
        Field::Certificate(method) if value.is_empty() => method.contains("San"),
        Field::Certificate(method) => {
            let mark = match method.as_str() {
                "subjectPeerCertificate" | "issuerPeerCertificate" => "=",
                "uriSanPeerCertificate" => ":",
                _ => "",
            };
            is_line && value.is_ascii() && value.contains(mark)
        }
    }
}

fn header_can_be(part: Part, name: &str, value: &str) -> bool {
    let made_of =
        |text: &str, others: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
    let is_number = |range: std::ops::RangeInclusive<u64>| {
        value.parse().is_ok_and(|number: u64| range.contains(&number) && number.to_string() == value)
    };
    match (part, name) {
        (Part::Request, ":method") => METHODS.contains(&value),
        (Part::Request, ":path") => {
            let (path, query) = value.split_once('?').unwrap_or((value, ""));
            let is_normal =
                !path.contains("//") && !path.split('/').any(|segment| matches!(segment, "." | ".."));
            path.starts_with('/')
                && is_normal
                && made_of(path, "/-._~=&+,:@!$'()*")
                && made_of(query, "/-._~=&+,:@!$'()*;%?[]")
        }
        (Part::Request, ":authority") => {
            let (host, port) = value.split_once(':').unwrap_or((value, "80"));
            host.starts_with(char::is_alphanumeric) && made_of(host, ".-") && port.parse::<u16>().is_ok()
        }
        (Part::Reply(_) | Part::Response, ":status") => is_number(200..=599),
        (Part::Reply(_) | Part::Response, "x-envoy-upstream-service-time") => is_number(0..=3_600_000),
        (Part::Request, "upgrade") => value == "websocket",
        (Part::Request, "x-forwarded-for") => FORWARDED_TWICE.contains(&value),
        (_, "grpc-status") => is_number(0..=16),
        // Envoy sets these, or they describe the connection and the framing.
        (Part::Request, "x-forwarded-proto" | "x-request-id")
        | (
            _,
            "content-length" | "transfer-encoding" | "connection" | "keep-alive" | "proxy-connection"
            | "upgrade" | "te" | "expect" | "host",
        ) => false,
        _ => !name.starts_with("x-envoy-") && !name.is_empty() && made_of(name, "-_."),
    }
}
