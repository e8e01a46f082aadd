//! CORS, as ingress-nginx does it: the same headers on every response, and 204 for every OPTIONS.

use portico_api::Str;

use crate::reader::{Parsed, Reader};
use crate::value;

const METHODS: &str = "GET, PUT, POST, DELETE, PATCH, OPTIONS";
const HEADERS: &str = "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization";

#[derive(Clone, Debug, PartialEq)]
pub struct Cors {
    /// A `*` in one stands for a label. With `None`, any origin is allowed.
    pub origins: Option<Vec<Str>>,
    /// These three are lists, as they are sent.
    pub methods: Str,
    pub headers: Str,
    pub exposed_headers: Option<Str>,
    pub allows_credentials: bool,
    pub max_age_seconds: u32,
}

impl Cors {
    pub(super) fn read(reader: &mut Reader) -> Option<Self> {
        let is_wanted = reader.get("enable-cors", value::flag) == Some(true);
        let written =
            reader.take("cors-allow-origin").filter(|text| value::items(text).all(|origin| origin != "*"));
        // One that is wrong is left out alone, since the default would allow every origin.
        let origins = written.map(|text| {
            let check = |item: &str| {
                let refusal = |wanted| {
                    reader.warn(
                        "cors-allow-origin",
                        "invalid-value",
                        wanted,
                        "write it as `https://app.example.com`",
                    )
                };
                origin(item).map_err(refusal).ok()
            };
            value::items(text).filter_map(check).collect()
        });
        let cors = Self {
            origins,
            methods: reader.get("cors-allow-methods", value::line).unwrap_or(Str::new_static(METHODS)),
            headers: reader.get("cors-allow-headers", value::line).unwrap_or(Str::new_static(HEADERS)),
            exposed_headers: reader.get("cors-expose-headers", value::line),
            allows_credentials: reader.get("cors-allow-credentials", value::flag).unwrap_or(true),
            max_age_seconds: reader.get("cors-max-age", value::number).unwrap_or(1_728_000),
        };
        is_wanted.then_some(cors)
    }
}

fn origin(text: &str) -> Parsed<Str> {
    let is_plain = |part: &str, signs: &str| {
        !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
    };
    let is_origin = text.split_once("://").is_some_and(|(scheme, host)| {
        is_plain(scheme, "+-.") && is_plain(host.strip_prefix("*.").unwrap_or(host), "-.:")
    });
    if is_origin || text == "null" {
        Ok(text.into())
    } else {
        Err(format!("`{text}` is no origin, and is left out"))
    }
}
