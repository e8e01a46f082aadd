//! What the client and the backends send.

use portico_lua::{Message, Tls};

/// Which of a script's handlers run its probe.
#[derive(Clone, Copy, Debug)]
pub(super) enum Phases {
    Request,
    Response,
    Both,
}

/// The request and the response both have this body and these trailers.
#[derive(Debug)]
pub(super) struct Situation {
    pub(super) tls: Tls,
    chunks: &'static [&'static str],
    has_trailers: bool,
}

pub(super) static SITUATIONS: [Situation; 5] = [
    Situation { tls: Tls::None, chunks: &[], has_trailers: false },
    Situation { tls: Tls::Anonymous, chunks: &["all at once"], has_trailers: false },
    Situation { tls: Tls::ClientCertificate, chunks: &["one ", "two ", "three"], has_trailers: false },
    Situation { tls: Tls::None, chunks: &["first ", "second"], has_trailers: true },
    Situation { tls: Tls::None, chunks: &[], has_trailers: true },
];

const ORDINARY: [(&str, &str); 5] =
    [("x-one", "1"), ("x-twice", "a"), ("x-twice", "b"), ("x-empty", ""), ("content-type", "text/x-test")];

impl Situation {
    fn scheme(&self) -> &'static str {
        if self.tls == Tls::None { "http" } else { "https" }
    }

    /// `order` tells `recorder.lua` what to do.
    pub(super) fn request(&self, host: &str, order: &str) -> Message {
        // Backwards, so that checking a script never comes upon its probes, which misuse every method.
        let order: String = order.chars().rev().collect();
        self.message(&[
            (":method", "POST"),
            (":scheme", self.scheme()),
            (":authority", host),
            (":path", "/path?query"),
            ("x-order", &order),
        ])
    }

    /// The request as a script finds it.
    pub(super) fn inside_envoy(&self, mut request: Message) -> Message {
        request.headers.extend(owned(&[
            ("x-forwarded-for", "127.0.0.1"),
            ("x-forwarded-proto", self.scheme()),
            ("x-envoy-external-address", "127.0.0.1"),
            ("x-request-id", "4bf92f35-77b3-4da6-a3ce-929d0e0e4736"),
        ]));
        request
    }

    pub(super) fn response(&self) -> Message {
        self.message(&[(":status", "200"), ("date", "Thu, 01 Jan 2026 00:00:00 GMT")])
    }

    fn message(&self, head: &[(&str, &str)]) -> Message {
        let mut headers = owned(&[head, &ORDINARY].concat());
        if let [whole] = self.chunks {
            headers.push(("content-length".into(), whole.len().to_string()));
        }
        let trailers = self.has_trailers.then(|| owned(&[("x-one", "trailing"), ("x-sum", "7")]));
        Message { headers, chunks: self.chunks.iter().map(ToString::to_string).collect(), trailers }
    }
}

/// What `httpCall` gets, by backend.
pub(super) fn call_replies() -> [(&'static str, Message); 2] {
    let headers = owned(&[&[(":status", "403")], &ORDINARY[..]].concat());
    [
        ("talkative", Message { headers, chunks: vec!["a ".into(), "reply".into()], trailers: None }),
        ("silent", Message { headers: owned(&[(":status", "204")]), ..Message::default() }),
    ]
}

fn owned(headers: &[(&str, &str)]) -> Vec<(String, String)> {
    headers.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}
