//! An Ingress that takes some of another's requests.

use portico_api::Str;

use crate::reader::Reader;
use crate::value;

#[derive(Clone, Debug, PartialEq)]
pub struct Canary {
    /// At most `total`.
    pub weight: u32,
    pub total: u32,
    pub header: Option<(Str, CanaryHeader)>,
    /// Its values `always` and `never` decide, after the header.
    pub cookie: Option<Str>,
    /// Whether a session stays on its side.
    pub is_sticky: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CanaryHeader {
    AlwaysOrNever,
    Value(Str),
    /// Anywhere in the value.
    Pattern(Str),
}

impl Canary {
    pub(super) fn read(reader: &mut Reader) -> Option<Self> {
        let is_canary = reader.get("canary", value::flag);
        let total = reader.get("canary-weight-total", value::within(0..=1_000_000)).unwrap_or(100).max(100);
        let value = reader.get("canary-by-header-value", value::line).map(CanaryHeader::Value);
        let pattern = reader.get("canary-by-header-pattern", value::line).map(CanaryHeader::Pattern);
        let behaviours = [("sticky", true), ("legacy", false)];
        let canary = Self {
            weight: reader.get("canary-weight", value::number).unwrap_or_default().min(total),
            total,
            header: reader
                .get("canary-by-header", value::header)
                .map(|name| (name, value.or(pattern).unwrap_or(CanaryHeader::AlwaysOrNever))),
            cookie: reader.get("canary-by-cookie", value::token),
            is_sticky: reader
                .get("affinity-canary-behavior", |text| value::one_of(text, &behaviours))
                .unwrap_or(true),
        };
        if is_canary != Some(true)
            && (canary.weight > 0 || canary.header.is_some() || canary.cookie.is_some())
        {
            let message = "the canary settings have no effect without `canary`";
            reader.warn("canary", "no-effect", message, "set it to `true`, or remove them");
        }
        (is_canary == Some(true)).then_some(canary)
    }
}
