//! Values that several kinds of policy take.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ConfigMapReference;
use crate::{Span, Str};

/// Those that Envoy has a name for.
pub(crate) const ERROR_STATUSES: &[u16] = &[
    400, 401, 402, 403, 404, 405, 406, 407, 408, 409, 410, 411, 412, 413, 414, 415, 416, 417, 421, 422, 423,
    424, 426, 428, 429, 431, 500, 501, 502, 503, 504, 505, 506, 507, 508, 510, 511,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum MergeType {
    Replace,
    StrategicMerge,
    #[serde(rename = "JSONMerge")]
    JsonMerge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum HttpMethod {
    Get,
    Head,
    Post,
    Put,
    Delete,
    Connect,
    Options,
    Trace,
    Patch,
}

impl HttpMethod {
    pub fn name(self) -> Str {
        format!("{self:?}").to_ascii_uppercase().into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TextSource {
    /// Has no effect: whichever of `inline` and `valueRef` is set holds.
    #[schemars(extend("enum" = ["Inline", "ValueRef"]))]
    pub r#type: Option<Str>,
    /// The text.
    pub inline: Option<Str>,
    /// A ConfigMap in the same namespace that holds it.
    pub value_ref: Option<ConfigMapReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TcpKeepalive {
    /// Of silence before the first probe.
    pub idle_time: Option<Span>,
    /// Between probes.
    pub interval: Option<Span>,
    /// How many may go unanswered.
    #[schemars(range(min = 1, max = 127))]
    pub probes: Option<u32>,
}
