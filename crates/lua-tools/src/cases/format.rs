//! How a file of cases is written. What Envoy would change on the way to the script is refused, so that a case
//! means the same in the sandbox and in Envoy.

use std::collections::BTreeMap;
use std::path::PathBuf;

use http::uri::{Authority, PathAndQuery};
use portico_api::Str;
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::expectation::Expectation;
use super::headers::Headers;

/// Envoy reads these itself, on either side.
const OF_THE_CONNECTION: [&str; 8] = [
    "connection",
    "content-length",
    "expect",
    "keep-alive",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];
const SET_BY_ENVOY: [&str; 2] = ["x-forwarded-proto", "x-request-id"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct CaseFile {
    pub(super) script: Option<Spanned<PathBuf>>,
    #[serde(default)]
    pub(super) context: Map<String, Value>,
    #[serde(default)]
    pub(super) fail_open: bool,
    #[serde(default)]
    pub(super) cases: Vec<Spanned<WrittenCase>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct WrittenCase {
    pub(super) name: String,
    #[serde(default)]
    pub(super) context: Map<String, Value>,
    pub(super) fail_open: Option<bool>,
    #[serde(default)]
    pub(super) request: Request,
    #[serde(default)]
    pub(super) upstream: Reply,
    #[serde(default)]
    pub(super) backends: BTreeMap<Str, Reply>,
    #[serde(default)]
    pub(super) expect: Expectation,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Request {
    pub(super) method: String,
    pub(super) host: String,
    pub(super) path: String,
    pub(super) headers: Headers,
    pub(super) body: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Reply {
    pub(super) status: Status,
    pub(super) headers: Headers,
    pub(super) body: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Status(pub(super) u16);

impl TryFrom<String> for Status {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let status = text.parse().ok().filter(|status| (200..600).contains(status));
        status.map(Self).ok_or_else(|| format!("`{text}` is not a status from 200 to 599"))
    }
}

impl Default for Request {
    fn default() -> Self {
        let (method, host, path) = ("GET".into(), "example.com".into(), "/".into());
        Self { method, host, path, headers: Headers::default(), body: String::new() }
    }
}

impl Default for Reply {
    fn default() -> Self {
        Self { status: Status(200), headers: Headers::default(), body: String::new() }
    }
}

/// What is wrong, and what to do about it.
type Flaw = (String, &'static str);

impl CaseFile {
    pub(super) fn parse(text: &str) -> Result<Self, serde_saphyr::Error> {
        // In a header, `on` and `007` are text.
        let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
        serde_saphyr::from_str_with_options(text, options)
    }
}

impl WrittenCase {
    pub(super) fn flaw(&self) -> Option<Flaw> {
        if self.expect.is_empty() {
            let help = "say under `expect` what must come of it, such as `status: 200`";
            return Some((format!("the case `{}` expects nothing", self.name), help));
        }
        let mut replies = std::iter::once(&self.upstream).chain(self.backends.values());
        self.request.flaw().or_else(|| replies.find_map(Reply::flaw))
    }
}

impl Request {
    fn flaw(&self) -> Option<Flaw> {
        let Self { method, host, path, headers, .. } = self;
        let is_envoys = |name: &&str| {
            OF_THE_CONNECTION.contains(name) || SET_BY_ENVOY.contains(name) || name.starts_with("x-envoy-")
        };
        if method.is_empty() || method == "CONNECT" || !method.bytes().all(|byte| byte.is_ascii_uppercase()) {
            Some((
                format!("`{method}` is not a method that reaches a script"),
                "give one such as GET or POST",
            ))
        } else if host.parse::<Authority>().is_err() || host.contains('@') || host.ends_with('.') {
            Some((format!("`{host}` is not a host as a script sees it"), "give one such as shop.example.com"))
        } else if !is_normal(path) {
            let help = "start it with `/` and percent-encode it; Envoy has resolved `.`, `..`, `\\` and `//` by then";
            Some((format!("`{path}` is not a path as a script sees it"), help))
        } else if headers.names().any(|name| name == "host") {
            Some(("`host` is among the request's headers".into(), "move it up, beside `path`"))
        } else {
            let name = headers.names().find(is_envoys)?;
            Some((
                format!("Envoy sets or removes the request's `{name}` before a script runs"),
                "leave it out",
            ))
        }
    }
}

fn is_normal(target: &str) -> bool {
    let path = target.split('?').next().unwrap_or_default().to_ascii_lowercase().replace("%2e", ".");
    target.is_ascii()
        && target.parse::<PathAndQuery>().is_ok_and(|parsed| parsed == *target)
        && path.starts_with('/')
        && !path.contains("//")
        && !path.contains('\\')
        && !path.split('/').any(|segment| matches!(segment, "." | ".."))
}

impl Reply {
    fn flaw(&self) -> Option<Flaw> {
        let Status(status) = self.status;
        if self.is_bodiless() && !self.body.is_empty() {
            Some((format!("a reply with the status {status} has no body"), "remove `body`"))
        } else {
            let name = self.headers.names().find(|name| OF_THE_CONNECTION.contains(name))?;
            Some((format!("a reply's `{name}` belongs to its connection"), "leave it out"))
        }
    }

    pub(super) fn is_bodiless(&self) -> bool {
        matches!(self.status.0, 204 | 304)
    }
}
