//! What Envoy does to a client's headers as it reads them, before any rule sees them.

use itertools::Itertools;
use portico_model::Clients;

use super::{Request, Stop};

const USUAL_HEADER_KIB: u32 = 60;
const USUAL_HEADER_COUNT: u32 = 100;
/// Every version of HTTP takes these. Of other methods, Envoy's two codecs refuse different ones.
const USUAL_METHODS: [&str; 10] =
    ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "PROPFIND", "PURGE"];

/// Envoy keeps these in one line. The lines of any other stay apart, and a match needs just one of them.
const JOINED: [&str; 19] = [
    "accept",
    "accept-encoding",
    "access-control-request-headers",
    "access-control-request-method",
    "authorization",
    "cache-control",
    "connection",
    "content-encoding",
    "content-type",
    "expect",
    "origin",
    "referer",
    "upgrade",
    "user-agent",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-request-id",
];

pub(crate) fn is_never_seen(name: &str) -> bool {
    name.starts_with("x-envoy-")
        || ["keep-alive", "proxy-connection", "transfer-encoding", "x-forwarded-client-cert"].contains(&name)
}

pub(crate) fn has_usual_method(request: &Request) -> bool {
    USUAL_METHODS.contains(&request.method.as_str())
}

pub(super) fn is_joined(name: &str) -> bool {
    JOINED.contains(&name)
}

/// Without those that are for this hop alone.
pub(super) fn headers(request: &Request, clients: &Clients) -> Result<Vec<(String, String)>, Stop> {
    let sizes = request.headers.iter().map(|(name, value)| name.len() + value.len());
    let size = sizes.sum::<usize>() + request.target.len() + request.authority.len();
    if size > clients.max_header_kib.unwrap_or(USUAL_HEADER_KIB) as usize * 1024
        || request.headers.len() > clients.max_header_count.unwrap_or(USUAL_HEADER_COUNT) as usize
    {
        return Err(Stop::new("request", 431, "the headers are more than the listener takes"));
    }
    let words_of = |wanted: &str| {
        let lines = request.headers.iter().filter(|(name, _)| name == wanted);
        lines.flat_map(|(_, value)| value.split(',')).map(|word| word.trim().to_lowercase()).collect_vec()
    };
    if words_of("content-length").iter().any(|length| length.parse::<u64>().is_err()) {
        return Err(Stop::new("request", 400, "its Content-Length is not a number"));
    }
    let of_this_hop = words_of("connection");
    let is_upgrade = of_this_hop.iter().any(|word| word == "upgrade")
        && words_of("upgrade").iter().any(|it| it != "h2c" && !it.starts_with("tls/"));
    let kept = request.headers.iter().filter_map(|(name, value)| match name.as_str() {
        "connection" | "upgrade" => is_upgrade.then(|| (name.clone(), value.clone())),
        "te" => words_of("te").into_iter().find(|word| word == "trailers").map(|word| (name.clone(), word)),
        _ => (!is_never_seen(name) && !of_this_hop.contains(name)).then(|| (name.clone(), value.clone())),
    });
    Ok(kept.collect())
}

pub(crate) fn serves_upgrade(clients: &Clients, protocol: &str) -> bool {
    protocol.eq_ignore_ascii_case("websocket")
        || (clients.nginx.is_some() && protocol.eq_ignore_ascii_case("spdy/3.1"))
}
