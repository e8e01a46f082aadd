//! A case as its script meets it: with what Envoy adds to a request from this machine.

use std::collections::BTreeSet;

use portico_api::Str;
use portico_lua::{Exchange, Message};

use super::expectation::header;
use super::format::{Reply, Request, Status, WrittenCase};

const CLIENT: &str = "127.0.0.1";
/// Envoy makes up a new one each time.
const REQUEST_ID: &str = "00000000-0000-4000-8000-000000000000";

impl WrittenCase {
    /// Those of `backends` that it gives no reply answer as Envoy does for a Service without endpoints.
    pub(super) fn exchange(&self, backends: &BTreeSet<Str>) -> Exchange {
        let down = Reply { status: Status(503), body: "no healthy upstream".into(), ..Reply::default() };
        let replies =
            backends.iter().map(|name| (name.clone(), self.backends.get(name).unwrap_or(&down).message()));
        let mut response = self.upstream.message();
        if self.request.method == "HEAD" {
            response.chunks.clear();
        }
        Exchange {
            request: self.request.message(),
            response,
            call_replies: replies.collect(),
            ..Exchange::default()
        }
    }
}

impl Request {
    fn message(&self) -> Message {
        let own = self.headers.pairs();
        let forwarded_for =
            header(&own, "x-forwarded-for").map_or(CLIENT.into(), |hops| format!("{hops},{CLIENT}"));
        let mut headers = owned([
            (":authority", &self.host),
            (":path", &self.path),
            (":method", &self.method),
            (":scheme", "http"),
        ]);
        headers.extend(own.into_iter().filter(|(name, _)| name != "x-forwarded-for"));
        headers.extend((!self.body.is_empty()).then(|| content_length(&self.body)));
        headers.extend(owned([
            ("x-forwarded-for", &forwarded_for),
            ("x-forwarded-proto", "http"),
            ("x-envoy-external-address", CLIENT),
            ("x-request-id", REQUEST_ID),
        ]));
        message(headers, &self.body)
    }
}

impl Reply {
    fn message(&self) -> Message {
        let mut headers = owned([(":status", &self.status.0.to_string())]);
        headers.extend(self.headers.pairs());
        headers.extend((!self.is_bodiless()).then(|| content_length(&self.body)));
        message(headers, &self.body)
    }
}

fn message(headers: Vec<(String, String)>, body: &str) -> Message {
    Message { headers, chunks: Vec::from_iter((!body.is_empty()).then(|| body.to_owned())), trailers: None }
}

fn content_length(body: &str) -> (String, String) {
    ("content-length".into(), body.len().to_string())
}

fn owned<const N: usize>(headers: [(&str, &str); N]) -> Vec<(String, String)> {
    headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}
