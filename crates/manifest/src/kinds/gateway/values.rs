//! Gateway API's kinds of text.

use std::sync::LazyLock;

use regex::Regex;

use crate::schema::format::{DNS_NAME, Format, is_dns_name, is_made_of};
use crate::schema::{Schema, text};

pub(super) const HTTP_METHODS: [&str; 9] =
    ["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"];

pub(crate) const HOSTNAME: Format = Format {
    what: "a hostname",
    help: "use a lower-case DNS name with no scheme, port or final dot; it may start with `*.`",
    accepts: |name| name.len() <= 253 && is_dns_name(name.strip_prefix("*.").unwrap_or(name)),
};

pub(super) const URL_PATH: Format = Format {
    what: "a URL's path",
    help: "percent-encode all but letters, digits and `/-._~!$&'()*+,;=:@`; a query has its own match",
    accepts: |path| {
        let is_escape =
            |rest: &str| rest.get(..2).is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()));
        is_made_of(path, "%/-._~!$&'()*+,;=:@") && path.split('%').skip(1).all(is_escape)
    },
};

pub(super) fn dns_name() -> Schema {
    text().format(DNS_NAME)
}

pub(super) fn header_name() -> Schema {
    text().at_most(256).format(Format {
        what: "an HTTP token",
        help: "use letters, digits and ``!#$%&'*+-.^_`|~``",
        accepts: |name| is_made_of(name, "!#$%&'*+-.^_`|~"),
    })
}

/// The standard channel takes any text and the experimental one only visible ASCII. What HTTP itself cannot
/// carry is refused.
pub(super) fn header_value() -> Schema {
    text().size(1..=4096).format(Format {
        what: "a header's value",
        help: "remove line breaks and other control characters",
        accepts: |value| !value.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t'),
    })
}

pub(super) fn duration() -> Schema {
    text().format(Format {
        what: "a duration",
        help: "write whole numbers of up to five digits with the units h, m, s or ms, such as `1m30s`",
        accepts: |text| milliseconds(text).is_some(),
    })
}

/// Reads a duration as GEP-2257 defines it.
pub(super) fn milliseconds(mut duration: &str) -> Option<u64> {
    const UNITS: [(&str, u64); 4] = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
    let mut total = 0;
    for _ in 0..4 {
        let digits = duration.find(|c: char| !c.is_ascii_digit()).filter(|&digits| digits <= 5)?;
        let (count, rest) = duration.split_at(digits);
        let (rest, unit) = UNITS.iter().find_map(|&(name, unit)| Some((rest.strip_prefix(name)?, unit)))?;
        total += count.parse::<u64>().ok()? * unit;
        if rest.is_empty() {
            return Some(total);
        }
        duration = rest;
    }
    None
}

pub(super) fn origin() -> Schema {
    static ORIGIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^https?://(\*|(\*\.)?[[:alnum:]-]+(\.[[:alnum:]-]+)*)(:[0-9]{1,5})?$")
            .expect("it is valid")
    });
    text().at_most(253).format(Format {
        what: "an origin",
        help: "write `*`, or a scheme and host with no path, such as `https://*.example.com`",
        accepts: |origin| origin == "*" || ORIGIN.is_match(origin),
    })
}

/// Such as `example.com/name`.
pub(crate) fn is_domain_prefixed(text: &str) -> bool {
    text.split_once('/')
        .is_some_and(|(domain, path)| is_dns_name(domain) && is_made_of(path, "/-._~%!$&'()*+,;=:"))
}
